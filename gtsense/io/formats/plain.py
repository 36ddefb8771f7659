"""Plain text and Markdown, as one document a file, and what the other formats of documents share with them."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from gtsense.core.errors import GtsenseError
from gtsense.io.columns import Fault
from gtsense.io.files import InputFile
from gtsense.io.records import undecodable

_BINARY = "this is no plain text, but {}. Save it as text (.txt) in UTF-8, or name its format with --format."
_SIGNATURES = {"%PDF-": "a PDF", "PK\x03\x04": "a Word file or another archive"}
_SPACES = re.compile(r"[^\S\n]++")
# A byte-order mark that is not this encoding's, or a zero beside each letter.
_WIDE = re.compile(r"[\udcfe\udcffþÿ]{2}|\0{0,3}(?:[\t\n\r -~]\0{1,3}){4}")
_CONTROL = re.compile(r"[\x01-\x06\x0e-\x19]")
_START = re.compile(r"\A\.START(?=[ \t]*[\r\n])")
RAISED = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")  # so that 10⁵ is not read as 105


class Content(NamedTuple):
    """A document as its format's reader gives it."""

    text: str
    markdown: bool = False
    name: str = ""  # where a file may hold several
    sentence_lines: bool = False  # each line is a sentence, and no other is looked for


def paragraphs(texts: Iterable[str]) -> str:
    """Join them with blank lines, each with single spaces.

    One in lower case gets two blank lines, or it could pass for the next line of double-spaced text.
    """
    lines = (_SPACES.sub(" ", text).replace(" \n", "\n").replace("\n ", "\n").strip() for text in texts)
    return "\n".join("\n" * text[0].islower() + f"{text}\n" for text in lines if text).lstrip("\n")


def check_plain(text: str, encoding: str) -> None:
    """Raise Fault for what isn't text at all, or is text in two bytes a letter."""
    for signature, kind in _SIGNATURES.items():
        if text.startswith(signature):
            raise Fault(_BINARY.format(kind))
    if "\0" in text:
        raise Fault(undecodable(encoding) if _WIDE.match(text) else _BINARY.format("binary data"))


def whole_text(file: InputFile) -> str:
    """Raises for what is too large, no text, or not in the file's encoding."""
    text = file.whole()
    if len(text) > file.limit:
        raise Fault(f"{file.too_large()}. Split it into several files.")
    check_plain(text, file.encoding)
    if not text.isascii() and (bad := re.search("[\ud800-\udfff]", text)):  # the stream kept each bad byte so
        if _CONTROL.search(text) and not _WIDE.match(text):
            raise GtsenseError(f"{file.name}: {_BINARY.format('binary data')}")
        byte = f"byte 0x{ord(bad[0]) & 0xFF:02X}"
        raise file.error(text.count("\n", 0, bad.start()) + 1, undecodable(file.encoding, byte))
    return text


def read(file: InputFile, markdown: bool = False) -> Iterator[Content]:
    text = whole_text(file)
    blanked = _START.sub(" " * len(".START"), text)  # PDTB's texts open so. Spaces keep the offsets.
    yield Content(blanked, markdown)
