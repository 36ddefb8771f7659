"""Keep a command from replacing a user's file, or output that was edited after it was written.

The cache holds the digest of each output. Where it has none, the file's content must show it to be output.
"""

import gzip
import os
import re
import zlib
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import msgspec

from gtsense.core.cache import cache_root, fast_digest
from gtsense.core.errors import UsageError
from gtsense.core.storage import digest_of

RECORD_FORMAT = 1
LOOKED_AT = 2**20  # bytes at each end of a file


class Kind(NamedTuple):
    """A kind of output."""

    name: str
    mark: bytes  # a regular expression that such a file matches, and a user's own hardly does


def _has_column(name: bytes) -> bytes:
    """Matches a file whose first line has that header cell or JSON key, and a Parquet file with that column."""
    return rb'\A(?:[^\n]*[,;|\t"])?%b(?:_\d+)?[,;|\t"]|\APAR1(?s:.*)%b' % (name, name)


_CONLL_OUTPUT = rb'|\A\{"DocID":.*"Arg1":\{"TokenList":[\[\]\d,]*\}'
RELATIONS = Kind("output of predict or parse", _has_column(b"predicted_sense") + _CONLL_OUTPUT)
SUMMARY = Kind("summary", _has_column(b"relations_per_1000_words"))
BESIDE = Kind("file of rejects or probabilities", rb'\A\{"line":')
PAGE = Kind("page of gtsense", rb"(?is)\A<!doctype html>.{0,2000}?<title>[^<]*: gtsense[ \w]*</title>")


class _OutputRecord(msgspec.Struct):
    format: int
    kind: str
    digest: str


def _record_file(path: Path) -> Path:
    return cache_root() / "outputs" / f"{digest_of(os.fsencode(os.path.realpath(path)))}.json"


def _digest(path: Path) -> str:
    if not path.is_dir():
        return fast_digest(path)
    # Loading an exported model leaves Python's bytecode in it, which is no edit.
    files = sorted(it for it in path.rglob("*") if it.is_file() and it.parent.name != "__pycache__")
    return digest_of([(os.fsencode(it.relative_to(path)), fast_digest(it)) for it in files])


def record_output(path: Path, kind: Kind) -> None:
    """Note a file or folder that was just written. A cache that can't be written costs only that."""
    with suppress(OSError):
        (file := _record_file(path)).parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(msgspec.json.encode(_OutputRecord(RECORD_FORMAT, kind.name, _digest(path))))


def _recorded(path: Path) -> _OutputRecord | None:
    with suppress(OSError, msgspec.MsgspecError):
        record = msgspec.json.decode(_record_file(path).read_bytes(), type=_OutputRecord)
        return record if record.format == RECORD_FORMAT else None
    return None


def _has_mark(path: Path, kind: Kind) -> bool:
    with suppress(OSError, EOFError, zlib.error), path.open("rb") as file:
        if file.peek(2).startswith(b"\x1f\x8b"):
            return bool(re.search(kind.mark, gzip.GzipFile(fileobj=file).read(LOOKED_AT)))
        start = file.read(LOOKED_AT)
        file.seek(max(len(start), path.stat().st_size - LOOKED_AT))  # Parquet names its columns at its end
        return bool(re.search(kind.mark, start + file.read()))
    return False


def check_replaceable(path: Path, kind: Kind, force: bool = False) -> None:
    """Raise unless the file or folder is absent, empty, or unedited output of this kind.

    A folder of which nothing is recorded passes: whoever writes one knows best what it may hold.
    """
    if force or not path.exists() or not (any(path.iterdir()) if path.is_dir() else path.stat().st_size):
        return
    if record := _recorded(path):
        reason = f"is no {kind.name}" if record.kind != kind.name else ""
        reason = reason or ("" if record.digest == _digest(path) else "has changed since gtsense wrote it")
    elif path.name.startswith("relations."):
        reason = "may hold a corpus's corrected relations"
    else:
        reason = "" if path.is_dir() or _has_mark(path, kind) else f"exists, and is no {kind.name}"
    if reason:
        raise UsageError(f"{path} {reason}, so it is not replaced. Name another, or give --force.")
