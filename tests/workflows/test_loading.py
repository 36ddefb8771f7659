import logging
import shutil
from pathlib import Path

import pytest

from gtsense import GtsenseError, Relation, load
from gtsense.workflows.loading import BUILTIN, choose
from tests.jobs import EXAMPLES, altered_bundle


def test_a_builtin_model_labels_bare_text():
    [prediction] = load("builtin:fast").predict([Relation.from_text("We stayed in", "it rained", "because")])
    assert prediction.sense == "Contingency.Cause.Reason"


def test_the_flag_beats_the_variable_which_beats_the_default(monkeypatch):
    assert choose().name == "builtin:accurate"
    monkeypatch.setenv("GTSENSE_MODEL", "builtin:fast")
    assert str(choose()) == "builtin:fast (from GTSENSE_MODEL)"
    assert choose("builtin:accurate").name == "builtin:accurate"
    assert not Path("mlflow.db").exists()


@pytest.mark.parametrize("bundle", ["my model", "my model/data/bundle"])
def test_a_bundle_or_a_downloaded_mlflow_model_loads_from_its_folder(bundle):
    shutil.copytree(BUILTIN / "fast", bundle)
    assert load(Path("my model")).folder == Path(bundle).absolute()


@pytest.mark.parametrize("name", ["fast", "builtin:paper", "builtin:../presets", ""])
def test_an_unknown_model_gets_the_choices(name):
    with pytest.raises(GtsenseError, match=r"Unknown model.*builtin:fast"):
        load(name)


def test_an_unknown_model_in_the_variable_names_the_variable(monkeypatch):
    monkeypatch.setenv("GTSENSE_MODEL", "gone")
    with pytest.raises(GtsenseError, match="GTSENSE_MODEL: Unknown model 'gone'"):
        load()


def test_a_sample_model_warns_and_names_a_better_one(caplog, monkeypatch):
    monkeypatch.setattr(logging.getLogger("gtsense"), "propagate", True)
    load(altered_bundle("real", data="gdtb"))
    assert not caplog.text
    load(altered_bundle("demo", data="sample"))
    assert "demonstration" in caplog.text and "builtin:accurate" in caplog.text


def test_a_damaged_bundle_gets_one_message(gtsense):
    graph = Path(altered_bundle("model"), "explicit", "network.onnx")
    graph.write_bytes(graph.read_bytes()[:100])
    result = gtsense("predict", EXAMPLES / "relations.json", "out.json", "--model", "model", status=1)
    assert "network.onnx: the bundle is damaged" in result.stderr


def test_a_store_that_cannot_be_reached_is_no_reason_to_take_another_model(gtsense, monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", "sqlite:///gone/mlflow.db")
    result = gtsense("predict", EXAMPLES / "relations.json", "out.json", status=1)
    assert "Cannot reach the tracking store" in result.stderr and "--model" in result.stderr
    assert not list(Path().iterdir())
