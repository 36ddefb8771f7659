"""Stores that are absent, dead or damaged, and what runs do with odd input."""

import shutil
import socket
import subprocess
import sys
from pathlib import Path

import mlflow
import pytest

from gtsense.core.errors import GtsenseError
from gtsense.tracking import runs, store_exists
from gtsense.tracking.registry import champion_uri, download_bundle
from tests.conftest import ROOT
from tests.stores import artifacts, new_store


def test_reading_never_creates_a_store(tmp_path, monkeypatch):
    assert not store_exists() and champion_uri() is None
    with pytest.raises(GtsenseError, match="needs a tracking store"):
        download_bundle("models:/gtsense@champion")
    with pytest.raises(GtsenseError, match="No tracking store"):
        runs.log_report(tmp_path / "report.html")
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{tmp_path}/typo.db")
    with pytest.raises(GtsenseError, match=r"typo\.db.*does not exist"):
        champion_uri()
    assert not list(tmp_path.iterdir())


def test_a_dead_server_is_an_error_that_hides_the_password(monkeypatch):
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://me:hidden@127.0.0.1:{unanswered.getsockname()[1]}")
        with pytest.raises(GtsenseError, match="Cannot reach the tracking store") as caught:
            champion_uri()
    assert "hidden" not in str(caught.value)


def test_a_damaged_database_is_an_error(tmp_path):
    (tmp_path / "mlflow.db").write_text("not a database " * 100)
    with pytest.raises(GtsenseError, match="Cannot reach the tracking store"):
        champion_uri()


def test_a_report_goes_to_a_run_of_its_own(tmp_path):
    client = new_store(tmp_path)
    (tmp_path / "report.html").write_text("<p>errors</p>")
    assert artifacts(client, runs.log_report(tmp_path / "report.html")) == ["report.html"]


def test_a_joined_run_keeps_its_own_spelling_name_and_experiment(tmp_path, monkeypatch):
    client = new_store(tmp_path)
    made = client.create_run(client.create_experiment("mine"), run_name="my name").info
    client.log_param(made.run_id, "seed", "03")
    monkeypatch.setenv("MLFLOW_RUN_ID", made.run_id)
    with runs.command_run("train") as run_id, runs.nested_run("child") as child:
        pass
    with runs.command_run("train", run_id=run_id):
        runs.log_params({"seed": 3, "preset": "fast"})
    run = client.get_run(made.run_id)
    assert (run.info.run_name, run.data.params) == ("my name", {"seed": "03", "preset": "fast"})
    assert client.get_run(child).info.experiment_id == made.experiment_id


def test_any_label_can_name_a_metric(tmp_path):
    client = new_store(tmp_path)
    labels = ["cause+belief", "cause&belief", "a/../b", "因果", "/", "x" * 300]
    with runs.command_run("train") as run_id:
        runs.log_metrics({f"f1/{label}": float(number) for number, label in enumerate(labels)})
    assert sorted(client.get_run(run_id).data.metrics.values()) == list(range(len(labels)))


def test_a_record_from_a_newer_gtsense_is_refused(tmp_path):
    client = new_store(tmp_path)
    with runs.command_run("tune") as run_id:
        mlflow.log_dict({"format": runs.RECORD_FORMAT + 1}, "sweep.json")
    with pytest.raises(GtsenseError, match="Upgrade gtsense"):
        runs.read_record(client.get_run(run_id), "sweep.json", dict)


def test_a_finished_run_is_reused_only_by_the_code_that_made_it(tmp_path):
    new_store(tmp_path)
    with runs.command_run("train"):
        runs.log_result({"f1": 1}, "inputs")
    shutil.copytree(
        ROOT / "gtsense", "gtsense", ignore=shutil.ignore_patterns("builtin")
    )  # `-c` looks here first
    script = "from gtsense.tracking import runs; print(bool(runs.finished_result('inputs', dict)))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "True\n"
    learner = Path("gtsense/training/learner.py")
    learner.write_text(learner.read_text().replace("NORM = 5.0", "NORM = 1.0"))
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "False\n"
