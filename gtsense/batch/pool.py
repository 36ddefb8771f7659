"""Label chunks in worker processes, in order.

The standard library's pools share one result pipe, and hang if a worker is killed while it writes there.
Here each worker has its own pipes, so its death is an end of file.
"""

import os
import pickle
import signal
import subprocess
import sys
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue

from gtsense.batch import ONE_THREAD
from gtsense.batch.chunks import Labelled, Labeller
from gtsense.errors import GtsenseError
from gtsense.formats.protocol import Record

CHUNKS_A_WORKER = 2  # in flight: one at work and one waiting


class _Worker:
    def __init__(self, orders: bytes) -> None:
        self._orders = orders
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", "gtsense.batch.worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | ONE_THREAD | {"PYTHONPATH": os.pathsep.join(sys.path)},
        )

    def label(self, chunk: list[Record]) -> Labelled:
        assert self.process.stdin and self.process.stdout
        try:
            self.process.stdin.write(self._orders + pickle.dumps(chunk))
            self.process.stdin.flush()
            self._orders = b""
            answer = pickle.load(self.process.stdout)
        except (OSError, EOFError, pickle.UnpicklingError):
            status = self.process.wait()
            cause = signal.strsignal(-status) if status < 0 else f"exit status {status}"
            raise GtsenseError(
                f"A worker died ({cause}). If memory ran out, run again with fewer --workers."
            ) from None
        if isinstance(answer, Exception):
            raise answer
        return answer

    def close(self) -> None:
        with suppress(OSError), self.process:  # closing flushes what a dead worker never read
            pass


def label_in_workers(
    chunks: Iterator[list[Record]], model: Path, labeller: Labeller, count: int
) -> Iterator[Labelled]:
    orders = pickle.dumps((model, labeller))
    workers: list[_Worker] = []
    idle: SimpleQueue[_Worker] = SimpleQueue()
    pending: deque[Future[Labelled]] = deque()
    couriers = ThreadPoolExecutor(count)

    def label(chunk: list[Record]) -> Labelled:
        worker = idle.get()
        try:
            return worker.label(chunk)
        finally:
            idle.put(worker)

    try:
        for chunk in chunks:
            if len(workers) < count:
                workers.append(_Worker(orders))
                idle.put(workers[-1])
            pending.append(couriers.submit(label, chunk))
            while pending and (pending[0].done() or len(pending) > count * CHUNKS_A_WORKER):
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        for worker in workers:
            worker.process.kill()
        couriers.shutdown(cancel_futures=True)
        for worker in workers:
            worker.close()
