"""Stores that are being created, have moved, are full, hang or are of another kind; and runs that are killed."""

import dataclasses
import os
import resource
import shutil
import socket
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import mlflow
import pytest

from gtsense import GtsenseError, load
from gtsense.core.storage import scratch_folder
from gtsense.corpora import load_corpus
from gtsense.model.bundle import ChosenView
from gtsense.tracking import registry, runs, store
from gtsense.tracking.pyfunc import log_model
from gtsense.workflows import promotion
from gtsense.workflows.release import check_destinations
from tests.jobs import altered_bundle, register_fast
from tests.stores import QUICK, inside, mock_server, new_store, quick_options, wait_for
from tests.test_released import unpack

FEATURIZE = [sys.executable, "-m", "gtsense", "featurize", *QUICK]


def room(size):
    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


@pytest.mark.slow
def test_a_store_appears_whole_or_not_at_all_whatever_befalls_its_first_runs(gtsense, tmp_path):
    full = gtsense("featurize", *QUICK, preexec_fn=room(200_000), status=1).stderr
    assert (
        "Error: Can't write" in full
        and "mlflow.db: disk I/O error" in full
        and not Path("mlflow.db").exists()
    )
    with subprocess.Popen(FEATURIZE) as killed:
        wait_for(lambda: list(Path().glob(".gtsense-*/work/mlflow.open")), killed)
        killed.kill()
    assert not Path("mlflow.db").exists()
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda _: gtsense("featurize", *QUICK), range(3)))
    found = mlflow.MlflowClient(f"sqlite:///{tmp_path}/mlflow.db").search_runs(["0"])
    assert [run.info.status for run in found] == ["FINISHED"] * 3
    assert sorted(os.listdir()) == ["mlflow.db", "mlflow.db.lock", "mlruns"]


def test_a_store_that_an_earlier_release_left_half_made_is_named():
    with closing(sqlite3.connect("mlflow.db")) as database:
        database.execute("CREATE TABLE experiments (name)")
    with pytest.raises(GtsenseError, match=r"cut short.*Delete the file"):
        store.check_store(create=True)


@pytest.mark.parametrize("take", [shutil.move, shutil.copytree])
def test_a_moved_or_copied_project_keeps_its_champion_and_leaves_the_old_folder_alone(tmp_path, take):
    old, new = tmp_path / "it's 100%_old", tmp_path / "new"
    old.mkdir()
    register_fast(old)
    take(old, new)
    before = sorted(old.rglob("*"))
    with inside(new):
        assert load().manifest.settings.preset == "fast"
        with runs.command_run("train") as run_id:
            runs.log_text("text", "note.txt")
        assert mlflow.artifacts.download_artifacts("models:/gtsense/1").startswith(str(new))
    assert (new / "mlruns/0" / run_id / "artifacts/note.txt").exists() and sorted(old.rglob("*")) == before


def test_a_store_that_keeps_its_files_elsewhere_is_left_as_it_is(tmp_path):
    (tmp_path / "files").mkdir()
    register_fast(tmp_path / "files")
    shutil.copy("files/mlflow.db", ".")
    assert load().manifest.settings.preset == "fast"
    assert mlflow.get_experiment("0").artifact_location == str(tmp_path / "files/mlruns/0")


def test_the_mlflow_command_finds_the_champion_of_a_moved_store():
    unpack("store.tar.xz", ".")
    command = [sys.executable, "-m", "mlflow", "artifacts", "download", "-u", "models:/gtsense@champion"]
    found = subprocess.check_output(command, cwd="store", text=True).splitlines()[-1]
    assert Path(found, "MLmodel").is_file() and Path(found).is_relative_to(Path.cwd())


def test_a_full_or_read_only_store_is_refused_before_any_work(gtsense, tmp_path, monkeypatch):
    new_store(tmp_path)
    full = gtsense("train", *QUICK, preexec_fn=room(Path("mlflow.db").stat().st_size), status=1).stderr
    assert full.startswith("Error: Cannot write to the tracking store") and len(full.splitlines()) == 2
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///file:{tmp_path}/mlflow.db?mode=ro&uri=true")
    with pytest.raises(GtsenseError, match=r"Cannot write to .*read-only"):
        check_destinations(quick_options())


@pytest.mark.parametrize("scheme", ["http", "postgresql+pg8000"])
def test_a_server_that_never_answers_is_given_up_on(scheme, monkeypatch):
    monkeypatch.setattr(store, "PROBE_SECONDS", 0.3)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        monkeypatch.setenv(
            "MLFLOW_TRACKING_URI", f"{scheme}://me:hidden@127.0.0.1:{silent.getsockname()[1]}/x"
        )
        with pytest.raises(GtsenseError, match=r"Cannot reach the tracking store \S+//127"):
            store.check_store()


