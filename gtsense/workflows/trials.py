"""Run one trial of a sweep: train, end it early if it is hopeless, and keep its weights if it leads."""

import logging
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import fmean, median

from msgspec.structs import replace

from gtsense.settings import Settings
from gtsense.storage import scratch_folder
from gtsense.tracking import runs, trials
from gtsense.tracking.results import log_epoch, log_fits
from gtsense.training.search import Outcome, Point, Trial, at_point, counted, hopeless, winner
from gtsense.training.worker import FitFailed, Worker
from gtsense.workflows.options import Objective

log = logging.getLogger(__name__)

OBJECTIVES = {"loss": "cross-entropy", "f1": "1 - F1"}
PENALTIES = {"loss": 100.0, "f1": 1.0}


@dataclass(frozen=True)
class Trials:
    """Runs trials of one network under the active run."""

    worker: Worker
    settings: Settings
    network: str
    total: int
    objective: Objective
    folds: int | None = None

    def run(self, point: Point, past: Sequence[Trial]) -> Trial:
        number = len(counted(past)) + 1
        name = f"{self.network} {number:02}" + (" (defaults)" if number == 1 else "")
        shown = " ".join(f"{key}={value}" for key, value in point.items()) or "the preset's values"
        log.info("%s: trial %d of %d, %s", self.network, number, self.total, shown)
        best, start, settings = winner(past), time.monotonic(), at_point(self.settings, self.network, point)
        with (
            trials.network_run(name, self.network, settings, Trial(point, "interrupted")) as run_id,
            scratch_folder() as scratch,
        ):
            runs.log_params({"trial": number})
            curve: list[float] = []
            try:
                trial = self._fit(point, settings, scratch, past, curve)
            except FitFailed as error:
                outcome: Outcome = "diverged" if error.diverged else "failed"
                trial = Trial(point, outcome, PENALTIES[self.objective], reason=str(error))
            trial, seconds = replace(trial, curve=tuple(curve), run_id=run_id), time.monotonic() - start
            leads = winner([*past, trial]) is trial
            trials.log_trial(trial, seconds, scratch if leads and not self.folds else None)
        trials.close_trial(trial, run_id)
        if leads and best and not self.folds:
            trials.drop_weights(best)
        if leader := trial if leads else best:
            runs.log_metrics({f"{self.network}/best_objective": leader.objective}, number)
        result = f"{OBJECTIVES[self.objective]} {trial.objective:.4f}" if trial.trained else trial.reason
        log.info("  %s in %.0f s: %s%s", trial.outcome, seconds, result, ", the best so far" if leads else "")
        return trial

    def _fit(
        self, point: Point, settings: Settings, folder: Path, past: Sequence[Trial], curve: list[float]
    ) -> Trial:
        abandoned = False

        def watch(number: int, metrics: Mapping[str, float]) -> bool:
            nonlocal abandoned
            curve.append(value_of(self.objective, metrics["dev_loss"], metrics["dev_f1"]))
            # The UI's Compare page starts with the metric that was logged first.
            runs.log_metrics({"objective": min(curve), **metrics}, number)
            abandoned = number < settings.component(self.network).epochs and hopeless(curve, past)
            return abandoned

        # With folds, the first stands for the trial in the curves and in the verdict on its hopes.
        first = (0, self.folds) if self.folds else None
        fits = [self.worker.fit(self.network, settings, None if first else folder, watch, first)]
        if self.folds and not abandoned:
            for fold in range(1, self.folds):
                on_epoch = partial(log_epoch, f"fold_{fold + 1}/")
                fits.append(self.worker.fit(self.network, settings, None, on_epoch, (fold, self.folds)))
        log_fits(fits)
        objective = fmean(value_of(self.objective, fit.dev_loss, fit.dev_f1) for fit in fits)
        if self.folds and abandoned:
            # One fold's value cannot be compared with the others' means, and that fold may be an easy one.
            objective = max(objective, median(trial.objective for trial in past if trial.trained))
        return Trial(point, "ended early" if abandoned else "completed", objective)


def value_of(objective: Objective, loss: float, f1: float) -> float:
    return loss if objective == "loss" else 1 - f1
