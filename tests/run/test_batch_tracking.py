"""A prediction as a run."""

import hashlib
import socket
from pathlib import Path

import pytest

from tests.jobs import FAST, json_lines, write_conll
from tests.stores import new_store

OUT = Path("out.json")


@pytest.mark.parametrize("piped", [False, True])
def test_a_prediction_is_a_run_where_a_store_exists(gtsense, tmp_path, piped):
    client, source = new_store(tmp_path), write_conll(tmp_path / "in.json", 12, bad=[3])
    gtsense("predict", "-" if piped else source, OUT, *FAST, "--on-error", "skip", input=source.read_text())
    [run] = client.search_runs(["0"])
    params, metrics = run.data.params, run.data.metrics
    assert run.info.status == "FINISHED" and params["model"] == "builtin:fast"
    assert params["input"] == ("-" if piped else "in.json")
    assert params["input_digest"] == hashlib.sha256(source.read_bytes()).hexdigest()
    assert (metrics["read"], metrics["labelled"], metrics["rejected"]) == (12, 11, 1)
    senses = [line["Sense"][0] for line in json_lines(OUT.read_text())]
    assert all(metrics[f"senses/{sense}"] == senses.count(sense) for sense in senses)
    assert metrics["relations_per_second"] > 0


def test_no_track_logs_nothing(gtsense, tmp_path):
    client = new_store(tmp_path)
    gtsense("predict", write_conll("in.json", 1), OUT, *FAST, "--no-track")
    assert not client.search_runs(["0"])


def test_a_store_that_is_down_does_not_cost_the_output(gtsense, monkeypatch):
    with socket.socket() as deaf:  # bound, and not listening
        deaf.bind(("127.0.0.1", 0))
        monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://127.0.0.1:{deaf.getsockname()[1]}")
        result = gtsense("predict", write_conll("in.json", 3), OUT, *FAST)
    assert "no run was logged" in result.stderr and len(json_lines(OUT.read_text())) == 3
