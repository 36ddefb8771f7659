"""A sweep's trials as nested runs. The store is their only memory, which is what makes a sweep resumable."""

import logging
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import fmean, median
from tempfile import TemporaryDirectory
from typing import Literal

import mlflow
import msgspec
from mlflow import MlflowClient
from mlflow.entities import Run
from mlflow.exceptions import MlflowException
from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository
from msgspec.structs import replace

from gtsense.settings import Settings
from gtsense.tracking.runs import child_runs, log_metrics, log_params, nested_run
from gtsense.training.progress import Fit
from gtsense.training.search import Point, Trial, at_point, counted, hopeless, winner
from gtsense.training.worker import FitFailed, Worker

log = logging.getLogger(__name__)

Objective = Literal["loss", "f1"]
OBJECTIVES = {"loss": "cross-entropy", "f1": "1 - F1"}
PENALTIES = {"loss": 100.0, "f1": 1.0}
TRIAL_TAG = "gtsense.trial"
WEIGHTS = "network"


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
        log.info("%s: trial %d of %d, %s", self.network, number, self.total, _shown(point))
        best, start = winner(past), time.monotonic()
        tags = {"network": self.network, TRIAL_TAG: _encoded(Trial(point, "interrupted"))}
        with nested_run(name, tags) as run_id, TemporaryDirectory() as scratch:
            settings = at_point(self.settings, self.network, point)
            log_params({"network": self.network, "trial": number} | settings.flat(self.network))
            folder = Path(scratch, WEIGHTS)
            curve: list[float] = []
            try:
                trial = self._fit(point, settings, folder, past, curve)
            except FitFailed as error:
                penalty = PENALTIES[self.objective]
                trial = Trial(point, "diverged" if error.diverged else "failed", penalty, reason=str(error))
                mlflow.set_tag("mlflow.note.content", trial.reason)
            trial = replace(trial, run_id=run_id)
            leads = winner([*past, trial]) is trial
            if leads and not self.folds:
                mlflow.log_artifacts(str(folder), WEIGHTS)
            seconds = time.monotonic() - start
            log_metrics({"objective": trial.objective}, len(curve) + 1)
            log_metrics({"seconds": round(seconds, 1)})
            # The trial counts from this moment, so everything that a resumed sweep needs comes before it.
            mlflow.set_tags({"outcome": trial.outcome, TRIAL_TAG: _encoded(trial)})
        if not trial.trained:
            MlflowClient().set_terminated(run_id, "FAILED")
        if leads and best and not self.folds:
            _drop_weights(best.run_id)
        if leader := trial if leads else best:
            log_metrics({f"{self.network}/best_objective": leader.objective}, number)
        result = f"{OBJECTIVES[self.objective]} {trial.objective:.4f}" if trial.trained else trial.reason
        log.info("  %s in %.0f s: %s%s", trial.outcome, seconds, result, ", the best so far" if leads else "")
        return trial

    def _fit(
        self, point: Point, settings: Settings, folder: Path, past: Sequence[Trial], curve: list[float]
    ) -> Trial:
        abandoned = False

        def watch(number: int, metrics: Mapping[str, float]) -> bool:
            nonlocal abandoned
            curve.append(self._value(metrics["dev_loss"], metrics["dev_f1"]))
            # The UI's Compare page starts with the metric that was logged first.
            log_metrics({"objective": min(curve), **metrics}, number)
            abandoned = number < settings.network(self.network).epochs and hopeless(curve, past)
            return abandoned

        # With folds, the first stands for the trial in the curves and in the verdict on its hopes.
        first = (0, self.folds) if self.folds else None
        fits = [self.worker.fit(self.network, settings, None if first else folder, watch, first)]
        if self.folds and not abandoned:
            for fold in range(1, self.folds):
                on_epoch = partial(log_epoch, f"fold_{fold + 1}/")
                fits.append(self.worker.fit(self.network, settings, None, on_epoch, (fold, self.folds)))
        log_fits(fits)
        objective = fmean(self._value(fit.dev_loss, fit.dev_f1) for fit in fits)
        if self.folds and abandoned:
            # One fold's value cannot be compared with the others' means, and that fold may be an easy one.
            objective = max(objective, median(trial.objective for trial in past if trial.trained))
        return Trial(point, "ended early" if abandoned else "completed", objective, tuple(curve))

    def _value(self, loss: float, f1: float) -> float:
        return loss if self.objective == "loss" else 1 - f1


def log_epoch(prefix: str, number: int, metrics: Mapping[str, float]) -> None:
    log_metrics({prefix + name: value for name, value in metrics.items()}, number)


def log_fits(fits: Sequence[Fit]) -> None:
    """Log the scores at the best epoch, as means over the folds. The UI shows a curve's last value."""
    names = {"dev_loss": "best_dev_loss", "dev_f1": "best_dev_f1", "best_epoch": "best_epoch"}
    log_metrics({name: fmean(getattr(fit, field) for fit in fits) for field, name in names.items()})


def recover_trials(sweep: Run, network: str) -> list[Trial]:
    """The network's past trials. Runs that a kill left open are closed."""
    trials = []
    for run in child_runs(sweep):
        if TRIAL_TAG not in run.data.tags or run.data.tags["network"] != network:
            continue
        trial = msgspec.json.decode(run.data.tags[TRIAL_TAG], type=Trial)
        if trial.outcome == "interrupted":
            name = run.info.run_name.partition(" (")[0]
            MlflowClient().update_run(run.info.run_id, name=f"{name} (interrupted)")
            MlflowClient().set_tag(run.info.run_id, "outcome", trial.outcome)
        status = "FINISHED" if trial.trained else "KILLED" if trial.outcome == "interrupted" else "FAILED"
        if run.info.status != status:
            MlflowClient().set_terminated(run.info.run_id, status)
        trials.append(trial)
    return trials


def download_weights(trial: Trial, folder: Path) -> Path:
    return Path(mlflow.artifacts.download_artifacts(None, trial.run_id, WEIGHTS, str(folder)))


def _drop_weights(run_id: str) -> None:
    try:
        get_artifact_repository(MlflowClient().get_run(run_id).info.artifact_uri).delete_artifacts(WEIGHTS)
    except (MlflowException, NotImplementedError, OSError) as error:
        log.warning("The weights of the former best trial stay in run %s: %s", run_id, error)


def _encoded(trial: Trial) -> str:
    return msgspec.json.encode(trial).decode()


def _shown(point: Point) -> str:
    return " ".join(f"{name}={value}" for name, value in point.items()) or "the preset's values"
