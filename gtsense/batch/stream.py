"""Output to a pipe or a device: written as it comes, with the rejects on standard error."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

from gtsense.batch.chunks import Result
from gtsense.batch.job import Job
from gtsense.batch.outcome import NOTHING
from gtsense.batch.places import PIPE, write_all


class Stream:
    rejects = "standard error"

    def __init__(self, name: str, file: IO[bytes]) -> None:
        self.tally, self._name, self._file = NOTHING, name, file

    def write(self, result: Result) -> None:
        write_all(self._file, result.output, self._name)
        sys.stderr.buffer.write(result.rejects)
        sys.stderr.buffer.flush()
        self.tally += result.tally


@contextmanager
def open_stream(job: Job) -> Iterator[Stream]:
    piped = job.output == PIPE
    with open(1 if piped else job.output, "ab", buffering=0, closefd=not piped) as file:
        yield (stream := Stream("standard output" if piped else job.output, file))
    stream.tally.check(job.task.wording, stream.rejects)