def test_a_store_that_cannot_register_is_refused_before_the_training(monkeypatch):
    def as_mlflow_2(method, path):
        return 404 if "logged-models" in path else 200, {}, b'{"experiments": [{"experiment_id": "0"}]}'

    with mock_server(as_mlflow_2) as address:
        monkeypatch.setenv("MLFLOW_TRACKING_URI", address)
        with pytest.raises(GtsenseError, match="MLflow 3"):
            check_destinations(quick_options())
        for variable, scheme, kind in (
            ("REGISTRY", "uc:http", "Unity Catalog"),
            ("TRACKING", "azureml", "Azure ML"),
        ):
            monkeypatch.setenv(f"MLFLOW_{variable}_URI", address.replace("http", scheme))
            with pytest.raises(GtsenseError, match=kind):
                check_destinations(quick_options())


def test_the_next_run_clears_up_after_a_killed_one_but_not_after_a_live_one(tmp_path, monkeypatch):
    script = (
        "from gtsense.tracking import runs; from gtsense.core.storage import scratch_folder\n"
        "with runs.command_run('train'), runs.nested_run('trial'), scratch_folder() as scratch:\n"
        "    print(scratch, flush=True); input()"
    )

    def state():
        with runs.command_run("featurize"), scratch_folder():
            pass
        return sorted(
            run.info.status for run in client.search_runs(["0"], "run_name != 'featurize'")
        ), scratch.exists()

    client = new_store(tmp_path)
    with subprocess.Popen(
        [sys.executable, "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as process:
        scratch = Path(process.stdout.readline().decode().strip())
        assert state() == (["RUNNING"] * 2, True)
        process.kill()
    assert state() == (["KILLED"] * 2, False)


@pytest.fixture
def contenders(tmp_path):
    """A corpus, and two versions of `builtin:fast` in its senses, of which neither is the champion."""
    new_store(tmp_path)
    with runs.command_run("train"):
        model = log_model(Path(altered_bundle("fast", chosen=ChosenView(senses="conll-en"))))
    worse, better = (registry.register(model, "it's mine", "real") for _ in range(2))
    return dataclasses.replace(load_corpus("sample"), name="real"), worse, better


def test_no_run_promotes_while_another_compares_in_a_local_store(contenders, monkeypatch):
    corpus, worse, _ = contenders
    script = "import filelock; filelock.FileLock('mlflow.db.lock').acquire(blocking=False)"
    decide, refusals = promotion.decide, []

    def watched(*arguments):
        refusals.append(subprocess.run([sys.executable, "-c", script], capture_output=True).stderr)
        return decide(*arguments)

    monkeypatch.setattr(promotion, "decide", watched)
    assert (
        promotion.promote_if_better(worse, "auto", corpus, (0.0, -1.0)).promoted and b"Timeout" in refusals[0]
    )


@pytest.mark.parametrize("last_f1", [0.0, 1.0])
def test_without_a_lock_the_better_of_two_runs_that_finish_together_is_the_champion(
    contenders, monkeypatch, last_f1
):
    corpus, first, last = contenders
    decide = promotion.decide

    def overtaken(*arguments):
        monkeypatch.setattr(promotion, "decide", decide)
        verdict = decide(*arguments)
        assert verdict.promoted and promotion.promote_if_better(first, "auto", corpus, (0.5, -1.0)).promoted
        return verdict

    monkeypatch.setattr(registry, "database_file", lambda uri: None)  # as for a server
    monkeypatch.setattr(promotion, "decide", overtaken)
    assert promotion.promote_if_better(last, "auto", corpus, (last_f1, -1.0)).promoted == bool(last_f1)
    assert registry.champion_uri("it's mine") == (last if last_f1 else first)


def test_a_registry_in_a_file_of_its_own_is_no_half_made_store(tmp_path, monkeypatch):
    new_store(tmp_path)
    with closing(sqlite3.connect(shutil.copy("mlflow.db", "registry.db"))) as database, database:
        database.execute("DELETE FROM experiments")
    monkeypatch.setenv("MLFLOW_REGISTRY_URI", f"sqlite:///{tmp_path}/registry.db")
    check_destinations(quick_options())
    assert registry.champion_uri() is None


def test_a_store_whose_files_are_on_a_disk_that_is_away_is_left_as_it_is(tmp_path):
    (tmp_path / "share").mkdir()
    register_fast(tmp_path / "share")
    shutil.copy("share/mlflow.db", ".")
    Path("share").rename("away")
    store.check_store()
    Path("away").rename("share")
    assert load().manifest.settings.preset == "fast"


def test_a_claim_that_a_kill_left_open_does_not_outlive_a_later_promotion(contenders, monkeypatch):
    corpus, killed, later = contenders
    monkeypatch.setattr(registry, "database_file", lambda uri: None)
    registry.set_claim(killed, "open")
    assert promotion.promote_if_better(later, "always", corpus, (0.0, -1.0)).promoted
    assert set(registry.claims("it's mine").values()) == {"settled"}
    monkeypatch.setattr(registry, "CLAIM_SECONDS", 0)
    assert not registry.claims("it's mine")


def test_the_working_folder_is_refused_as_the_output():
    with pytest.raises(GtsenseError, match="Name a folder inside it"):
        check_destinations(quick_options(output=Path()))
