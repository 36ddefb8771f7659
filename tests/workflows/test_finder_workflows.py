"""The finder in `train`, `tune`, promotion and the choice of a model."""

import logging

import pytest

import gtsense
from gtsense.core.errors import GtsenseError, UsageError
from gtsense.core.settings import load_preset, parse_changes
from gtsense.corpora import load_corpus
from gtsense.training.featurize import featurize
from gtsense.workflows.loading import choose
from tests.stores import children, inside, new_store
from tests.tiny import FINDER_SIZES, write_documents

TINY = {"epochs": 1} | {f"finder.{key}": size for key, size in FINDER_SIZES.items()}


@pytest.fixture(scope="module")
def documents(tmp_path_factory):
    return write_documents(tmp_path_factory.mktemp("documents"))


@pytest.fixture(scope="module")
def store(documents, tmp_path_factory):
    """Its champion has no finder."""
    folder = tmp_path_factory.mktemp("store")
    client = new_store(folder)
    with inside(folder):
        gtsense.train(documents, "fast", set=TINY | {"finder": False}, no_test=True)
    return folder, client


def test_only_a_documents_corpus_gets_a_finder_unasked(documents, shared):
    def components(data, *changes):
        return featurize(
            load_corpus(str(data)), load_preset("fast").changed(parse_changes(changes))
        ).components

    conll = shared / "data" / "conll16-trial" / "en"
    assert "finder" in components(documents) and "finder" in components(conll, "finder=on")
    assert "finder" not in components(documents, "finder=off") + components(conll)


def test_a_finder_is_refused_without_texts_and_its_settings_are_its_own():
    with pytest.raises(GtsenseError, match="train part of sample has none"):
        featurize(load_corpus("sample"), load_preset("fast").changed({"finder": True}))
    assert load_preset("fast").changed({"epochs": 99}).finder == load_preset("fast").finder
    with pytest.raises(UsageError, match="'lstm1' of the finder"):
        load_preset("fast").changed({"finder.lstm1": 3})


@pytest.mark.slow
def test_a_champion_without_a_finder_is_passed_over_until_one_with_a_finder_ties_with_it(
    store, documents, caplog
):
    folder, client = store
    with inside(folder), caplog.at_level(logging.INFO):
        assert choose(parsing=True).name == "builtin:accurate" != choose().name
        assert "has no finder, so it is passed over" in caplog.text
        assert gtsense.load().route("We left.", parsing=True)[0].folder.name == "accurate"

        result = gtsense.train(documents, "fast", set=TINY)
        assert choose(parsing=True).name == result.uri
    run = client.get_run(result.run_id).data
    assert run.params["finder.epochs"] == "2" and "finder/dev_f1_connectives" in run.metrics
    for part in ("dev", "test"):
        assert (
            round(run.metrics[f"{part}_parse_f1/arguments"], 4)
            == result.scores[part]["parse"]["arguments"]["f1"]
        )


@pytest.mark.slow
def test_the_finder_can_be_searched_and_its_sweep_extended(store, documents):
    folder, client = store
    with inside(folder):
        first = gtsense.tune(
            documents, "fast", set=TINY, network="finder", trials=1, folds=2, name="searched"
        )
        with pytest.raises(GtsenseError, match=r"finder\.width was 16"):
            gtsense.tune(resume=first.run_id, trials=2, set={"finder.width": 8})
        result = gtsense.tune(resume=first.run_id, trials=2)
    trials = [it.data for it in children(client, result.run_id) if "trial" in it.data.params]
    assert [it.tags["network"] for it in trials] == ["explicit", "non_explicit", "finder", "finder"]
    assert trials[2].params["learning_rate"] != trials[3].params["learning_rate"]
    assert "finder" in result.model.manifest.components
