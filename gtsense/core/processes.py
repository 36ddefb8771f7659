"""Call a function in child processes, which may die at any moment and never outlive their parent.

loky starts them, so a script needs no `__main__` guard. Its pool is not used: like the standard library's,
that waits for ever if a worker is killed while it writes a result, and a killed parent leaks its semaphores.
Here each child has its own pipe, so its death is an end of file.
"""

import logging
import os
import signal
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from queue import SimpleQueue
from threading import Lock, Thread
from typing import Any

from gtsense.core.errors import GtsenseError

log = logging.getLogger("gtsense")

# Work is spread over processes, so threads would only compete. Libraries read these once, on import.
ONE_THREAD = {
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "VECLIB_MAXIMUM_THREADS": "1",
    "TOKENIZERS_PARALLELISM": "false",
}
ITEMS_A_WORKER = 2  # in flight: one at work and one waiting
_STARTING = Lock()  # a start borrows the environment, which all threads share


class Died(GtsenseError):
    def __init__(self, status: int) -> None:
        cause = signal.strsignal(-status) if status < 0 else f"exit status {status}"
        super().__init__(f"A worker died ({cause}). If memory ran out, run again with fewer --workers.")
        self.status = status


class Child:
    """A process that is sent `function` once and runs it for each call. `name` shows in its command line."""

    def __init__(self, name: str, function: Callable[..., Any], env: Mapping[str, str] | None = None) -> None:
        from loky.backend import get_context

        loky = get_context("loky")
        self._unsent: Callable[..., Any] | None = function
        (self._pipe, pipe), (lifeline, self._lifeline) = loky.Pipe(), loky.Pipe(duplex=False)
        arguments = (pipe, lifeline, log.getEffectiveLevel())
        self._process = loky.Process(target=_serve, args=arguments, name=name, daemon=True, env=env)
        with pipe, lifeline, _STARTING:
            _start(self._process)

    def set_function(self, function: Callable[..., Any]) -> None:
        """Run this function from the next call on."""
        self._unsent = function

    def call(self, *arguments: object, callback: Callable[..., object] | None = None) -> Any:
        """A `callback` becomes the function's last argument, and runs in this process."""
        kind, value = self._exchange((self._unsent, arguments, callback is not None))
        self._unsent = None
        while callback and kind == "callback":
            kind, value = self._exchange(callback(*value))
        if kind == "error":
            raise value
        return value

    def _exchange(self, message: object) -> tuple[str, Any]:
        try:
            self._pipe.send(message)
            return self._pipe.recv()
        except (EOFError, OSError):
            self._process.join()
            raise Died(self._process.exitcode or 0) from None

    def kill(self) -> None:
        """End the process, and so any call that waits for it. Its pipes close when it is forgotten."""
        self._lifeline.close()  # which ends even one that was started with SIGTERM ignored
        self._process.terminate()
        self._process.join()


def _start(process: Any) -> None:
    """Give Python this process's path, without which a file in the working folder could shadow a module.

    Only the environment reaches the two resource trackers that loky starts beside the first child.
    """
    path = {"PYTHONSAFEPATH": "1", "PYTHONPATH": os.pathsep.join(map(str, sys.path))}
    earlier = {name: os.environ[name] for name in path if name in os.environ}
    os.environ.update(path)
    try:
        process.start()
    finally:
        for name in path:
            os.environ.pop(name, None)
        os.environ.update(earlier)


def _serve(pipe: Any, lifeline: Any, level: int) -> None:
    def follow_parent() -> None:
        lifeline.poll(None)  # nothing is ever sent, and only the parent holds the other end
        os._exit(1)

    def callback(*arguments: object) -> object:
        pipe.send(("callback", arguments))
        return pipe.recv()

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to answer
    os.dup2(2, 1)  # a library's stray print must not pass for output
    Thread(target=follow_parent, daemon=True).start()
    log.addHandler(logging.StreamHandler())
    log.setLevel(level)
    log.propagate = False
    function: Any = None
    with suppress(EOFError, OSError):  # the parent is gone
        while True:
            sent, arguments, calls_back = pipe.recv()
            function = sent or function
            try:
                answer = "result", function(*arguments, callback) if calls_back else function(*arguments)
            except (GtsenseError, OSError) as error:
                answer = "error", error
            pipe.send(answer)


def map_in_workers(function: Callable[[Any], Any], items: Iterable[Any], count: int) -> Iterator[Any]:
    """As `map`, in up to `count` children of one thread each. Closing the iterator ends them."""
    idle: SimpleQueue[Child] = SimpleQueue()
    pending: deque[Future[Any]] = deque()

    def call_a_worker(item: object) -> Any:
        worker = idle.get()
        try:
            return worker.call(item)
        finally:
            idle.put(worker)

    with ThreadPoolExecutor(count) as threads, ExitStack() as workers:
        for number, item in enumerate(items):
            if number < count:
                idle.put(worker := Child("gtsense-worker", function, ONE_THREAD))
                workers.callback(worker.kill)
            pending.append(threads.submit(call_a_worker, item))
            while pending and (pending[0].done() or len(pending) > count * ITEMS_A_WORKER):
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


def cores() -> int:
    from loky import cpu_count  # it heeds a container's quota as well as affinity

    return cpu_count()


@contextmanager
def threaded_map(threads: int | None = None) -> Iterator[Callable[..., Any]]:
    """A `map` over that many threads, or over all the cores that the process may use."""
    if (threads or cores()) == 1:
        yield map
    else:
        with ThreadPoolExecutor(threads or cores()) as pool:
            yield pool.map
