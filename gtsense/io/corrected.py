"""A documents corpus whose rows are a table: what `parse` wrote, as a spreadsheet has saved it.

The spans say what is meant, since a spreadsheet may spoil the text of a cell.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import KW_ONLY, dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any
from unicodedata import normalize

import msgspec

from gtsense.core.relation import Relation
from gtsense.io import table
from gtsense.io.conll import PDTB_TYPES
from gtsense.io.documents import (
    TEXTS,
    check_extents,
    check_letters,
    document_at,
    extents_of,
    opening,
    text_path,
)
from gtsense.io.naming import ARGUMENTS, UNNAMED, Named, field_of
from gtsense.io.protocol import Record
from gtsense.io.records import Fault, check_words
from gtsense.io.rows import unguarded
from gtsense.io.text import InputText
from gtsense.text.document import Extent

SPANS = ("arg1", "connective", "arg2")
_MISFIT = "Keep the texts as they were parsed, and change a cell's words only together with its spans."
_SPREADSHEET_ERROR = re.compile(r"#[A-Z/0]+[!?]|Err:\d+")
_BAD_BYTE = re.compile("[\udc80-\udcff]")


def readable(record: Record) -> Record:
    """The spans outlive a spreadsheet's own encoding."""
    return (record[0], _BAD_BYTE.sub("?", record[1])) if type(record[1]) is str else record


def spans_of(field: str, fields: dict[str, Any], text: str, path: Path, remedy: str) -> tuple[Extent, ...]:
    """Checked against the field's words, as far as they have survived."""
    spans, given = fields.get(f"{field}spans"), fields.get(field)
    if type(spans) is str:
        with suppress(msgspec.DecodeError):
            spans = msgspec.json.decode(spans.strip() or "[]")
    extents = extents_of(field, spans)
    check_extents(f"{field}_spans", extents, text, path, remedy)
    if type(given) is str and given and not _SPREADSHEET_ERROR.fullmatch(given):
        found = " ".join(text[begin:end] for begin, end in extents)
        if not _is_spoilt(given, found):
            check_letters(field, given, found, path, remedy)
    return tuple(extents)


def _is_spoilt(given: str, found: str) -> bool:
    """`?` stands for what an encoding lacks, and Excel opens UTF-8 without a mark in the system's encoding."""
    misread = found.encode().decode("cp1252", "ignore")
    return ("?" in given or _beyond_ascii(given) == _beyond_ascii(misread)) and _ascii(given) == _ascii(found)


def _ascii(text: str) -> bytes:
    return re.sub(rb"\W", b"", text.encode("ascii", "ignore"))


def _beyond_ascii(text: str) -> str:
    return re.sub(r"[\0-\xa0]", "", text)


@lru_cache(maxsize=1024)
def _document(name: str, texts: Path, opening: bytes) -> str:
    """Parsing the corpus's own folder puts text/ before a name, and a spreadsheet takes 007 for 7."""
    spellings = name, unguarded(name), name.strip(), name.removeprefix(f"{TEXTS}/")
    for doc in (*spellings, normalize("NFC", name), normalize("NFD", name)):
        if text_path(texts, doc).is_file():
            return doc
    if name.isascii() and name.isdigit():
        padded = [it.stem for it in texts.glob(f"0*{name}.txt") if it.stem.lstrip("0") == name.lstrip("0")]
        if len(padded) == 1:
            return padded[0]
    raise Fault(
        f"`doc` is {name!r}, and there is no {text_path(texts, name)}. Put the text there. If a spreadsheet has "
        "changed the name, import that column as text and save as CSV in UTF-8."
    )


@dataclass(frozen=True)
class Corrected(table.Table):
    _: KW_ONLY
    texts: Path
    opening: bytes

    @property
    def format(self) -> str:
        return "documents"

    def text(self, record: Record) -> str:
        return super().text(readable(record))

    def encode(self, record: Record, *labelled: Any) -> bytes:  # type: ignore[override]
        return super().encode(readable(record), *labelled)

    def relation(self, text: str, predicted: bool) -> Relation:
        pair, cells = super().relation(text, predicted), list(map(self.dialect.value, self._cells(text)))
        fields = dict(zip(map(field_of, self.headings), cells, strict=True))
        doc = _document(fields.get("doc", ""), self.texts, self.opening)
        path = text_path(self.texts, doc)
        document, spans = document_at(path, self.encoding, self.opening), {}
        for field in SPANS:
            span = spans[field] = document.span(spans_of(field, fields, document.text, path, _MISFIT))
            check_words(field, span.text)
            if field in ARGUMENTS and not (span.extents and fields[field].strip()):
                raise Fault(f"`{field}` is empty. Give its words and `{field}_spans`, or delete the row.")
        if spans["connective"].extents and not fields.get("connective", "").strip():
            raise Fault("`connective` is empty, but `connective_spans` is not. Empty both, or neither.")
        senses, kind = pair.senses, fields.get("type", "").strip()
        if not predicted and "sense" not in self.columns.places and self.columns.predicted is not None:
            senses = tuple(filter(None, table.senses_in(unguarded(cells[self.columns.predicted].strip()))))
        kind, inserted = PDTB_TYPES.get(kind.casefold(), kind), fields.get("inserted", "").strip()
        return Relation(
            spans["arg1"], spans["arg2"], spans["connective"], doc, pair.id, kind, senses, inserted
        )


def read(text: InputText, encoding: str, named: Named = UNNAMED) -> tuple[Corrected, Iterator[Record]]:
    """`encoding` is that of the texts. Only the column of senses may have another name than `parse` gave it."""
    text.named = named._replace(columns=tuple(it for it in named.columns if it[0] == "sense"))
    rows, records = table.read(text)
    texts = Path(text.name).absolute().parent / TEXTS
    return Corrected(
        text.name, encoding, rows.dialect, rows.names, rows.columns, texts=texts, opening=opening()
    ), records
