"""One trial's work, wherever it runs: fit it, end it early if it is hopeless, and test it if it leads."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from statistics import fmean, median

from gtsense.core.settings import Settings
from gtsense.scoring.significance import Answer
from gtsense.training.progress import Fit
from gtsense.training.search import Outcome, Trial, hopeless, winner
from gtsense.training.worker import FitFailed, Worker

PENALTIES = {"loss": 100.0, "f1": 1.0}

OnEpoch = Callable[[int, int, Mapping[str, float]], None]
"""Takes the fold, from 0, the epoch and its metrics."""


@dataclass(frozen=True)
class TrialJob:
    """It needs no word from the sweep while it runs, since Spark could not bring one."""

    network: str
    settings: Settings
    objective: str = "loss"
    folds: int | None = None
    past: Sequence[Trial] = ()  # to measure it against
    contends: bool = False  # in a search, whose verdict needs the answers of its leaders


@dataclass
class Report:
    outcome: Outcome = "completed"
    objective: float = 0.0
    reason: str = ""
    curve: list[float] = field(default_factory=list)
    fits: list[Fit] = field(default_factory=list)
    leads: bool = False  # the job's past
    relation_scores: list[Answer] = field(default_factory=list)
    seconds: float = 0.0

    def fail(self, job: TrialJob, reason: str, outcome: Outcome = "failed") -> None:
        self.outcome, self.objective, self.reason = outcome, PENALTIES[job.objective], reason
        self.fits, self.leads, self.relation_scores = [], False, []


def run_job(worker: Worker, job: TrialJob, folder: Path, on_epoch: OnEpoch) -> Report:
    """Without folds, the folder then holds the network's weights."""
    report, start = Report(), time.monotonic()
    try:
        _fit(worker, job, folder, on_epoch, report)
    except FitFailed as error:
        report.fail(job, str(error), "diverged" if error.diverged else "failed")
    report.seconds = time.monotonic() - start
    return report


def _fit(worker: Worker, job: TrialJob, folder: Path, on_epoch: OnEpoch, report: Report) -> None:
    def watch(fold: int, number: int, metrics: Mapping[str, float]) -> bool:
        if not fold:  # the first stands for the trial in the curves and in the verdict on its hopes
            report.curve.append(value_of(job.objective, metrics["dev_loss"], metrics["dev_f1"]))
            if number < job.settings.component(job.network).epochs and hopeless(report.curve, job.past):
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
