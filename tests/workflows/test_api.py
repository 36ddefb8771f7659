"""Training and tuning from Python."""

import subprocess
import sys
from pathlib import Path

import mlflow
import numpy as np
import pandas as pd
import pytest

import gtsense
from gtsense.model.features.encoders import ENCODERS
from gtsense.model.features.encoders.base import FROZEN, Encoder
from tests.stores import children, new_store


def test_dir_lists_the_public_names():
    names = "GtsenseError Prediction Relation ablate load read_relations score to_frame train tune".split()  # noqa: SIM905
    assert dir(gtsense) == names and all(getattr(gtsense, name) for name in names)


def test_train_takes_a_file_and_the_flags_and_nests_under_the_callers_run(tmp_path):
    client = new_store(tmp_path)
    rows = [f"We left at {n},{word},it rained,{sense}\n" for n in range(9) for word, sense in ("so", "if")]
    Path("pairs.csv").write_text("arg1,connective,arg2,sense\n" + "".join(rows))
    with mlflow.start_run() as mine:
        result = gtsense.train(
            Path("pairs.csv"), "fast", set={"epochs": np.int64(2)}, name="mine", output=Path("kept")
        )
    [prediction] = result.model.predict([gtsense.Relation.from_text("We left", "it rained", "s")])
    assert (prediction.sense, result.uri, result.scores["dev"]["all"]["f1"]) == ("o", "models:/mine/1", 1)
    [run] = children(client, mine.info.run_id)
    assert (run.info.run_id, run.data.params["explicit.epochs"]) == (result.run_id, "2")
    assert gtsense.load("kept").senses == ("f", "o")


def test_tune_runs_and_resumes_in_a_script_without_a_main_guard(tmp_path):
    client = new_store(tmp_path)
    Path("script.py").write_text(
        "import gtsense\n"
        "print('started')\n"
        "first = gtsense.tune('sample', preset='fast', set='epochs=1', trials=1, network='explicit', no_test=True)\n"
        "print(first.run_id, *first.scores, len(first.model.senses), gtsense.tune(resume=first.run_id).uri)\n"
    )
    result = subprocess.run([sys.executable, "script.py"], capture_output=True, text=True, timeout=600)
    started, run_id, *rest = result.stdout.split()
    assert (started, rest) == ("started", ["dev", "15", "models:/gtsense/1"]), result.stderr
    assert len(children(client, run_id)) == 2


def test_a_bad_argument_is_refused_before_any_work():
    with pytest.raises(gtsense.GtsenseError, match="promote"):
        gtsense.train("sample", promote="sometimes")
    with pytest.raises(gtsense.GtsenseError, match="Unknown encoder 'gru'"):
        gtsense.train("sample", set={"encoder": "gru"})
    with pytest.raises(gtsense.GtsenseError, match="DataFrame"):
        gtsense.train(pd.DataFrame())
    for name in ("trials", "epochs"):
        with pytest.raises(TypeError, match=name):
            gtsense.train("sample", **{name: 2})
    assert not list(Path().iterdir())


def test_a_frozen_encoder_is_one_class_and_one_row(tmp_path, monkeypatch):
    class Lengths(Encoder):
        trains_as, key = FROZEN, "lengths"

        def read(self, texts):
            return [(len(text.arg1), len(text.arg2)) for text in texts]

        def encode(self, inputs, map_in_threads=map):
            return np.array(inputs, np.float32)

    monkeypatch.setitem(ENCODERS, "lengths", Lengths)
    new_store(tmp_path)
    model = gtsense.train("sample", "fast", set={"encoder": "lengths", "features": {}, "epochs": 2}).model
    short, long = model.predict(gtsense.Relation.from_text("so " * words, "so") for words in (1, 40))
    assert short.confidence != long.confidence
