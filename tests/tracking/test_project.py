"""`mlflow run` on a copy of the project, without conda and with its environment not on PATH."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from mlflow import MlflowClient
from mlflow.projects.utils import load_project

from tests.conftest import ROOT
from tests.stores import children, new_store

QUICK = ("-P", "preset=fast", "-P", "set=epochs=2,patience=1")


@pytest.fixture
def project(tmp_path, monkeypatch):
    folder = tmp_path / "my clone"
    shutil.copytree(ROOT / "examples", folder / "examples")
    for name in ("MLproject", "conda.yaml"):
        shutil.copy(ROOT / name, folder)
    monkeypatch.chdir(folder)
    return new_store(folder)


def mlflow_run(*arguments, status=0, folder="."):
    shell = Path("shell").absolute()
    if not shell.exists():
        shell.mkdir()
        (shell / "bash").symlink_to(shutil.which("bash"))
    environment = {name: value for name, value in os.environ.items() if "CONDA" not in name}
    command = [sys.executable, "-m", "mlflow", "run", folder, *arguments]
    result = subprocess.run(command, capture_output=True, text=True, env=environment | {"PATH": str(shell)})
    assert result.returncode == status, result.stderr
    return result


def test_the_main_entry_point_trains_registers_predicts_and_scores(project, gtsense):
    result = mlflow_run(*QUICK, "-P", "output=my bundle", "-P", "seed=07", "--experiment-name", "named")
    assert "Scores on test" in result.stdout
    (run,) = project.search_runs([project.get_experiment_by_name("named").experiment_id])
    assert (run.info.status, run.info.run_name) == ("FINISHED", "train fast on sample")
    assert (run.data.params["explicit.epochs"], run.data.params["explicit.patience"]) == ("2", "1")
    assert project.get_model_version_by_alias("gtsense", "champion").run_id == run.info.run_id
    assert Path("my bundle/manifest.json").is_file()
    gtsense("validate", "out.main.json")

    mlflow_run("-e", "predict", "-P", "model=my bundle", "-P", "probabilities=true", "-P", "no_track=False")
    assert "Probabilities" in Path("out.json").read_text()
    assert project.search_runs(["0"], "metrics.labelled = 12")
    senses = [json.loads(line)["Sense"] for line in Path("out.json").read_text().splitlines()]
    assert len(senses) == len(Path("examples/relations.json").read_text().splitlines())
    assert "Micro-average" in mlflow_run("-e", "score", "-P", "json=false").stdout


@pytest.mark.slow
def test_a_relative_uri_is_one_file_for_both_processes(project, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    new_store(tmp_path)
    Path("mlflow.db").rename("mine.db")
    monkeypatch.setenv("MLFLOW_TRACKING_URI", "sqlite:///mine.db")
    mlflow_run("-e", "featurize", *QUICK, folder="my clone")
    [run] = MlflowClient(f"sqlite:///{tmp_path}/mine.db").search_runs(["0"])
    assert run.data.metrics["data.train.size.relations"] == 192 and not Path("my clone/mine.db").exists()


def test_every_entry_point_is_a_command_and_takes_undeclared_parameters():
    for name in ("featurize", "train", "tune", "ablate"):
        command = load_project(ROOT).get_entry_point(name).compute_command({"data": "my corpus"}, None)
        assert command == f"python -m gtsense {name} --data 'my corpus'"


def test_another_project_still_needs_its_conda(project):
    Path("MLproject").write_text(Path("MLproject").read_text().replace("name: gtsense", "name: other"))
    assert "Could not find Conda" in mlflow_run("-e", "featurize", status=1).stderr


@pytest.mark.slow
def test_a_sweep_under_a_named_experiment_can_be_extended(project):
    mlflow_run("-e", "tune", *QUICK, "-P", "trials=2", "--experiment-name", "named")
    experiment = project.get_experiment_by_name("named").experiment_id
    (sweep,) = project.search_runs([experiment], "tags.gtsense.command = 'tune'")
    mlflow_run("-e", "tune", "-P", f"resume={sweep.info.run_id}", "-P", "trials=3")
    trials = children(project, sweep.info.run_id)
    assert sorted(run.data.params["trial"] for run in trials) == ["1", "1", "2", "2", "3", "3"]
    assert sum("winner" in run.data.tags for run in trials) == 2
    assert {run.info.status for run in project.search_runs(["0", experiment])} == {"FINISHED"}
