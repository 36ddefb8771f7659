"""A file or a pipe as text, in pieces small enough that no line can fill the memory."""

import gzip
import io
import sys
import zlib
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import IO, Any

from gtsense.core.errors import GtsenseError, UsageError
from gtsense.io.naming import UNNAMED
from gtsense.io.protocol import Oversized, Record
from gtsense.io.records import MAX_BYTES, undecodable

STDIN = "-"
BOM = "\ufeff"
LINE_ENDS = "\r\n"
PIECE = 2**20
LOOKAHEAD_LINES = 1000
OVERSIZED_START = 200


class InputText:
    """An open input, read once, whose beginning can be looked at first."""

    def __init__(self, name: str, encoding: str, stream: IO[str], disk: IO[bytes], limit: int) -> None:
        self.name = name
        self.encoding = encoding
        self.limit = limit  # of a record
        self.named = UNNAMED  # a table's columns
        self._stream, self.disk = stream, disk
        self._unread = self._read()
        self._ahead: deque[str] = deque()

    def _read(self) -> Iterator[str]:
        with self._decoding():
            piece = self._stream.readline(PIECE).removeprefix(BOM)
            while piece:
                yield piece
                piece = self._stream.readline(PIECE)

    def whole(self) -> str:
        """The input as one record, instead of pieces. Reading stops just past the limit."""
        with self._decoding():
            return self._stream.read(self.limit + 2).removeprefix(BOM)

    @contextmanager
    def _decoding(self) -> Iterator[None]:
        try:
            with naming_damage(self.name):
                yield
        except UnicodeError as error:  # UTF-16 and its kin can't carry on past a bad byte
            place = f"{self.name}, within its first {self.position():,} bytes"
            raise GtsenseError(f"{place}: {undecodable(self.encoding)}") from error

    def ahead(self) -> Iterator[str]:
        """The first pieces, which stay unread. A pipe is asked for no more than the caller takes."""
        yield from self._ahead
        size = sum(map(len, self._ahead))
        while size < MAX_BYTES and len(self._ahead) < LOOKAHEAD_LINES and (piece := next(self._unread, "")):
            self._ahead.append(piece)
            size += len(piece)
            yield piece

    def pieces(self) -> Iterator[str]:
        """Each line with its line end; a very long one comes in several pieces."""
        while self._ahead:
            yield self._ahead.popleft()
        yield from self._unread

    def lines(self) -> Iterator[Record]:
        """Each line with its number and line end. One over the limit is reported first, then skipped."""
        pieces = self.pieces()
        for number, piece in enumerate(pieces, 1):
            if piece[-1] in LINE_ENDS:
                yield number, piece
                continue
            line = piece
            while piece and piece[-1] not in LINE_ENDS and len(line) <= self.limit:
                piece = next(pieces, "")
                line += piece
            yield number, line if len(line) <= self.limit else Oversized(line[:OVERSIZED_START])
            while piece and piece[-1] not in LINE_ENDS:
                piece = next(pieces, "")

    def position(self) -> int:
        return self.disk.tell() if self.disk.seekable() else 0


def unzipped(disk: Any) -> Any:
    return gzip.GzipFile(fileobj=disk) if disk.peek(2).startswith(b"\x1f\x8b") else disk


@contextmanager
def naming_damage(name: object) -> Iterator[None]:
    """Says which file is damaged, where gzip raises one of three errors without a name."""
    try:
        yield
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise GtsenseError(
            f"{name}: the gzip data is cut short or damaged ({error}). Copy or compress it again."
        ) from error


def open_bytes(path: Path) -> IO[bytes]:
    try:
        return path.open("rb", buffering=2**16)
    except FileNotFoundError:
        raise GtsenseError(f"{path}: no such file. Check the path.") from None
    except OSError as error:
        raise GtsenseError(
            f"{path} can't be read: {error.strerror}. Check the path and its rights."
        ) from None


@contextmanager
def open_text(path: Path | str, encoding: str, limit: int = MAX_BYTES) -> Iterator[InputText]:
    piped = str(path) == STDIN
    name = "standard input" if piped else str(path)
    with nullcontext(sys.stdin.buffer) if piped else open_bytes(Path(path)) as disk:
        if not hasattr(disk, "peek"):  # a replaced sys.stdin
            disk = io.BufferedReader(disk)  # type: ignore[type-var]
        try:
            # Bad bytes are kept, so that they spoil their own record and no other.
            stream = io.TextIOWrapper(unzipped(disk), encoding, errors="surrogateescape", newline="")
        except LookupError:
            raise UsageError(
                f"--encoding: {encoding!r} is not a text encoding. Try utf-8, cp1252 or utf-16."
            ) from None
        try:
            yield InputText(name, encoding, stream, disk, limit)
        finally:
            if not disk.closed:
                stream.detach()  # standard input is not ours to close
