"""A file or a pipe as text, in pieces small enough that no line can fill the memory."""

import codecs
import gzip
import io
import os
import re
import sys
import zlib
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from itertools import islice
from pathlib import Path
from typing import IO, Any, NamedTuple

from gtsense.core.errors import GtsenseError, UsageError
from gtsense.io.records import MAX_BYTES, QUOTED, BadRecord, Record, undecodable

PIPE = "-"
BOM = "\ufeff"
LINE_ENDS = "\r\n"
PIECE = 2**20  # characters
LOOKAHEAD_LINES = 1000


_BAD_BYTE = re.compile("[\udc80-\udcff]")


class InputPath(NamedTuple):
    """A file to read, or `-` for standard input."""

    path: str
    name: str = ""  # what its document is called, where it is one of several files
    in_folder: bool = False  # it was found in a folder, and not named
    original: str | None = None  # where `path` is only a passing copy

    @property
    def shown(self) -> str:
        return self.original or ("standard input" if self.path == PIPE else self.path)


class InputFile:
    """An open input, read once, whose beginning can be looked at first."""

    def __init__(self, name: str, encoding: str, stream: Any, binary: IO[bytes]) -> None:
        self.name, self.encoding, self.binary = name, encoding, binary
        self.noun, self.limit = "relation", MAX_BYTES  # what a record is, and how large it may be
        self.mends_bad_bytes = False  # each then becomes a question mark
        self._stream = stream
        self._unread = self._read()
        self._ahead: deque[str] = deque()

    def _read(self) -> Iterator[str]:
        with self._decoding():
            piece = self._stream.readline(PIECE).removeprefix(BOM)
            while piece:
                yield piece
                piece = self._stream.readline(PIECE)

    @contextmanager
    def _decoding(self) -> Iterator[None]:
        try:
            with naming_damage(self.name):
                yield
        except UnicodeError as error:  # UTF-16 and its kin can't carry on past a bad byte
            place = f"{self.name}, within its first {self.position():,} bytes"
            raise GtsenseError(f"{place}: {undecodable(self.encoding)}") from error

    def whole(self) -> str:
        """All the text at once, instead of pieces. Reading stops just past the limit."""
        with self._decoding():
            return self._stream.read(self.limit + 2).removeprefix(BOM)

    def whole_bytes(self, limit: int) -> bytes:
        """The same without decoding."""
        with naming_damage(self.name):
            pieces = iter(lambda: self._stream.buffer.read(PIECE), b"")
            return b"".join(islice(pieces, limit // PIECE + 1))

    def first_bytes(self) -> bytes:
        """They stay unread."""
        with naming_damage(self.name):
            return self._stream.buffer.peek(PIECE)

    def heed_encoding(self, declared: str) -> None:
        """Read in the encoding that the file declares, unless another was named or its start is sound UTF-8."""
        start = self.first_bytes()
        is_utf8 = not start.isascii() and "\ufffd" not in start.decode(errors="replace")[:-1]
        with suppress(LookupError):
            name = codecs.lookup(declared).name
            if codecs.lookup(self.encoding).name == "utf-8" and not is_utf8 and not name.startswith("utf"):
                name = "cp1252" if name in ("iso8859-1", "ascii") else name  # as browsers read those
                self._stream.reconfigure(encoding=name, errors="surrogateescape")
                self.encoding = name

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

    def lines(self) -> Iterator[str]:
        """Each line with its line end. One over the limit is cut off just past it."""
        pieces = self.pieces()
        for line in pieces:
            piece = line
            while piece and piece[-1] not in LINE_ENDS and len(line) <= self.limit:
                line += (piece := next(pieces, ""))
            yield _BAD_BYTE.sub("?", line) if self.mends_bad_bytes else line
            while piece and piece[-1] not in LINE_ENDS:
                piece = next(pieces, "")

    def bad(self, text: str) -> BadRecord | None:
        """What is wrong with a record's text, if it is too large or has bytes that the encoding lacks."""
        try:
            size = len(text) if text.isascii() else len(text.encode())
        except UnicodeEncodeError as error:  # the stream kept each bad byte as a surrogate
            byte = f"byte 0x{ord(text[error.start]) & 0xFF:02X} at character {error.start + 1}"
            quote = text.rstrip(LINE_ENDS).encode(errors="surrogateescape").decode(errors="backslashreplace")
            return BadRecord(quote, undecodable(self.encoding, byte))
        if size > self.limit:
            remedy = f"Shorten it, or put each {self.noun} on its own line."
            return BadRecord(text[:QUOTED] + "...", f"{self.too_large()}. {remedy}")
        return None

    def records(self) -> Iterator[Record]:
        """A record for each line that isn't blank. Joined files may have a byte-order mark at each joint."""
        for number, line in enumerate(self.lines(), 1):
            if not (line := line.removeprefix(BOM)).isspace() and line:
                yield number, self.bad(line) or line

    def too_large(self) -> str:
        return f"the {self.noun} is over the limit of {self.limit >> 20} MB"

    def error(self, line: int, reason: object) -> GtsenseError:
        return GtsenseError(f"{self.name}, line {line}: {reason}")

    def position(self) -> int:
        return self.binary.tell() if self.binary.seekable() else 0


def is_stream(name: str) -> bool:
    """Whether this is a pipe or a device, which can be neither read twice nor replaced."""
    # /dev/stdout may lead to a plain file, but one that the shell holds open.
    if name == PIPE or re.match(r"/dev/(std|fd/)|/proc/\w+/fd/", os.path.abspath(name)):
        return True
    return os.path.exists(name) and not (os.path.isfile(name) or os.path.isdir(name))


def suffix_of(name: str) -> str:
    """In lower case, and without a further `.gz`."""
    return Path(name.lower().removesuffix(".gz")).suffix


def unzipped(binary: Any) -> Any:
    return gzip.GzipFile(fileobj=binary) if binary.peek(2).startswith(b"\x1f\x8b") else binary


@contextmanager
def naming_damage(name: object) -> Iterator[None]:
    """Say which file is damaged, where gzip raises one of three errors without a name."""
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
def open_input(path: Path | str, encoding: str, name: str | None = None) -> Iterator[InputFile]:
    """Open a file, or `-` for standard input. Messages call it `name`, if it is only a passing copy."""
    piped = str(path) == PIPE
    with nullcontext(sys.stdin.buffer) if piped else open_bytes(Path(path)) as binary:
        if not hasattr(binary, "peek"):  # a replaced sys.stdin
            binary = io.BufferedReader(binary)  # type: ignore[type-var]
        try:
            # Bad bytes are kept, so that they spoil their own record and no other.
            stream = io.TextIOWrapper(unzipped(binary), encoding, errors="surrogateescape", newline="")
        except LookupError:
            raise UsageError(
                f"--encoding: {encoding!r} is not a text encoding. Try utf-8, cp1252 or utf-16."
            ) from None
        try:
            yield InputFile(name or ("standard input" if piped else str(path)), encoding, stream, binary)
        finally:
            if not binary.closed:
                stream.detach()  # standard input is not ours to close
