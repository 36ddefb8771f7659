"""Training as a run: what it logs, registers and promotes."""

import dataclasses
import json
import sqlite3
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import mlflow
import pytest

from gtsense import ablate, load
from gtsense.core.errors import GtsenseError, UsageError
from gtsense.core.senses import own_scheme
from gtsense.corpora import load_corpus
from gtsense.model.bundle import bundle_digest
from gtsense.tracking.registry import champion_uri, download_bundle
from gtsense.workflows.featurize import featurize
from gtsense.workflows.promotion import decide
from gtsense.workflows.release import check_destinations
from gtsense.workflows.train import train
from tests.conftest import ROOT
from tests.stores import artifacts, children, inside, new_store, quick_options, server
from tests.tiny import write_documents


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("a store")
    client, corpus = new_store(folder), load_corpus("sample")
    with inside(folder):
        featurize(quick_options())
        released = train(quick_options(output=folder / "bundle"))
    return SimpleNamespace(folder=folder, client=client, corpus=corpus, released=released)


@pytest.fixture(autouse=True)
def _in_the_store(trained, _own_working_folder, monkeypatch):
    monkeypatch.chdir(trained.folder)


def test_a_run_holds_settings_digest_curves_scores_and_a_plot(trained):
    client, run_id = trained.client, trained.released.run_id
    run = client.get_run(run_id)
    assert (run.info.status, run.info.run_name) == ("FINISHED", "train fast on sample")
    assert run.data.params["data_digest"] == trained.corpus.digest
    assert run.data.params["explicit.epochs"] == "2"
    assert run.data.tags["features_reused"] == "True"
    assert [point.step for point in client.get_metric_history(run_id, "non_explicit/dev_loss")] == [1, 2]
    for part in ("dev", "test"):
        assert round(run.data.metrics[f"{part}_f1"], 4) == trained.released.scores[part]["all"]["f1"]
        assert f"{part}_f1_by_sense/Contingency.Cause.Reason" in run.data.metrics
    assert {"explicit/dev_f1_with_connective", "dev_f1_explicit", "dev_macro_f1"} <= run.data.metrics.keys()
    assert not [name for name in run.data.metrics if name.startswith("data.") or name.endswith("/dev_f1")]
    assert run.data.params.keys().isdisjoint(["vectors", "transformer", "explicit.lstm1"])
    assert {"confusion/dev.png", "scores/test.json", "settings.yaml"} <= set(artifacts(client, run_id))


def test_the_first_model_is_the_champion_and_every_uri_gives_its_bundle(trained):
    assert trained.released.promoted and champion_uri() == "models:/gtsense/1"
    assert mlflow.models.get_model_info("models:/gtsense/1").signature is not None
    assert download_bundle("models:/gtsense@champion")[1] == "models:/gtsense/1"
    run = f"runs:/{trained.released.run_id}"
    for uri in (
        "models:/gtsense@champion",
        "models:/gtsense/1",
        "models:/gtsense/latest",
        run,
        f"{run}/model",
    ):
        assert bundle_digest(download_bundle(uri)[0]) == bundle_digest(trained.folder / "bundle")


@pytest.mark.parametrize(
    "uri", ["models:/gtsense/9", "models:/other@champion", "runs:/abc/model", "models:/"]
)
def test_an_unknown_model_gets_the_list_of_known_ones(uri):
    with pytest.raises(GtsenseError, match="The store has models:/gtsense@champion"):
        download_bundle(uri)


def test_no_sentence_of_the_corpus_is_in_the_store(trained):
    # A model carries the package's code, of which the sample's source is a part whatever the corpus.
    files = (path for path in trained.folder.rglob("*") if path.is_file() and "sample_text" not in path.parts)
    stored = b"".join(path.read_bytes() for path in files)
    texts = [relation.arg1.text for part in trained.corpus.parts.values() for relation in part]
    assert not [text for text in texts if len(text.split()) > 4 and text.encode() in stored]


def test_a_finished_run_of_the_same_inputs_is_reused(trained):
    assert train(quick_options(output=trained.folder / "bundle"), reuse=True) == trained.released


def test_only_force_replaces_a_users_file_or_an_edited_bundle(trained, tmp_path):
    (mine := tmp_path / "notes.json").write_text("mine")
    with pytest.raises(UsageError, match=r"notes\.json.*--force"):
        train(quick_options(predictions=mine))
    flags = {"predictions": mine, "output": tmp_path / "bundle", "name": "forced"}
    train(quick_options(**flags, force=True))
    assert "Sense" in mine.read_text()
    check_destinations(quick_options(**flags))
    for edited in (tmp_path / "bundle/manifest.json", mine):
        before = edited.read_bytes()
        edited.write_bytes(before + b"\n")
        with pytest.raises(UsageError, match="has changed"):
            check_destinations(quick_options(**flags))
        check_destinations(quick_options(**flags, force=True))
        edited.write_bytes(before)


