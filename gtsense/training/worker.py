"""Fit networks in a child process, so that many fits in a row cannot exhaust the memory.

TensorFlow never gives back all that a traced network took. The child is replaced when it has grown, and
its death, even at the hands of the system's memory killer, costs one fit only.
"""

import gc
import threading
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from functools import partial
from pathlib import Path
from typing import Any

import psutil
from tqdm import tqdm

from gtsense.core.errors import GtsenseError
from gtsense.core.processes import ONE_THREAD, Child, Died
from gtsense.core.settings import Settings
from gtsense.scoring.significance import RelationCounts
from gtsense.training.dataset import Dataset, Fold
from gtsense.training.evaluation import score_relations
from gtsense.training.progress import Diverged, Epoch, Fit

GROWTH_LIMIT = 150 * 2**20

OnEpoch = Callable[[int, Mapping[str, float]], bool | None]


class FitFailed(GtsenseError):
    def __init__(self, reason: str, diverged: bool = False) -> None:
        super().__init__(reason)
        self.diverged = diverged


class Worker(AbstractContextManager["Worker"]):
    """Fits components in a child process, one at a time, on that many `threads` or else on all the cores."""

    def __init__(self, dataset: Dataset, threads: int | None = None) -> None:
        self._work, self._env = partial(_work, dataset), _share(threads) if threads else None
        self._child: Child | None = None
        self._first_size = 0
        self._lock, self._left = threading.RLock(), False  # another thread may leave the block during a fit

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._left = True
            self.close()

    def use(self, dataset: Dataset) -> None:
        """Switch to another dataset without loading TensorFlow again."""
        self._work = partial(_work, dataset)
        if self._child:
            self._child.set_function(self._work)

    def fit(
        self,
        network: str,
        settings: Settings,
        folder: Path | None,
        on_epoch: OnEpoch,
        fold: Fold = None,
    ) -> Fit:
        """As `fit_component`. Whatever goes wrong in the child is raised as FitFailed."""
        return self._call(_fit, network, settings, folder, fold, callback=on_epoch)

    def relation_scores(
        self, network: str, settings: Settings, folder: Path, fold: Fold
    ) -> list[RelationCounts]:
        return self._call(score_relations, network, settings, folder, fold)

    def _call(self, *arguments: object, callback: OnEpoch | None = None) -> Any:
        with self._lock:
            if self._left:
                raise FitFailed("The training was stopped.")
            child = self._child = self._child or Child("gtsense-training", self._work, self._env)
        try:
            result, size = child.call(*arguments, callback=callback)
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
        return result

    def close(self) -> None:
        with self._lock:
            if self._child:
                self._child.kill()
            self._child, self._first_size = None, 0


def _share(threads: int) -> dict[str, str]:
    """The environment that limits a child to its threads. TensorFlow would take every core and all GPU memory."""
    names = [*(name for name in ONE_THREAD if name.endswith("THREADS"))]
    names += ["TF_NUM_INTRAOP_THREADS", "TF_NUM_INTEROP_THREADS"]
    return ONE_THREAD | dict.fromkeys(names, str(threads)) | {"TF_FORCE_GPU_ALLOW_GROWTH": "true"}


def _work(dataset: Dataset, function: Callable[..., Any], *arguments: object) -> tuple[Any, int]:
    """Call the function in the child. Return its result, and the child's memory use in bytes."""
    tqdm.set_lock(threading.RLock())  # its default is a semaphore, which a killed process would leak
    try:
        result = function(dataset, *arguments)
    except Exception as error:
        # TensorFlow's messages run to pages.
        reason = str(error) if isinstance(error, GtsenseError) else f"{error!r:.300}"
        raise FitFailed(reason, isinstance(error, Diverged)) from None
    return result, psutil.Process().memory_info().rss


def _fit(
    dataset: Dataset,
    network: str,
    settings: Settings,
    folder: Path | None,
    fold: Fold,
    on_epoch: OnEpoch,
) -> Fit:
    from gtsense.training.fitting import fit_component

    if not gc.get_freeze_count():
        gc.freeze()  # each fit collects garbage, and need not look through the corpus and TensorFlow's modules
    return fit_component(dataset, network, settings, folder, partial(tell, on_epoch), fold)


def tell(on_epoch: OnEpoch, epoch: Epoch) -> bool | None:
    return on_epoch(epoch.number, {name: float(value) for name, value in epoch.metrics.items()})
