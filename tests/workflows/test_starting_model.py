"""`--from`, and several `--data`."""

import csv
import shutil
from pathlib import Path

import mlflow
import numpy as np
import pytest

import gtsense
from gtsense import GtsenseError, Relation, load
from gtsense.core.senses import ENGLISH, OWN, PDTB3, Scheme
from gtsense.corpora import load_corpus
from gtsense.model.bundle import BUILTIN, bundle_digest
from gtsense.training.starting_model import StartingModel, StartingPoint, shared_senses
from gtsense.workflows.options import Options
from tests.conftest import ROOT
from tests.tiny import tiny_settings, train_bundle, write_documents, write_encoder

STILL = {"learning_rate": 1e-12, "finder.learning_rate": 1e-12, "finder.decay": 0}
STILL |= {"epochs": 1, "finder.epochs": 1, "prior": 0, "prior_margin": 0, "shortcuts.settled": 0}


def write_pairs(name, rows):
    with open(name, "w", newline="") as file:
        csv.writer(file).writerows([("arg1", "connective", "arg2", "sense"), *rows])
    return name


def going_on(folder, corpus, target, **changes):
    base = StartingModel(folder, "start")
    return train_bundle(
        corpus, base.settings().changed(changes), target, starting_point=StartingPoint.of(base, None)
    )


def ranks(model, relations):
    """Log probabilities, without the temperature that each training fits anew."""
    logs = np.log([[*it.probabilities.values()] for it in model.predict(relations)])
    logs -= logs.mean(axis=1, keepdims=True)
    return logs / np.linalg.norm(logs, axis=1, keepdims=True)


def test_senses_are_shared_through_the_schemes_mappings():
    def sources(old, new, sense):
        return {
            old.senses[row] for row in np.flatnonzero(shared_senses(old, new)[:, new.senses.index(sense)])
        }

    own = Scheme(OWN, ("contingency.cause", "joke"))
    assert np.array_equal(shared_senses(PDTB3, PDTB3), np.eye(len(PDTB3.senses)))
    assert sources(ENGLISH, PDTB3, "Expansion.Equivalence") == {"Expansion.Restatement"}
    assert "Expansion.Equivalence" in sources(PDTB3, ENGLISH, "Expansion.Restatement")
    assert sources(PDTB3, own, "contingency.cause") == set(PDTB3.expand("Contingency.Cause"))
    assert sources(own, own, "joke") == {"joke"} and not sources(PDTB3, own, "joke")


@pytest.mark.parametrize(
    "preset",
    [pytest.param(it, marks=pytest.mark.slow) for it in ("paper", "accurate", "finetuned", "multilingual")],
)
def test_a_model_that_learns_nothing_more_stays_as_it_was(preset, tmp_path):
    corpus = load_corpus(str(write_documents(tmp_path / "documents")))
    changes = {"prior": 0, "prior_margin": 0, "shortcuts.settled": 0, "finder.epochs": 1}
    first = train_bundle(
        corpus, tiny_settings(preset, write_encoder(tmp_path / "encoder"), **changes), tmp_path / "a"
    )
    (tmp_path / "encoder").rename(tmp_path / "gone")
    second, dev = going_on(first, corpus, tmp_path / "b", **STILL), corpus.parts["dev"]
    assert np.abs(ranks(load(first), dev) - ranks(load(second), dev)).max() < 0.01
    text = next((tmp_path / "documents").glob("dev/text/*.txt")).read_text()
    spans = (
        [(it.arg1_spans, it.arg2_spans) for it in load(bundle).parse(text) if it.connective]
        for bundle in (first, second)
    )
    assert next(spans) == next(spans)


