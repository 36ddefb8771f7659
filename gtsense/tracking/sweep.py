"""Search the settings of each network, then release the winners as one model."""

import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import mlflow
from mlflow import MlflowClient
from msgspec import Struct
from skopt.space import Dimension

from gtsense.corpora.corpus import Corpus
from gtsense.errors import GtsenseError
from gtsense.settings import NETWORKS, Settings
from gtsense.tracking import resuming
from gtsense.tracking.features import Prepared, prepare
from gtsense.tracking.plots import convergence_plot, effects_plot
from gtsense.tracking.release import Release, Released, release
from gtsense.tracking.resuming import Plan, Start
from gtsense.tracking.runs import (
    RESULT,
    command_run,
    fingerprint,
    finished_result,
    log_metrics,
    log_params,
    log_record,
    log_result,
    nested_run,
    read_record,
)
from gtsense.tracking.store import check_store
from gtsense.tracking.trials import OBJECTIVES, Trials, download_weights, log_epoch, log_fits, recover_trials
from gtsense.training.search import (
    Trial,
    at_point,
    counted,
    default_point,
    search,
    search_space,
    winner,
)
from gtsense.training.worker import Worker

log = logging.getLogger(__name__)

BEST_PRESET = "best.yaml"


class Search(Struct, frozen=True):
    """One network's trials, in order: the first has the preset's values."""

    trials: list[Trial]
    best: Trial

    @property
    def default(self) -> Trial:
        return self.trials[0]


class Swept(Struct, frozen=True):
    released: Released
    searches: dict[str, Search]  # by network, for those that were searched
    objective: str

    def text(self) -> str:
        lines = []
        for network, own in self.searches.items():
            default = f"{own.default.objective:.4f}" if own.default.trained else own.default.outcome
            lines.append(
                f"{network}: trial {own.trials.index(own.best) + 1} of {len(own.trials)} wins with "
                f"{self.objective} {own.best.objective:.4f} (the preset's values: {default})"
            )
            lines += [f"  {name}: {value}" for name, value in own.best.point.items()]
        return "\n".join([*lines, "", self.released.text()])


def tune(
    corpus: Corpus,
    settings: Settings,
    plan: Plan,
    how: Release,
    *,
    resume: str | None = None,
    reuse: bool = False,
    options: Mapping[str, Any] | None = None,
) -> Swept:
    """Run a sweep, or go on with the one named by `resume`. Its `options` are kept for the command line.

    With `reuse`, a finished sweep of the same inputs stands in, and an interrupted one is resumed.
    """
    how.check()
    plan.check(corpus)
    spaces = {network: search_space(settings, network) for network in plan.networks}
    check_store(create=not resume)
    prepared = prepare(corpus, settings, brief=bool(resume))
    settings = prepared.dataset.settings
    spaces = {network: spaces[network] for network in prepared.learnable(plan.networks)}
    start = Start(plan, corpus.digest, prepared.dataset.key, settings.portable(), dict(options or {}))
    mark = fingerprint("tune", prepared.identity(), plan, how.identity(corpus))
    if reuse and not resume:
        if swept := finished_result(mark, Swept):
            return swept
        resume = resuming.unfinished(mark)
    if resume:
        run, first = resuming.find_sweep(resume)
        first.check_same(start, run.info.run_id)
        resume = run.info.run_id
        resuming.stand_aside(run)
        if run.info.status == "FINISHED" and plan.trials <= first.plan.trials:
            log.info("The sweep %s has finished. A higher --trials would extend it.", resume)
            return read_record(run, RESULT, Swept)

    name = f"tune {settings.preset} on {corpus.name}"
    with _sweep_run(name, resume) as run_id, TemporaryDirectory() as scratch:
        log_record(start, resuming.START)
        mlflow.set_tag(resuming.INPUTS_TAG, mark)
        if not resume:
            prepared.log()
            # Not `objective`: the UI's menus would show it beside the trials' metric, under one name.
            log_params({"networks": " ".join(plan.networks), "minimises": OBJECTIVES[plan.objective]})
            log_params({"folds": plan.folds} if plan.folds else {})
        log_metrics({"trials": plan.trials})  # no parameter, as a resumed sweep may raise it
        log.info("Sweep %s. If it is interrupted: gtsense tune --resume %s", run_id, run_id)
        swept = _sweep(prepared, plan, spaces, how, run_id, Path(scratch))
        log_result(swept, mark)
    return swept