def test_promotion_needs_the_same_senses_and_a_higher_f1_on_this_dev_set(trained):
    corpus = trained.corpus
    f1 = trained.client.get_run(trained.released.run_id).data.metrics["dev_f1"]
    assert decide(champion_uri(), "auto", corpus, (f1 + 0.01, -1.0))[0]
    assert not decide(champion_uri(), "auto", corpus, (f1, -1.0))[0]
    assert decide(champion_uri(), "always", corpus, (0.0, -1.0))[0]
    assert not decide(champion_uri(), "never", corpus, (1.0, -1.0))[0]
    other_senses = dataclasses.replace(corpus, scheme=own_scheme(["a", "b"]))
    promoted, reason, _ = decide(champion_uri(), "auto", other_senses, (1.0, -1.0))
    assert not promoted and "senses" in reason
    # The champion knows its training data better than its stored dev score says.
    easier = dataclasses.replace(corpus, parts=corpus.parts | {"dev": corpus.parts["train"]})
    assert not decide(champion_uri(), "auto", easier, (f1 + 0.01, -1.0))[0]


def test_real_data_displaces_the_sample_and_never_the_reverse(trained, tmp_path):
    real = dataclasses.replace(trained.corpus, name="real")
    assert decide(champion_uri(), "auto", real, (0.0, -1.0))[0]
    released = train(
        quick_options(
            data=write_documents(tmp_path),
            senses="conll-en",
            changes={"finder": False},
            name="other",
            no_test=True,
        )
    )
    assert list(released.scores) == ["dev"]
    assert not [
        name for name in trained.client.get_run(released.run_id).data.metrics if name.startswith("test")
    ]
    promoted, reason, _ = decide(champion_uri("other"), "auto", trained.corpus, (1.0, -1.0))
    assert not promoted and "never displaces" in reason


def test_a_bad_name_or_output_is_refused_before_any_run(trained, tmp_path):
    before = len(trained.client.search_runs(["0"]))
    for name in ("a/b", "..", "a?b", "a%20b", "a\tb", "n" * 257):
        with pytest.raises(UsageError, match="--name"):
            train(quick_options(name=name))
    with pytest.raises(GtsenseError, match=r"Can't write .*mlflow\.db/bundle: Not a directory"):
        train(quick_options(output=trained.folder / "mlflow.db" / "bundle"))
    (tmp_path / "notes.txt").touch()
    with pytest.raises(GtsenseError, match="other than a bundle"):
        train(quick_options(output=tmp_path))
    with pytest.raises(UsageError, match="is in use"):
        train(quick_options(output=Path.cwd()))
    assert len(trained.client.search_runs(["0"])) == before


def test_a_store_that_fails_after_the_training_does_not_cost_the_model(trained, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    client = new_store(tmp_path)
    with closing(sqlite3.connect("mlflow.db")) as database:
        for table, when in (("metrics", "WHEN new.key LIKE '%explicit/%'"), ("model_versions", "")):
            database.execute(
                f"CREATE TRIGGER no_{table} BEFORE INSERT ON {table} {when} BEGIN SELECT RAISE(FAIL, 'full'); END"
            )
    with pytest.raises(GtsenseError, match=r"(?s)Tracking store.*The trained model is safe") as caught:
        train(quick_options())
    assert load(str(caught.value).split("--model ")[1]).senses == trained.corpus.scheme.senses
    assert [run.info.status for run in client.search_runs(["0"])] == ["FAILED"]


def test_ablation_adds_the_groups_in_order_with_a_nested_run_each(trained):
    features = {"connective": True, "words": False, "arg2_trigram": True}
    flags = {"set": {"explicit.features": features, "epochs": 5}, "network": "explicit", "output": "table.md"}
    ablation = ablate("sample", "fast", **flags)
    assert [row.label for row in ablation.rows] == ["no features", "+ connective", "+ arg2_trigram"]
    nested = children(trained.client, ablation.run_id)
    assert [run.data.params["features"] for run in nested] == ["", "connective", "connective arg2_trigram"]
    assert ablation.rows[1].dev_loss < ablation.rows[0].dev_loss
    assert f"| + connective | {ablation.rows[1].dev_f1:.4f} |" in ablation.table()
    assert "ablation.md" in artifacts(trained.client, ablation.run_id)
    assert ablate("sample", "fast", **flags, reuse=True) == ablation
    assert Path("table.md").read_text() == ablation.table() + "\n"

    Path("table.md").write_text(ablation.table() + "\nMy remarks.")
    with pytest.raises(UsageError, match="--force"):
        ablate("sample", "fast", **flags, reuse=True)
    Path("table.md").unlink()
    assert ablate("sample", "fast", **flags, reuse=True).rows == ablation.rows and Path("table.md").exists()


@pytest.mark.slow
def test_training_and_predicting_through_a_server(trained, gtsense, tmp_path, monkeypatch):
    served = tmp_path / "served"
    served.mkdir()
    new_store(served)
    monkeypatch.chdir(tmp_path)
    with server(served) as address:
        monkeypatch.setenv("MLFLOW_TRACKING_URI", address)
        client = mlflow.MlflowClient()
        monkeypatch.setenv("MLFLOW_EXPERIMENT_ID", client.create_experiment("remote"))
        released = train(quick_options())
        assert client.get_run(released.run_id).info.artifact_uri.startswith("mlflow-artifacts:")
        result = gtsense("predict", ROOT / "examples/relations.json", "-")
    assert "models:/gtsense/1" in result.stderr
    assert {json.loads(line)["Sense"][0] for line in result.stdout.splitlines()} <= set(
        trained.corpus.scheme.senses
    )
    assert [path.name for path in tmp_path.iterdir()] == ["served"]
