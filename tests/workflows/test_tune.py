"""Sweeps with real training and a real store."""

import math
import os
import signal
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import mlflow
import msgspec
import psutil
import pytest
from mlflow.entities import Metric

from gtsense import load
from gtsense.core.errors import GtsenseError
from gtsense.core.senses import ENGLISH
from gtsense.core.settings import load_preset
from gtsense.core.storage import file_digest
from gtsense.corpora import load_corpus
from gtsense.model.bundle import read_manifest
from gtsense.tracking import runs
from gtsense.tracking import trials as records
from gtsense.tracking.registry import champion_uri, download_bundle
from gtsense.tracking.trials import INPUTS_TAG, unfinished
from gtsense.training.dataset import for_scheme
from gtsense.training.featurize import featurize
from gtsense.training.search import Trial
from gtsense.workflows.tune import tune
from tests.children import children_named
from tests.stores import QUICK, artifacts, children, inside, new_store, quick_flags, quick_settings, wait_for

SPACE = {"learning_rate": {"low": 0.001, "high": 0.5, "log": True}, "batch_size": {"low": 8, "high": 64}}
FLAGS = quick_flags({"search": SPACE}, trials=3, network="non_explicit")
EXPLOSIVE = {"optimizer": "sgd", "learning_rate": 1e38, "dense1": 8}


def settings(**changes):
    return quick_settings(**{"search": SPACE} | changes)


@pytest.fixture(scope="module")
def corpus():
    return load_corpus("sample")


@pytest.fixture(scope="module")
def sweep(tmp_path_factory):
    folder = tmp_path_factory.mktemp("store")
    client = new_store(folder)
    with inside(folder):
        swept = tune(FLAGS)
    run_id = swept.released.run_id
    return SimpleNamespace(
        folder=folder, client=client, swept=swept, id=run_id, runs=children(client, run_id)
    )


def test_each_trial_is_a_nested_run_and_the_first_has_the_defaults(sweep):
    names = ["explicit 01 (defaults)", "non_explicit 01 (defaults)", "non_explicit 02", "non_explicit 03"]
    assert [run.info.run_name for run in sweep.runs] == names
    assert float(sweep.runs[1].data.params["learning_rate"]) == settings().non_explicit.learning_rate
    for run in sweep.runs:
        assert run.info.status == "FINISHED" and run.data.params["batch_size"].isdigit()
        assert run.data.metrics["objective"] == run.data.metrics["best_dev_loss"]
        assert run.data.metrics["seconds"] > 0
        assert len(sweep.client.get_metric_history(run.info.run_id, "train_loss")) == 2
        assert not [name for name in run.data.metrics if "test" in name]


def test_the_parent_holds_the_best_so_far_the_plots_and_a_preset(sweep, monkeypatch):
    monkeypatch.chdir(sweep.folder)
    values = [run.data.metrics["objective"] for run in sweep.runs[1:]]
    history = sweep.client.get_metric_history(sweep.id, "non_explicit/best_objective")
    assert [(point.step, point.value) for point in history] == [(n, min(values[:n])) for n in (1, 2, 3)]
    assert {"non_explicit/convergence.png", "non_explicit/effects.png"} <= set(
        artifacts(sweep.client, sweep.id)
    )
    preset = load_preset(mlflow.artifacts.download_artifacts(f"runs:/{sweep.id}/best.yaml"))
    tuned = settings(
        **{
            f"non_explicit.{key}": value
            for key, value in sweep.swept.searches["non_explicit"].best.point.items()
        }
    )
    assert preset == for_scheme(tuned, ENGLISH)


def test_the_winners_weights_alone_are_kept_and_become_the_champion(sweep, monkeypatch):
    monkeypatch.chdir(sweep.folder)
    best = min(sweep.runs[1:], key=lambda run: run.data.metrics["objective"])
    assert [run.info.run_id for run in sweep.runs[1:] if "winner" in run.data.tags] == [best.info.run_id]
    assert [
        run.info.run_id
        for run in sweep.runs[1:]
        if "network/network.keras" in artifacts(sweep.client, run.info.run_id)
    ] == [best.info.run_id]
    kept = sweep.folder / "mlruns/0" / best.info.run_id / "artifacts/network/network.keras"
    assert file_digest(kept) in read_manifest(download_bundle(champion_uri())[0]).checksums.values()


