"""Output to a pipe or a device: written as it comes, with the rejects on standard error."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

from gtsense.batch.chunks import Labelled
from gtsense.batch.draft import writing
from gtsense.batch.job import PIPE, Tally


class Stream:
    rejects = "standard error"

    def __init__(self, name: str, file: IO[bytes], header: bytes) -> None:
        self.tally = Tally()
        self._name, self._file, self._header = name, file, header

    def write(self, labelled: Labelled) -> None:
        unwritten = memoryview(self._header + labelled.output)
        self._header = b""
        with writing(self._name):
            while unwritten:
                unwritten = unwritten[self._file.write(unwritten) :]
        sys.stderr.buffer.write(labelled.rejects)
        sys.stderr.buffer.flush()
        self.tally += labelled.tally

    def finish(self) -> None:
        self.tally.check(self.rejects)
        self.write(Labelled(b"", b"", Tally()))


@contextmanager
def open_stream(name: str, header: bytes) -> Iterator[Stream]:
    piped = name == PIPE
    # Unbuffered, so that a closed pipe leaves nothing to fail again at exit.
    with open(1 if piped else name, "ab", buffering=0, closefd=not piped) as file:
        yield Stream("standard output" if piped else name, file, header)
