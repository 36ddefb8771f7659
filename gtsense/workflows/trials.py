"""Run the trials of a sweep, under the active run: begin them, record them, and keep a leader's weights."""

import logging
import shutil
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import count
from pathlib import Path

from msgspec.structs import replace
from skopt.space import Dimension

from gtsense.core.settings import Settings
from gtsense.core.storage import scratch_folder
from gtsense.tracking import runs
from gtsense.tracking import trials as records
from gtsense.tracking.results import log_epoch, log_fits
from gtsense.training import search
from gtsense.training.jobs import Report, TrialJob, value_of
from gtsense.training.pool import Pool
from gtsense.training.search import Trial, counted, winner
from gtsense.workflows.options import Objective

log = logging.getLogger(__name__)

OBJECTIVES = {"loss": "cross-entropy", "f1": "1 - F1"}


@dataclass
class _StartedTrial:
    trial: Trial  # interrupted, until it ends
    least: float = float("inf")  # the lowest objective of its epochs so far

    @property
    def ended(self) -> bool:
        return self.trial.outcome != "interrupted"


@dataclass
class Trials:
    """One network's trials.

    With N workers, a trial is chosen by the results of those that began at least N before it, and never by a
    later one that happens to have ended. So a sweep's course does not depend on which worker is quicker.
    """

    network: str
    settings: Settings
    space: Sequence[Dimension]
    total: int
    objective: Objective
    folds: int | None
    past: list[Trial]
    _window: deque[_StartedTrial] = field(default_factory=deque)
    _space_exhausted: bool = False

    @property
    def ended(self) -> list[Trial]:
        return sorted(counted([*self.past, *(it.trial for it in self._window)]), key=lambda it: it.number)

    @property
    def running(self) -> list[Trial]:
        return [it.trial for it in self._window if not it.ended]

    @property
    def numbers(self) -> set[int]:
        """Of the trials that have ended or run. A kill may leave gaps, even at the defaults' number."""
        return {trial.number for trial in (*self.ended, *self.running)}

    @property
    def wanted(self) -> bool:
        return not self._space_exhausted and (len(self.numbers) < self.total or 1 not in self.numbers)

    def ready(self, workers: int) -> bool:
        return self.wanted and (len(self._window) < workers or self._window[0].ended)

    def begin(self, pool: Pool, scratch: Path) -> None:
        if len(self._window) == pool.size:
            self.past.append(self._window.popleft().trial)
        point = search.next_point(
            self.space,
            search.default_point(self.settings, self.network),
            search.random_starts(self.total),
            self.settings.seed,
            self.past,
            [it.trial.point for it in self._window],
        )
        if point is None:
            log.info(
                "%s: the space has no untried point left after %d trials.", self.network, len(self.numbers)
            )
            self._space_exhausted = True
            return
        number = next(number for number in count(1) if number not in self.numbers)
        shown = " ".join(f"{key}={value}" for key, value in point.items()) or "the preset's values"
        log.info("%s: trial %d of %d, %s", self.network, number, self.total, shown)
        settings = search.at_point(self.settings, self.network, point)
        started = _StartedTrial(
            records.begin_trial(self.network, settings, Trial(point, "interrupted", number=number))
        )
        self._window.append(started)
        past = counted(self.past) if number > 1 else ()
        job = TrialJob(self.network, settings, self.objective, self.folds, past, bool(self.space))
        folder = scratch / started.trial.run_id
        pool.start(job, folder, partial(self._epoch, started), partial(self._end, started, folder))

    def _epoch(self, started: _StartedTrial, fold: int, number: int, metrics: Mapping[str, float]) -> None:
        if not fold:
            started.least = min(
                started.least, value_of(self.objective, metrics["dev_loss"], metrics["dev_f1"])
            )
            # The UI's Compare page starts with the metric that was logged first.
            metrics = {"objective": started.least, **metrics}
        log_epoch(f"fold_{fold + 1}/" if fold else "", number, metrics, started.trial.run_id)

    def _end(self, started: _StartedTrial, folder: Path, report: Report) -> None:
        told = {"outcome": report.outcome, "objective": report.objective, "reason": report.reason}
        trial, best = replace(started.trial, curve=tuple(report.curve), **told), winner(self.ended)
        leader = winner([*self.ended, trial])
        leads = leader is trial
        if report.fits:
            log_fits(report.fits, trial.run_id)
        if report.relation_scores and (leads or trial.number == 1):
            records.log_relation_counts(trial, report.relation_scores)
        records.log_trial(trial, report.seconds, folder if leads and not self.folds else None)
        started.trial = trial
        records.close_trial(trial, trial.run_id)
        shutil.rmtree(folder, ignore_errors=True)
        if leads and best and not self.folds:
            records.drop_weights(best)
        if leader:
            runs.log_metrics({f"{self.network}/best_objective": leader.objective}, len(self.ended))
        result = f"{OBJECTIVES[self.objective]} {trial.objective:.4f}" if trial.trained else trial.reason
        result += ", the best so far" * leads
        log.info(
            "  %s %d: %s in %.0f s: %s", self.network, trial.number, trial.outcome, report.seconds, result
        )


def run_trials(networks: Sequence[Trials], pool: Pool, conclude: Callable[[Trials], None]) -> None:
    """Conclude each network as its last trial ends.

    Several workers take the networks in turn, so that one's trials fill the time that the other's must wait.
    """
    left = list(networks)
    with scratch_folder() as scratch:
        try:
            while left:
                done = next((it for it in left if not (it.wanted or it.running)), None)
                ready = [it for it in left if it.ready(pool.size) and pool.running < pool.size]
                if ready and pool.size > 1:
                    min(ready, key=lambda it: len(it.numbers)).begin(pool, scratch)
                elif done:
                    left = [it for it in left if it is not done]
                    conclude(done)
                elif ready:
                    ready[0].begin(pool, scratch)
                else:
                    pool.wait()
        except BaseException as error:
            for trial in (trial for it in left for trial in it.running):
                runs.close_after_error(trial.run_id, error)
            raise
