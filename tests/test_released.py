"""What users stored and wrote with release 8d4bb0b. `released/freeze.py` made the files."""

import json
import logging
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import mlflow
import pandas as pd
import pytest

from gtsense import load, read_relations
from gtsense.core.settings import load_preset, parse_changes
from gtsense.corpora import load_corpus
from gtsense.training.dataset import featurize
from tests.jobs import json_lines
from tests.released.freeze import BUNDLES
from tests.stores import children, new_store

FROZEN = Path(__file__).parent / "released" / "8d4bb0b"
FACTS = json.loads((FROZEN / "facts.json").read_text())


def unpack(name, folder):
    with tarfile.open(FROZEN / name) as archive:
        archive.extractall(folder, filter="data")


@pytest.fixture(autouse=True)
def _files(tmp_path, monkeypatch):
    unpack("files.tar.xz", tmp_path)
    monkeypatch.setenv("GTSENSE_CACHE", str(tmp_path / "cache"))


@pytest.fixture
def store(tmp_path):
    """The release's store, moved to the working folder."""
    unpack("store.tar.xz", tmp_path)
    for name in ("mlflow.db", "mlruns"):
        shutil.move(f"store/{name}", name)
    return mlflow.MlflowClient(f"sqlite:///{tmp_path}/mlflow.db")


def released_labels(name):
    lines = json_lines(Path(f"outputs/{name}-relations.json").read_text())
    rows = pd.read_csv(f"outputs/{name}-pairs.csv").itertuples()
    return {
        "relations.json": [(line["Sense"][0], line["Probabilities"]) for line in lines],
        "pairs.csv": [(row.predicted_sense, json.loads(row.probabilities)) for row in rows],
    }


def assert_same(predictions, released):
    for prediction, (sense, probabilities) in zip(predictions, released, strict=True):
        assert prediction.sense == sense
        assert prediction.probabilities == pytest.approx(probabilities, abs=0.001)


@pytest.mark.parametrize("name", BUNDLES)
def test_a_bundle_gives_the_same_labels_and_probabilities(name, monkeypatch):
    monkeypatch.setenv("GTSENSE_ENCODER", "encoder")
    model = load(f"bundles/{name}")
    for source, released in released_labels(name).items():
        assert_same(model.predict(read_relations(source)), released)
    assert (model.manifest.language, model.manifest.text) == (None, 1)


def test_the_champion_loads_in_gtsense_and_in_mlflow(store, monkeypatch):
    released = released_labels("champion")["pairs.csv"]
    assert_same(load().predict(read_relations("pairs.csv")), released)
    monkeypatch.setattr(sys, "path", list(sys.path))  # MLflow puts the model's code first
    served = mlflow.pyfunc.load_model("models:/gtsense@champion").predict(pd.read_csv("pairs.csv", dtype=str))
    assert_same(served.itertuples(), released)


def test_the_killed_sweep_goes_on_and_the_finished_one_gives_its_result(store, gtsense):
    before = [(run.info.run_id, run.info.end_time) for run in children(store, FACTS["sweep"])][:2]
    assert "Registered models:/swept/1" in gtsense("tune", "--resume", FACTS["sweep"]).stdout
    runs = children(store, FACTS["sweep"])
    assert [(run.info.run_id, run.info.end_time) for run in runs[:2]] == before
    assert [run.info.run_name for run in runs[2:]] == [
        *("explicit 03 (interrupted)", "explicit 03", "explicit 04", "non_explicit 01 (defaults)")
    ]
    assert not store.search_runs(["0"], "attributes.status = 'RUNNING'")
    finished = store.get_model_version("gtsense", "1").run_id
    assert "Registered models:/gtsense/1" in gtsense("tune", "--resume", finished).stdout


def test_best_yaml_gives_the_settings_of_its_champion(store):
    assert load_preset(str(FROZEN / "best.yaml")) == load().manifest.settings


def test_the_interrupted_job_goes_on(gtsense):
    command = ("predict", "in.json", "out.json", "--model", "../bundles/none", "--on-error", "skip")
    assert "Resuming after 2,000" in gtsense(*command, cwd="job").stderr
    for suffix in ("", ".rejects.jsonl"):
        assert Path(f"job/out.json{suffix}").read_bytes() == Path(f"outputs/job.json{suffix}").read_bytes()


def test_fine_tuning_goes_on_from_its_checkpoint(caplog):
    from gtsense.training.fitting import fit_component

    shutil.copytree("checkpoints", "cache/checkpoints")
    settings = load("bundles/finetuned").manifest.settings.changed(parse_changes(["transformer=encoder"]))
    epochs = []
    with caplog.at_level(logging.INFO):
        fit_component(
            featurize(load_corpus("sample"), settings), "non_explicit", settings, None, epochs.append
        )
    assert "checkpoint after epoch 1" in caplog.text
    assert len(epochs) == 4 and epochs[-1].metrics["train_loss"] < epochs[0].metrics["train_loss"]


def test_a_conversion_has_the_same_digest_and_can_be_replaced(gtsense):
    assert load_corpus("converted").digest == FACTS["converted"]
    gtsense("convert", "--from", "pdtb", "gold", "converted", "--raw", "raw", "--split", "conll")
    assert load_corpus("converted").digest == FACTS["converted"]


def test_a_program_of_the_release_still_runs(tmp_path):
    new_store(tmp_path)
    result = subprocess.run(
        [sys.executable, FROZEN / "program.py", "bundles/lstm"], capture_output=True, text=True
    )
    assert result.returncode == 0, result.stderr
