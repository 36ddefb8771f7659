"""Fit networks in a child process, so that many fits in a row cannot exhaust the memory.

TensorFlow never gives back all that a traced network took. The child is replaced when it has grown, and
its death, even at the hands of the system's memory killer, costs one fit only.
"""

import threading
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from functools import partial
from pathlib import Path

import psutil
from tqdm import tqdm

from gtsense.errors import GtsenseError
from gtsense.processes import Child, Died
from gtsense.settings import Settings
from gtsense.training.dataset import Dataset
from gtsense.training.progress import Epoch, Fit

GROWTH_LIMIT = 150 * 2**20

OnEpoch = Callable[[int, Mapping[str, float]], bool | None]
Fold = tuple[int, int] | None


class FitFailed(GtsenseError):
    def __init__(self, reason: str, diverged: bool = False) -> None:
        super().__init__(reason)
        self.diverged = diverged


class Worker(AbstractContextManager["Worker"]):
    """Fits networks on one dataset, one at a time."""

    def __init__(self, dataset: Dataset) -> None:
        self._dataset = dataset
        self._child: Child | None = None
        self._first_size = 0

    def __exit__(self, *_: object) -> None:
        self.close()

    def fit(
        self, network: str, settings: Settings, folder: Path | None, on_epoch: OnEpoch, fold: Fold = None
    ) -> Fit:
        """As `fit_network`. Whatever goes wrong in the child is raised as FitFailed."""
        self._child = self._child or Child("gtsense-training", partial(_fit, self._dataset))
        try:
            fit, size = self._child.call(network, settings, folder, fold, callback=on_epoch)
        except Died as death:
            self.close()
            reason = f"The training process died with status {death.status}, perhaps out of memory."
            raise FitFailed(reason) from death
        except BaseException as error:
            if not (isinstance(error, FitFailed) and error.diverged):  # the child is in no known state
                self.close()
            raise
        self._first_size = self._first_size or size
        if size > self._first_size + GROWTH_LIMIT:
            self.close()
        return fit

    def close(self) -> None:
        if self._child:
            self._child.kill()
        self._child, self._first_size = None, 0


def _fit(
    dataset: Dataset, network: str, settings: Settings, folder: Path | None, fold: Fold, on_epoch: OnEpoch
) -> tuple[Fit, int]:
    """Runs in the child, and gives its size in bytes too."""
    tqdm.set_lock(threading.RLock())  # its default is a semaphore, which a killed process would leak
    from gtsense.training.fitting import Diverged, fit_network

    def report(epoch: Epoch) -> bool | None:
        return on_epoch(epoch.number, {name: float(value) for name, value in epoch.metrics.items()})

    try:
        fit = fit_network(dataset, network, settings, folder, report, fold)
    except Exception as error:
        # TensorFlow's messages run to pages.
        reason = str(error) if isinstance(error, GtsenseError) else f"{error!r:.300}"
        raise FitFailed(reason, isinstance(error, Diverged)) from None
    return fit, psutil.Process().memory_info().rss
