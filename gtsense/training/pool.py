"""Run trials in parallel. A thread waits for each, and queues its events for the caller's thread."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from queue import SimpleQueue
from threading import Thread

from gtsense.core.processes import cores
from gtsense.training.dataset import Dataset
from gtsense.training.jobs import OnEpoch, Report, TrialJob, run_job
from gtsense.training.worker import Worker

Runner = Callable[[TrialJob, Path, OnEpoch], Report]


class Pool:
    """Each runner takes one job at a time. Callbacks run inside `wait`, so they never hold up a job."""

    def __init__(self, runners: Sequence[Runner]) -> None:
        self.size, self._idle = len(runners), list(runners)
        self._events: SimpleQueue[Callable[[], None]] = SimpleQueue()

    @property
    def running(self) -> int:
        return self.size - len(self._idle)

    def start(self, job: TrialJob, folder: Path, on_epoch: OnEpoch, on_end: Callable[[Report], None]) -> None:
        def end(report: Report | Exception) -> None:
            self._idle.append(runner)
            if isinstance(report, Exception):
                raise report
            on_end(report)

        def run() -> None:
            try:
                report = runner(job, folder, lambda *epoch: self._events.put(partial(on_epoch, *epoch)))
                self._events.put(partial(end, report))
            except Exception as error:
                self._events.put(partial(end, error))

        runner = self._idle.pop()
        Thread(target=run, daemon=True).start()

    def wait(self) -> None:
        """Block until any job finishes an epoch or ends, and run that callback."""
        self._events.get()()

    def run(self, job: TrialJob, folder: Path, on_epoch: OnEpoch) -> Report:
        reports: list[Report] = []
        self.start(job, folder, on_epoch, reports.append)
        while not reports:
            self.wait()
        return reports[0]


@contextmanager
def local_pool(dataset: Dataset, count: int) -> Iterator[Pool]:
    """A pool of `count` worker processes, which share the cores equally."""
    with ExitStack() as stack:
        threads = max(1, cores() // count) if count > 1 else None
        yield Pool([partial(run_job, stack.enter_context(Worker(dataset, threads))) for _ in range(count)])
