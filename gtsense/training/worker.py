"""Fit networks in a child process, so that many fits in a row cannot exhaust the memory.

TensorFlow never gives back all that a traced network took. The child is replaced when it has grown, and
its death, even at the hands of the system's memory killer, costs one fit only.
"""

import logging
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Mapping
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import Self

import psutil
from tqdm import tqdm

from gtsense.errors import GtsenseError
from gtsense.settings import Settings
from gtsense.training.dataset import Dataset
from gtsense.training.progress import Epoch, Fit

log = logging.getLogger("gtsense")

GROWTH_LIMIT = 150 * 2**20


class FitFailed(GtsenseError):
    def __init__(self, reason: str, diverged: bool = False) -> None:
        super().__init__(reason)
        self.diverged = diverged


class Worker:
    """Fits networks on one dataset, one at a time."""

    def __init__(self, dataset: Dataset) -> None:
        self._dataset = dataset
        self._child: tuple[BaseProcess, Connection] | None = None
        self._first_size = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def fit(
        self,
        network: str,
        settings: Settings,
        folder: Path | None,
        on_epoch: Callable[[int, Mapping[str, float]], bool | None],
        fold: tuple[int, int] | None = None,
    ) -> Fit:
        """As `fit_network`. Whatever goes wrong in the child is raised as FitFailed."""
        self._send((network, settings, folder, fold))
        while True:
            match self._receive():
                case ("epoch", int(number), dict(metrics)):
                    self._send(on_epoch(number, metrics))
                case ("failed", str(reason), bool(diverged)):
                    if not diverged:
                        self.close()
                    raise FitFailed(reason, diverged)
                case ("fitted", Fit() as fit, int(size)):
                    self._first_size = self._first_size or size
                    if size > self._first_size + GROWTH_LIMIT:
                        self.close()
                    return fit

    def close(self) -> None:
        if self._child:
            process, pipe = self._child
            process.kill()
            process.join()
            pipe.close()
        self._child, self._first_size = None, 0

    def _send(self, message: object) -> None:
        if not self._child:
            context = multiprocessing.get_context("spawn")
            pipe, far_end = context.Pipe()
            process = context.Process(target=_serve, args=(far_end, log.getEffectiveLevel()), daemon=True)
            process.start()
            far_end.close()
            self._child = process, pipe
            self._send(self._dataset)
        try:
            self._child[1].send(message)
        except OSError as error:
            raise self._died() from error

    def _receive(self) -> object:
        assert self._child
        try:
            return self._child[1].recv()
        except (EOFError, OSError) as error:
            raise self._died() from error

    def _died(self) -> FitFailed:
        assert self._child
        process = self._child[0]
        self.close()
        return FitFailed(f"The training process died with status {process.exitcode}, perhaps out of memory.")


def _serve(pipe: Connection, level: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    threading.Thread(target=_follow_parent, daemon=True).start()
    tqdm.set_lock(threading.RLock())  # its default is a semaphore, which a killed process would leak
    log.addHandler(logging.StreamHandler())
    log.setLevel(level)
    log.propagate = False
    dataset = pipe.recv()

    from gtsense.training.fitting import Diverged, fit_network

    def on_epoch(epoch: Epoch) -> bool | None:
        pipe.send(("epoch", epoch.number, {name: float(value) for name, value in epoch.metrics.items()}))
        return pipe.recv()

    while True:
        try:
            network, settings, folder, fold = pipe.recv()
        except EOFError:
            return
        try:
            fit = fit_network(dataset, network, settings, folder, on_epoch, fold)
        except Exception as error:
            # TensorFlow's messages run to pages.
            reason = str(error) if isinstance(error, GtsenseError) else f"{error!r:.300}"
            pipe.send(("failed", reason, isinstance(error, Diverged)))
        else:
            pipe.send(("fitted", fit, psutil.Process().memory_info().rss))


def _follow_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)
