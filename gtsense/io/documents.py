"""A documents corpus: relations.jsonl, whose spans point into text/DOC.txt."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import takewhile
from operator import eq
from pathlib import Path
from typing import Any
from unicodedata import normalize

import msgspec

from gtsense.core.relation import Relation, Span
from gtsense.io.conll import PDTB_TYPES
from gtsense.io.json_records import json_records
from gtsense.io.jsonl import JsonPairs, json_object, json_pair
from gtsense.io.naming import field_of
from gtsense.io.pairs import PREDICTED, Added
from gtsense.io.protocol import Record
from gtsense.io.records import Fault, undecodable
from gtsense.io.table import recognises as is_header
from gtsense.io.text import BOM, InputText, open_text
from gtsense.text.document import Document, Extent

RELATIONS, TEXTS = "relations.jsonl", "text"
TABLES = ("relations.csv", "relations.tsv")  # which may stand for it
RELATION_FILES = (RELATIONS, *TABLES)
TEXTS_KEPT = 8
QUOTED = 60
_NO_LETTER = re.compile(r"[\W_]+")
_MISFIT = (
    "Spans count characters from 0, with each CR and without a byte-order mark. "
    "Give the text exactly as it was annotated, or mend the row."
)


def opening() -> bytes:
    """New each time, so that a text which has changed since is read again."""
    return os.urandom(8)


def text_path(texts: Path, doc: str, field: str = "doc", suffix: str = ".txt") -> Path:
    name = Path(doc + suffix)
    if not doc or "\0" in doc or name.is_absolute() or ".." in name.parts:
        without = f", without its {suffix}" if suffix else ""
        raise Fault(f"`{field}` is {doc!r}. Name a file in {texts}{without}.")
    return texts / name


def read_text(path: Path, encoding: str) -> str:
    try:
        return path.read_bytes().decode(encoding).removeprefix(BOM)
    except UnicodeError:
        raise Fault(undecodable(encoding, str(path))) from None
    except OSError as error:
        raise Fault(
            f"its text {path} can't be read: {error.strerror}. Put it there, or mend `doc`."
        ) from None


@lru_cache(maxsize=TEXTS_KEPT)  # not in the codec, which a worker gets anew with each chunk
def document_at(path: Path, encoding: str, opening: bytes) -> Document:
    return Document(read_text(path, encoding))


def extents_of(field: str, spans: Any) -> list[Extent]:
    try:
        return msgspec.convert(spans or [], list[Extent], strict=False)
    except msgspec.ValidationError:
        raise Fault(f"`{field}_spans` is not a list of spans. Write it as [[10, 25], [31, 40]].") from None


def check_extents(name: str, extents: list[Extent], text: str, path: Path, remedy: str) -> None:
    for begin, end in extents:
        if not 0 <= begin < end <= len(text):
            raise Fault(
                f"`{name}` has [{begin}, {end}], which is no stretch of the "
                f"{len(text):,} characters of {path}. {remedy}"
            )


def check_letters(name: str, given: str, found: str, path: Path, remedy: str) -> None:
    """Case, spaces and punctuation may differ, as they do in a tokenised copy or a guarded cell."""
    if (
        given != found
        and len({_NO_LETTER.sub("", normalize("NFC", it).casefold()) for it in (given, found)}) > 1
    ):
        given, found = _where_they_part(given, found)
        raise Fault(f"`{name}` has {given!r} where its spans find {found!r} in {path}. {remedy}")


def _where_they_part(given: str, found: str) -> tuple[str, str]:
    start = max(0, sum(takewhile(bool, map(eq, given, found))) - QUOTED // 2)
    return given[start : start + QUOTED], found[start : start + QUOTED]


def _span(field: str, text: str, spans: Any, document: Document, path: Path) -> Span:
    extents = extents_of(field, spans)
    if text and not extents:
        remedy = (
            "A connective that isn't in the text goes in `inserted`." if field == "connective" else _MISFIT
        )
        raise Fault(f"`{field}` has text but no `{field}_spans`. {remedy}")
    check_extents(f"{field}_spans", extents, document.text, path, _MISFIT)
    span, text = document.span(extents), " ".join(text.split())
    if normalize("NFC", span.text) != normalize("NFC", text):
        given, found = _where_they_part(text, span.text)
        raise Fault(f"`{field}` has {given!r} where `{field}_spans` find {found!r} in {path}. {_MISFIT}")
    return span


def _label(value: Any) -> str:
    """Nothing that stands in a field of the gold may stop a prediction."""
    return value.strip().encode(errors="replace").decode() if type(value) is str else ""


def labelled_pair(line: dict[str, Any], predicted: bool = False) -> Relation:
    """In a corrected output of `parse`, which has no `sense`, the predicted one is the gold."""
    if not predicted and PREDICTED in line and "sense" not in map(field_of, line):
        line = line | {"sense": list(line.values())[Added(line).predicted or 0]}
    return json_pair(line, predicted)


class Labels(JsonPairs):
    """The rows without a look at the texts."""

    def relation(self, text: str, predicted: bool) -> Relation:
        return labelled_pair(json_object(text), predicted)


@dataclass(frozen=True)
class Documents(JsonPairs):
    format = "documents"

    texts: Path
    opening: bytes

    def relation(self, text: str, predicted: bool) -> Relation:
        line = json_object(text)
        row = {field_of(key): value for key, value in line.items()}
        # The spans alone say what the connective is, so none is looked for in Arg2.
        pair = labelled_pair(line if "connective" in row else line | {"connective": ""}, predicted)
        path = text_path(self.texts, pair.doc)
        document = document_at(path, self.encoding, self.opening)
        arg1, arg2, connective = (
            _span(field, getattr(pair, field).text, row.get(f"{field}spans"), document, path)
            for field in ("arg1", "arg2", "connective")
        )
        kind = _label(row.get("type"))
        kind = PDTB_TYPES.get(kind.casefold(), kind)
        inserted = _label(row.get("inserted"))
        return msgspec.structs.replace(
            pair, arg1=arg1, arg2=arg2, connective=connective, type=kind, inserted=inserted
        )


def texts_of(relations: Path) -> Path | None:
    """The folder of texts, if this is a corpus's file of relations."""
    texts, name = relations.parent / TEXTS, relations.name.removesuffix(".gz")
    return (
        texts
        if texts.is_dir() and (name == RELATIONS or (name in TABLES and _has_spans(relations)))
        else None
    )


def _has_spans(table: Path) -> bool:
    """Without them it holds text pairs."""
    if not table.is_file():
        return False
    with open_text(table, "utf-8") as text:
        return any("arg1spans" in field_of(line) and is_header(line) for line in text.ahead())


def is_table(relations: Path) -> bool:
    return relations.name.removesuffix(".gz") in TABLES and bool(texts_of(relations))


def text_files(relations: Path) -> list[Path]:
    texts = relations.parent / TEXTS
    return sorted(file for file in texts.rglob("*.txt") if file.is_file())


def recognises(line: str) -> bool:
    return '"arg1spans"' in field_of(line)


def read(text: InputText) -> tuple[Documents, Iterator[Record]]:
    texts = Path(text.name).absolute().parent / TEXTS
    return Documents(text.name, text.encoding, texts, opening()), json_records(text)