@contextmanager
def _sweep_run(name: str, resume: str | None) -> Iterator[str]:
    if resume:
        with resuming.alone(resume), command_run("tune", name, run_id=resume):
            yield resume
    else:
        with command_run("tune", name, create=True) as run_id, resuming.alone(run_id):
            yield run_id


def _sweep(
    prepared: Prepared,
    plan: Plan,
    spaces: dict[str, list[Dimension]],
    how: Release,
    run_id: str,
    scratch: Path,
) -> Swept:
    dataset, client = prepared.dataset, MlflowClient()
    run = client.get_run(run_id)
    past = {network: recover_trials(run, network) for network in NETWORKS}
    resuming.close_leftovers(run)
    objective = f"{OBJECTIVES[plan.objective]} " + (f"over {plan.folds} folds" if plan.folds else "on dev")
    tuned, searches, folders = dataset.settings, {}, {}
    with Worker(dataset) as worker:
        for network in NETWORKS:
            # A network that is not searched gets the first trial alone: its defaults.
            space = spaces.get(network, [])
            total, folds = (plan.trials, plan.folds) if space else (1, None)
            runner = Trials(worker, dataset.settings, network, total, plan.objective, folds)
            defaults = default_point(dataset.settings, network)
            trials = counted(search(space, defaults, total, tuned.seed, past[network], runner.run))
            best = _winner(network, trials, total)
            tuned = at_point(tuned, network, best.point)
            if space:
                searches[network] = Search(trials, best)
                _log_search(network, space, searches[network], objective, tuned.seed)
            if folds:
                folders[network] = _refit(worker, tuned, network, scratch / network)
            else:
                folders[network] = download_weights(best, scratch / network)
    # Not the portable copy: `train --preset` must find the vectors and the lexicon.
    mlflow.log_text(tuned.to_yaml(), BEST_PRESET)
    return Swept(release(dataset, tuned, folders, scratch, how, run_id), searches, objective)


def _winner(network: str, trials: list[Trial], total: int) -> Trial:
    best = winner(trials)
    if best is None:
        reasons = "\n".join(f"  {reason}" for reason in dict.fromkeys(trial.reason for trial in trials))
        raise GtsenseError(
            f"Every trial of the {network} network failed, so nothing is registered:\n{reasons}"
        )
    if len(trials) < total:
        log.info("%s: the space has no untried point left after %d trials.", network, len(trials))
    client = MlflowClient()
    for trial in trials:
        if trial is best:
            client.set_tag(trial.run_id, "winner", "true")
        elif "winner" in client.get_run(trial.run_id).data.tags:
            client.delete_tag(trial.run_id, "winner")  # an extended sweep has found a better one
    return best


def _log_search(network: str, space: list[Dimension], own: Search, objective: str, seed: int) -> None:
    mlflow.set_tag(f"{network}.winner", own.best.run_id)
    if own.default.trained:
        log_metrics({f"{network}/default_objective": own.default.objective})
    title = f"The {network.replace('_', '-')} network"
    mlflow.log_figure(convergence_plot(own.trials, objective, title), f"{network}/convergence.png")
    mlflow.log_figure(effects_plot(space, own.trials, objective, seed), f"{network}/effects.png")


def _refit(worker: Worker, settings: Settings, network: str, folder: Path) -> Path:
    log.info("%s: training the winner on all of train.", network)
    with nested_run(f"{network} refit", {"network": network}):
        log_params({"network": network} | settings.flat(network))
        log_fits([worker.fit(network, settings, folder, partial(log_epoch, ""))])
    return folder