def test_a_finished_sweep_is_neither_run_nor_registered_again(sweep, monkeypatch):
    monkeypatch.chdir(sweep.folder)
    assert tune(FLAGS, resume=sweep.id) == sweep.swept
    assert tune(FLAGS, reuse=True) == sweep.swept
    assert len(sweep.client.search_model_versions()) == 1


def test_resuming_refuses_changed_data_space_or_objective(sweep, monkeypatch):
    monkeypatch.chdir(sweep.folder)
    for message, flags in {
        "data has changed": {"senses": "own"},
        "search space has changed.*batch_size": {"set": {"search.batch_size": {"low": 8, "high": 128}}},
        "objective was loss, is f1": {"objective": "f1"},
    }.items():
        with pytest.raises(GtsenseError, match=message):
            tune(flags, resume=sweep.id)
    with pytest.raises(GtsenseError, match="no run 'abc'"):
        tune(FLAGS, resume="abc")
    assert sweep.client.get_run(sweep.id).info.status == "FINISHED"


def test_the_sweeps_page_leads_with_its_links_and_result_and_has_its_winners_settings(sweep):
    data, best = sweep.client.get_run(sweep.id).data, sweep.swept.searches["non_explicit"].best
    first = data.tags["mlflow.note.content"].splitlines()[0]
    assert first.startswith("[non_explicit trials") and f"**dev F1 {data.metrics['dev_f1']:.4f}" in first
    assert float(data.tags["non_explicit.learning_rate"]) == best.point["learning_rate"]


def test_the_answers_that_test_a_winner_are_those_of_the_registered_model(sweep, corpus, monkeypatch):
    monkeypatch.chdir(sweep.folder)
    found, dev = sweep.swept.searches["non_explicit"], [it for it in corpus.parts["dev"] if not it.explicit]
    dev = [it for it in dev if any(map(ENGLISH.expand, it.senses))]
    labels = load(sweep.swept.released.model).predict(dev)
    right = [
        any(it.sense in ENGLISH.expand(sense) for sense in gold.senses)
        for it, gold in zip(labels, dev, strict=True)
    ]
    assert [answer.right for answer in records.read_relation_counts(found.best)] == right
    assert len(records.read_relation_counts(found.default)) == len(dev)
    assert found.best is not found.default and found.verdict.startswith("Dev is too small to tell")
    assert sweep.swept.text().splitlines()[-3] == f"non_explicit: {found.verdict}"


def test_a_trial_of_any_length_is_recovered_even_from_a_tag_that_was_cut_off(tmp_path):
    client, curve = new_store(tmp_path), tuple(1 / number for number in range(3, 603))
    with runs.command_run("tune") as sweep_id:
        trial = Trial({"learning_rate": 0.1}, "completed", curve[-1], curve, number=7)
        run_id = (trial := records.begin_trial("explicit", settings(), trial)).run_id
        for name in ("dev_loss", "dev_f1"):
            client.log_batch(run_id, [Metric(name, value, 0, epoch) for epoch, value in enumerate(curve, 1)])
        records.log_trial(trial, 1, None)
    assert records.recover_trials(sweep_id, "explicit", lambda loss, _: loss) == [trial]
    client.set_tag(run_id, records.TRIAL_TAG, msgspec.json.encode(trial).decode()[:8000])
    assert records.recover_trials(sweep_id, "explicit", lambda loss, _: loss) == [trial]


@pytest.mark.slow
def test_a_sweep_with_relative_paths_resumes_from_another_folder_even_after_a_move(tmp_path, monkeypatch):
    (tmp_path / "project").mkdir()
    with inside(tmp_path / "project"):
        new_store(Path.cwd())
        Path("gi.csv").write_text("Entry,Positiv\nGOOD,Positiv\n")
        Path("mine.yaml").write_text("extends: fast\nepochs: 1\nfeatures: {inquirer_pairs: on}\n")
        flags = {"preset": "mine.yaml", "set": {"inquirer": "gi.csv"}, "output": "kept", "trials": 1}
        first = tune(flags, None)
    Path("project").rename("moved")
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{tmp_path}/moved/mlflow.db")
    assert tune({}, first.released.run_id) == first
    assert sorted(os.listdir()) == ["moved"]


