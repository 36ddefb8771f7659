"""Trials side by side: their order on a function that costs nothing, then real workers and executors."""

import math
import os
import shutil
import signal
import subprocess
import sys
from contextlib import suppress
from functools import partial
from pathlib import Path

import psutil
import pytest

from gtsense.corpora import load_corpus
from gtsense.text.connective_tables import PACKAGED
from gtsense.tracking import runs
from gtsense.tracking import trials as records
from gtsense.training.featurize import featurize
from gtsense.training.jobs import Report, value_of
from gtsense.training.pool import Pool
from gtsense.training.search import search_space
from gtsense.training.spark import pack, unpack
from gtsense.training.starting_model import StartingModel, StartingPoint
from gtsense.workflows.sweep_record import SearchPlan, SweepRecord
from gtsense.workflows.trials import Trials, run_trials
from gtsense.workflows.tune import tune
from tests.children import children_named
from tests.run.test_spark import needs_spark
from tests.stores import QUICK, children, new_store, quick_flags, quick_settings, wait_for
from tests.tiny import train_bundle

SETTINGS = quick_settings(search={"learning_rate": {"low": 0.001, "high": 0.5, "log": True}})


class Turns(Pool):
    """Its jobs end in a chosen order: the oldest or the newest first. Then it may be interrupted."""

    def __init__(self, size, pick, ends=math.inf):
        self.size, self.pick, self.ends, self.open, self.most = size, pick, ends, [], 0

    running = property(lambda self: len(self.open))

    def start(self, job, folder, on_epoch, on_end):
        folder.mkdir()
        value = (math.log10(job.settings.network(job.network).learning_rate) + 1.5) ** 2
        self.open.append(partial(on_end, Report(objective=value)))
        self.most = max(self.most, len(self.open))

    def wait(self):
        if not self.ends:
            raise KeyboardInterrupt
        self.ends -= 1
        self.open.pop(self.pick)()


def sweep(pool, total, run_id=None):
    with runs.command_run("tune", run_id=run_id) as run_id:
        past = records.recover_trials(run_id, "explicit", partial(value_of, "loss"))
        trials = Trials("explicit", SETTINGS, search_space(SETTINGS, "explicit"), total, "loss", None, past)
        run_trials([trials], pool, lambda _: None)
    return [(trial.number, trial.point["learning_rate"]) for trial in trials.ended]


def test_a_sweeps_course_does_not_hang_on_which_worker_is_the_quicker(tmp_path):
    new_store(tmp_path)
    oldest, newest = Turns(2, 0), Turns(2, -1)
    trials = sweep(oldest, 5)
    assert sweep(newest, 5) == trials and oldest.most == newest.most == 2
    assert [number for number, _ in trials] == [1, 2, 3, 4, 5] and len({rate for _, rate in trials}) == 5


def test_the_defaults_run_again_as_the_first_trial_if_only_later_ones_had_ended(tmp_path):
    client = new_store(tmp_path)
    with pytest.raises(KeyboardInterrupt):
        sweep(Turns(3, -1, ends=1), 3)
    [parent] = client.search_runs(["0"], "tags.`gtsense.command` = 'tune'")
    before = children(client, parent.info.run_id)
    assert [run.info.status for run in before] == ["KILLED", "KILLED", "FINISHED"]
    rates = [float(run.data.params["learning_rate"]) for run in before]
    first, second, third = sweep(Turns(1, 0), 3, parent.info.run_id)
    assert (first, third) == ((1, rates[0]), (3, rates[2])) and second[1] not in rates


def test_a_resumed_sweep_takes_its_workers_from_the_new_command():
    plan = SearchPlan(6, ("explicit",), "loss", None)
    record = SweepRecord(plan, "", "", SETTINGS, {"workers": 8, "spark": "yarn", "force": True})
    options, _, _ = record.inputs({"workers": 2})
    assert (options.workers, options.spark, options.force) == (2, None, False)


