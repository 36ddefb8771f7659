"""Output to a pipe or a device: written as it comes, with the rejects on standard error."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from tempfile import TemporaryFile
from typing import IO

from gtsense.io.files import PIPE
from gtsense.model.model import Model
from gtsense.run.chunks import ChunkOutput
from gtsense.run.job import Job
from gtsense.run.outcome import NOTHING
from gtsense.run.places import write_all


class Stream:
    rejects = "standard error"

    def __init__(self, name: str, file: IO[bytes], notes: IO[bytes]) -> None:
        self.tally, self._name, self._file, self._notes = NOTHING, name, file, notes

    def write(self, result: ChunkOutput) -> None:
        write_all(self._file, result.output, self._name)
        sys.stderr.buffer.write(result.rejects)
        sys.stderr.buffer.flush()
        write_all(self._notes, result.notes, "a temporary file")
        self.tally += result.tally

    def notes(self) -> Iterator[bytes]:
        self._notes.seek(0)
        yield from iter(self._notes.readline, b"")


@contextmanager
def open_stream(job: Job, model: Model) -> Iterator[Stream]:
    piped = job.output == PIPE
    with TemporaryFile() if job.conclude else BytesIO() as notes:
        with open(1 if piped else job.output, "ab", buffering=0, closefd=not piped) as file:
            yield (stream := Stream("standard output" if piped else job.output, file, notes))
        stream.tally.check(job.task.terms, stream.rejects)
        if job.conclude:
            job.conclude(model, stream.notes)