def test_a_cross_validated_sweep_survives_a_diverged_trial_and_refits_its_winner(corpus, tmp_path):
    client = new_store(tmp_path)
    changes = {"search": SPACE} | {f"explicit.{key}": value for key, value in EXPLOSIVE.items()}
    swept = tune(quick_flags(changes, trials=2, network="explicit", objective="f1", folds=2))
    diverged, trial, _, refit = children(client, swept.released.run_id)
    assert (diverged.info.status, diverged.data.tags["outcome"]) == ("FAILED", "diverged")
    assert math.isfinite(diverged.data.metrics["objective"])
    assert trial.data.metrics["objective"] == pytest.approx(1 - trial.data.metrics["best_dev_f1"])
    assert "fold_2/dev_loss" in trial.data.metrics
    found = swept.searches["explicit"]
    assert "diverged, so the winner has nothing to be tested against" in found.verdict
    held_out = [answer.document for answer in records.read_relation_counts(found.best)]
    assert sorted(held_out) == list(
        range(featurize(corpus, settings(**changes)).splits["explicit"].train_size)
    )
    assert refit.info.run_name == "explicit refit"
    assert refit.data.params["learning_rate"] == trial.data.params["learning_rate"]


def test_if_every_trial_fails_nothing_is_registered(tmp_path):
    client = new_store(tmp_path)
    doomed = EXPLOSIVE | {"search": {"learning_rate": {"low": 1e37, "high": 1e38}}}
    with pytest.raises(GtsenseError, match=r"(?s)Every trial of the explicit network failed.*diverged"):
        tune(quick_flags(doomed, trials=2))
    assert not client.search_registered_models()
    assert {run.info.status for run in client.search_runs(["0"])} == {"FAILED"}


@pytest.mark.parametrize(
    "stop",
    [signal.SIGKILL, *(pytest.param(s, marks=pytest.mark.slow) for s in (signal.SIGTERM, signal.SIGINT))],
)
def test_a_killed_sweep_goes_on_from_its_id_alone(stop, gtsense, tmp_path):
    client = new_store(tmp_path)
    command = [sys.executable, "-m", "gtsense", "tune", *QUICK, "--trials", "4", "--network", "explicit"]

    def third_trial():
        return client.search_runs(["0"], "params.trial = '3' and attributes.status = 'RUNNING'")

    with subprocess.Popen([*command, "--name", "killed"], stderr=subprocess.DEVNULL) as process:
        try:
            sweep_id = wait_for(third_trial, process)[0].data.tags["mlflow.parentRunId"]
            workers = children_named("gtsense-training", process.pid)
        finally:
            process.send_signal(stop)
    assert client.get_run(sweep_id).info.status == ("RUNNING" if stop == signal.SIGKILL else "KILLED")
    before = [run for run in children(client, sweep_id) if run.info.status == "FINISHED"]
    inputs = client.get_run(sweep_id).data.tags[INPUTS_TAG]
    assert unfinished(inputs) == sweep_id

    result = gtsense("tune", "--resume", sweep_id)

    assert unfinished(inputs) is None
    assert workers and not [w for w in workers if w.is_running() and w.status() != psutil.STATUS_ZOMBIE]
    assert "Registered models:/killed/1" in result.stdout
    runs = [run for run in children(client, sweep_id) if run.data.tags["network"] == "explicit"]
    finished = [run for run in runs if run.info.status == "FINISHED"]
    assert [run.data.params["trial"] for run in finished] == ["1", "2", "3", "4"]
    assert [run.info for run in finished[: len(before)]] == [run.info for run in before]
    assert len({str(sorted((run.data.params | {"trial": ""}).items())) for run in runs}) == len(runs)
    assert not client.search_runs(["0"], "attributes.status = 'RUNNING'")