def test_a_packed_dataset_needs_neither_the_cache_nor_the_starting_model_nor_the_tables(
    tmp_path, monkeypatch
):
    from gtsense.training.fitting import fit_component

    monkeypatch.setenv("GTSENSE_CACHE", "cache")
    corpus, settings = load_corpus("sample"), quick_settings(epochs=1, multilingual=True)
    base = StartingModel(train_bundle(corpus, settings, Path("first")), "first")
    dataset = featurize(
        corpus, settings, starting_point=StartingPoint.of(base, Path(shutil.copy(PACKAGED / "de.toml", ".")))
    )
    expected = fit_component(dataset, "explicit", settings, None)
    pack(dataset, tmp_path / "packed.tar")
    shutil.rmtree("cache"), shutil.rmtree("first"), os.remove("de.toml")
    shutil.unpack_archive("packed.tar", "executor")
    arrived = unpack(Path("executor"))
    assert fit_component(arrived, "explicit", settings, None) == expected
    assert "test" not in arrived.corpus.parts


def trials_of(client, sweep_id):
    """Each one's name, settings and curve."""
    return {
        run.info.run_name: (
            run.data.params,
            [point.value for point in client.get_metric_history(run.info.run_id, "dev_loss")],
        )
        for run in children(client, sweep_id)
    }


@pytest.mark.slow
def test_a_dead_worker_fails_one_trial_and_a_killed_sweep_resumes_with_fewer(gtsense, tmp_path):
    client = new_store(tmp_path)
    command = [sys.executable, "-m", "gtsense", "tune", *QUICK, "--trials", "4", "--workers", "2"]

    def having(outcome):
        return client.search_runs(["0"], f"tags.outcome = '{outcome}'")

    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        try:
            wait_for(lambda: len(children_named("gtsense-training", process.pid)) == 2, process)
            children_named("gtsense-training", process.pid)[0].kill()
            sweep_id = wait_for(lambda: having("completed"), process)[0].data.tags["mlflow.parentRunId"]
            workers = children_named("gtsense-training", process.pid)
        finally:
            process.send_signal(signal.SIGKILL)

    assert "Registered" in gtsense("tune", "--resume", sweep_id).stdout
    [failed] = having("failed")
    assert "died with status -9" in failed.data.tags["mlflow.note.content"]
    assert not [it for it in workers if it.is_running() and it.status() != psutil.STATUS_ZOMBIE]
    ended = [run.data.params for run in children(client, sweep_id) if run.info.status != "KILLED"]
    assert sorted((it["network"], int(it["trial"])) for it in ended) == [
        (network, number) for network in ("explicit", "non_explicit") for number in (1, 2, 3, 4)
    ]


@needs_spark
def test_executors_give_the_trials_and_the_model_of_as_many_workers(gtsense, tmp_path):
    client = new_store(tmp_path)
    local = tune(quick_flags(trials=3, workers=2))
    printed = gtsense("tune", *QUICK, "--trials", 3, "--spark", "local[2]").stdout
    expected, trials = trials_of(client, local.released.run_id), trials_of(client, printed.split()[-1])
    assert len(trials) == 6 and all(len(curve) == 2 for _, curve in trials.values())
    for name, (params, curve) in expected.items():
        assert trials[name] == (params, pytest.approx(curve, abs=1e-5))
    assert local.released.tables["dev"] in printed
    assert all(found.verdict in printed for found in local.searches.values())


@needs_spark
def test_a_dead_executor_fails_one_trial(tmp_path):
    client = new_store(tmp_path)
    command = [sys.executable, "-m", "gtsense", "tune", *QUICK, "--trials", "2", "--spark", "local[2]"]

    def executors():
        below = psutil.Process(process.pid).children(recursive=True)
        with suppress(psutil.Error):
            living = (it for it in below if it.status() != psutil.STATUS_ZOMBIE)
            return [it.parent() for it in living if "gtsense-training" in it.cmdline()]

    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        wait_for(executors, process)[0].kill()
        notices = process.communicate()[1]
    assert process.returncode == 0 and "Traceback" not in notices, notices
    [failed] = client.search_runs(["0"], "attributes.status = 'FAILED'")
    assert "Its Spark task failed" in failed.data.tags["mlflow.note.content"]
