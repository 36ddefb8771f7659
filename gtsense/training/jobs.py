"""Run one trial of a search, locally or on Spark: fit it, prune it if it lags, and score it if it is the best."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from statistics import fmean, median

from gtsense.core.settings import Settings
from gtsense.scoring.significance import RelationCounts
from gtsense.training.progress import Fit
from gtsense.training.search import Outcome, Trial, should_prune, winner
from gtsense.training.worker import FitFailed, Worker

PENALTIES = {"loss": 100.0, "f1": 1.0}

OnEpoch = Callable[[int, int, Mapping[str, float]], None]
"""Takes the fold, from 0, the epoch and its metrics."""


@dataclass(frozen=True)
class TrialJob:
    """Everything that a trial needs, since a Spark task can't ask the sweep for more while it runs."""

    network: str
    settings: Settings
    objective: str = "loss"
    folds: int | None = None
    past: Sequence[Trial] = ()  # the trials to compare it with
    contends: bool = False  # whether to score each relation if it is the best so far


@dataclass
class Report:
    outcome: Outcome = "completed"
    objective: float = 0.0
    reason: str = ""
    curve: list[float] = field(default_factory=list)
    fits: list[Fit] = field(default_factory=list)
    leads: bool = False  # whether it is at least as good as all of the job's past trials
    relation_scores: list[RelationCounts] = field(default_factory=list)
    seconds: float = 0.0

    def fail(self, job: TrialJob, reason: str, outcome: Outcome = "failed") -> None:
        self.outcome, self.objective, self.reason = outcome, PENALTIES[job.objective], reason
        self.fits, self.leads, self.relation_scores = [], False, []


def run_job(worker: Worker, job: TrialJob, folder: Path, on_epoch: OnEpoch) -> Report:
    """Fit the trial, and report how it went. Without folds, `folder` then holds its exported weights."""
    report, start = Report(), time.monotonic()
    try:
        _fit(worker, job, folder, on_epoch, report)
    except FitFailed as error:
        report.fail(job, str(error), "diverged" if error.diverged else "failed")
    report.seconds = time.monotonic() - start
    return report


def _fit(worker: Worker, job: TrialJob, folder: Path, on_epoch: OnEpoch, report: Report) -> None:
    def watch(fold: int, number: int, metrics: Mapping[str, float]) -> bool:
        if not fold:  # the first fold gives the trial's curve, and decides whether it is pruned
            report.curve.append(value_of(job.objective, metrics["dev_loss"], metrics["dev_f1"]))
            if number < job.settings.component(job.network).epochs and should_prune(report.curve, job.past):
                report.outcome = "ended early"
        on_epoch(fold, number, metrics)
        return report.outcome == "ended early"

    folds = [(at, job.folds) for at in range(job.folds)] if job.folds else [None]
    places = [folder / str(fold[0]) if fold else folder for fold in folds]
    for at, (fold, place) in enumerate(zip(folds, places, strict=True)):
        if report.outcome == "completed":
            report.fits.append(worker.fit(job.network, job.settings, place, partial(watch, at), fold))
    report.objective = fmean(value_of(job.objective, fit.dev_loss, fit.dev_f1) for fit in report.fits)
    if len(report.fits) < len(folds):
        # One fold's value cannot be compared with the others' means, and that fold may be an easy one.
        report.objective = max(report.objective, median(it.objective for it in job.past if it.trained))
    best = winner(job.past)
    report.leads = report.outcome == "completed" and (best is None or report.objective <= best.objective)
    if report.leads and job.contends:
        for fold, place in zip(folds, places, strict=True):
            report.relation_scores += worker.relation_scores(job.network, job.settings, place, fold)


def value_of(objective: str, loss: float, f1: float) -> float:
    return loss if objective == "loss" else 1 - f1