def test_a_built_in_finder_goes_on_from_its_weights(tmp_path):
    from gtsense.training.featurize import featurize
    from gtsense.training.fitting import build_trainer

    base, corpus = (
        StartingModel(BUILTIN / "fast", "builtin:fast"),
        load_corpus(str(write_documents(tmp_path))),
    )
    settings = base.settings().changed(STILL)
    dataset = featurize(corpus, settings, starting_point=StartingPoint.of(base, None))
    documents, training = dataset.documents, build_trainer(dataset, "finder", settings)
    _, passage, _ = next(documents["dev"].passages())
    old, new = (
        load("builtin:fast").parser().stored.finder,
        training.finder(),
    )
    links = (
        [(it.anchor, it.arg1, it.arg2) for it in one.links(one.tag(passage, None))] for one in (old, new)
    )
    assert next(links) == next(links) != []
    assert len(new.card.features) > len(old.card.features)


def test_it_keeps_what_it_knew_learns_a_new_sense_and_records_its_start():
    things = ["door", "kettle", "radio", "cat", "boat", "lamp", "clock", "bus", "gate", "tap"]
    jokes = [(f"The {it} broke", "bazinga", f"we kept the {it}", "joke") for it in things]
    causes = [(f"We fixed the {it}", "because", f"the {it} broke", "Contingency.Cause") for it in things]
    turns = [
        (f"The {it} is old", "although", f"I like the {it}", "Comparison.Concession") for it in things[:5]
    ]
    first, second = write_pairs("jokes.csv", jokes + causes[:5]), write_pairs("turns.csv", turns + causes[5:])
    result = gtsense.train([first, second], from_="builtin:fast", set={"shortcuts.settled": 0})

    pairs = [
        Relation.from_text("It rained", "we walked", it) for it in ("bazinga", "therefore", "nevertheless")
    ]
    assert [it.sense for it in result.model.predict(pairs)] == [
        "joke",
        "Contingency.Cause",
        "Comparison.Concession",
    ]
    manifest = result.model.manifest
    assert (manifest.started_from.model, manifest.started_from.digest) == (
        "builtin:fast",
        bundle_digest(BUILTIN / "fast"),
    )
    assert manifest.settings.preset == "fast" and manifest.language == "en"
    assert result.model.parser().folder == result.model.folder
    assert result.scores["dev"]["corpora"].keys() == {"jokes.csv", "turns.csv"}
    run = mlflow.get_run(result.run_id).data
    assert run.params["from"] == "builtin:fast" and "dev_f1_by_corpus/jokes_csv" in run.metrics


@pytest.mark.parametrize(
    "options, message",
    [
        ({"data": ROOT / "tests/faults/portuguese.rels", "language": "pt"}, "reads only the language en"),
        ({"preset": "accurate"}, "has explicit.encoder=none, and can't go on with transformer"),
        ({"set": {"finder.width": 8}}, "has finder.width=128"),
        ({"data": "moods.csv"}, "has no sense in common with moods.csv"),
        ({"data": ["sample", "moods.csv"]}, "must fit one scheme of senses, but sample has conll-en"),
        ({"data": ["sample", "sample"]}, "names the same corpus twice"),
    ],
)
def test_what_cannot_work_is_refused_before_any_work(options, message):
    write_pairs("moods.csv", [(f"One {n}", "", "Two", mood) for n in range(5) for mood in ("glad", "sad")])
    with pytest.raises(GtsenseError, match=message):
        Options.of({"from_": "builtin:fast"} | options).experiment()
    assert [it.name for it in Path().iterdir()] == ["moods.csv"]


def test_a_damaged_model_is_no_start():
    shutil.copytree(BUILTIN / "fast", "damaged")
    Path("damaged/finder/linker.onnx").write_bytes(b"")
    with pytest.raises(GtsenseError, match="does not match its checksum"):
        Options.of({"from_": "damaged"}).experiment()


def test_a_sweep_from_a_model_searches_no_size_and_remembers_its_start():
    options = Options.of({"from_": BUILTIN / "fast", "data": ["sample", "more.csv"]})
    base = options.starting_point.base
    assert not {"lstm1", "dense1"} & base.settings(tiny_settings("paper")).explicit.search.keys()
    again = Options.of(options.with_absolute_paths(base.settings()))
    assert (again.from_, again.preset, again.data) == (
        str(base.folder),
        "",
        ("sample", str(Path("more.csv").absolute())),
    )
