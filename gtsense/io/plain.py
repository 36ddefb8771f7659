"""A document to be parsed, and a file that is one."""

import logging
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from gtsense.core.errors import GtsenseError
from gtsense.io.protocol import Oversized
from gtsense.io.records import Fault, Origin, undecodable
from gtsense.io.text import STDIN, open_text

MAX_DOCUMENT_BYTES = 64 * 2**20
NOT_TEXT = (".xlsx", ".xls", ".ods", ".numbers", ".zip")
BINARY = "this is no plain text, but {}. Save it as text (.txt) in UTF-8."

_SIGNATURES = {"%PDF-": "a PDF", "{\\rtf": "an RTF file", "PK\x03\x04": "a Word file or another archive"}
# A byte-order mark that is not this encoding's, or a zero beside each letter.
_WIDE = re.compile(r"[\udcfe\udcffþÿ]{2}|\0{0,3}(?:[\t\n\r -~]\0{1,3}){4}")
_CONTROL = re.compile(r"[\x01-\x06\x0e-\x19]")
_ROWS = re.compile(r'\{.{0,999}?"text"\s*:|(?:[\w"]+[,;\t])*"?text"?(?:[,;\t][\w"]+)*\r?\n')
_START = re.compile(r"\.START(?=[ \t]*[\r\n])")

log = logging.getLogger(__name__)


class Text(NamedTuple):
    name: str
    text: str
    markdown: bool
    columns: Mapping[str, Any]  # a table's others, which are copied


class Refused(Oversized):
    """Stands in a record for a bad document: what the file of rejects shows of it, and the whole message."""


class TextOrigin(Origin):
    noun, limit = "document", MAX_DOCUMENT_BYTES


def suffix_of(name: str) -> str:
    return Path(name.lower().removesuffix(".gz")).suffix


def check_plain(text: str, encoding: str) -> None:
    """Raises Fault for what isn't text at all, or is text in two bytes a letter."""
    for signature, kind in _SIGNATURES.items():
        if text.startswith(signature):
            raise Fault(BINARY.format(kind))
    if "\0" in text:
        raise Fault(undecodable(encoding) if _WIDE.match(text) else BINARY.format("binary data"))


def check_size(path: Path) -> None:
    if path.is_file() and path.stat().st_size > MAX_DOCUMENT_BYTES:
        raise _too_large(path)


def _too_large(name: object) -> GtsenseError:
    return GtsenseError(
        f"{name}: the document is over the limit of {MAX_DOCUMENT_BYTES >> 20} MB. Split it into several files."
    )


def read_text(path: str, encoding: str) -> str:
    if path != STDIN:
        check_size(Path(path))
    with open_text(path, encoding, MAX_DOCUMENT_BYTES) as opened:
        name, text = opened.name, opened.whole()
    if len(text) > MAX_DOCUMENT_BYTES:
        raise _too_large(name)
    try:
        check_plain(text, encoding)
    except Fault as fault:
        raise GtsenseError(f"{name}: {fault}") from None
    if not text.isascii() and (bad := re.search("[\ud800-\udfff]", text)):  # the reader kept each bad byte so
        if _CONTROL.search(text) and not _WIDE.match(text):
            raise GtsenseError(f"{name}: {BINARY.format('binary data')}")
        line, byte = text.count("\n", 0, bad.start()) + 1, f"byte 0x{ord(bad[0]) & 0xFF:02X}"
        raise Origin(name, encoding).error(line, undecodable(encoding, byte))
    if path == STDIN and _ROWS.match(text):
        log.info(
            "Standard input is read as one document. For a table's rows, add --format jsonl, csv or tsv."
        )
    # PDTB's texts open with this line. Spaces keep the offsets.
    return _START.sub(" " * len(".START"), text, count=1) if _START.match(text) else text
