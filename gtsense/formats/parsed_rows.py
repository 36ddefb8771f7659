"""The rows that `gtsense parse` wrote, as JSON Lines or a table, read back to be scored."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
from msgspec import Struct

from gtsense.document import Extent
from gtsense.formats import open_source
from gtsense.formats.annotated import Texts
from gtsense.formats.conll import PDTB_TYPES
from gtsense.formats.documents import TEXTS_KEPT, check_extents, check_letters, extents_of
from gtsense.formats.jsonl import JsonPairs, json_object
from gtsense.formats.pairs import Columns, field_of
from gtsense.formats.protocol import Record, Source
from gtsense.formats.records import TOO_DEEP, Fault, Origin
from gtsense.formats.rows import unguarded
from gtsense.formats.table import Table
from gtsense.found import Extents

SPANS = ("arg1", "connective", "arg2")
_MISFIT = "Parse the corpus's own texts, and give both commands the same --encoding."
_SPREADSHEET_ERROR = re.compile(r"#[A-Z/0]+[!?]|Err:\d+")
_BAD_BYTE = re.compile("[\udc80-\udcff]")


class ParsedRow(Struct, frozen=True, gc=False):
    """A found relation without its text."""

    type: str
    sense: str
    confidence: float | None
    arg1_spans: Extents
    connective_spans: Extents
    arg2_spans: Extents


class Output(NamedTuple):
    """An open file of some system's answers."""

    source: Source
    names: list[str] | None  # of its columns, or of its first row's fields; None if it holds nothing

    @property
    def in_parse_order(self) -> bool:
        """`parse` writes the sense before the spans, and `predict` adds it after all that it was given."""
        fields, sense = list(map(field_of, self.names or [])), _sense_place(self.names or [])
        return sense is not None and "arg1spans" in fields[sense:]

    @property
    def parsed(self) -> bool:
        """In any other order, rows with a gold `sense`, or without a `type`, are those of `predict`."""
        fields = set(map(field_of, self.names or []))
        return self.in_parse_order or (fields >= {"arg1spans", "type"} and "sense" not in fields)


def _sense_place(names: list[str]) -> int | None:
    with suppress(Fault):
        return Columns(names).predicted
    return None


@contextmanager
def open_output(path: Path) -> Iterator[Output]:
    """Looks at the first row and leaves it unread, since a pipe can't be opened twice."""
    empty = path.is_file() and not path.stat().st_size
    with open_source(path, format="jsonl" if empty else None) as source:  # UTF-8, whatever the command read
        codec, records = source.codec, source.records()
        first = list(islice(records, 1))
        names: list[str] | None = [] if first else None
        if isinstance(codec, Table):
            names = list(map(codec.dialect.value, codec.names))
        elif first and isinstance(codec, JsonPairs):
            with suppress(Fault, RecursionError):  # whichever reader follows will name the fault
                names = list(json_object(codec.text(first[0])))
        yield Output(source._replace(records=lambda: chain(first, records)), names)


def read_parsed(source: Source, texts: Texts) -> dict[str, list[ParsedRow]]:
    """The rows of each document, in any order, each checked against the document's text."""
    codec = source.codec
    assert isinstance(codec, Origin)
    text_of = lru_cache(TEXTS_KEPT)(texts.read)
    rows = defaultdict(list)
    for record in source.records():
        try:
            doc, row = _row(_fields(codec, record), texts, text_of)
        except (Fault, RecursionError) as fault:
            raise codec.error(record[0], fault if isinstance(fault, Fault) else TOO_DEEP) from None
        rows[doc].append(row)
    return dict(rows)


def _fields(codec: Origin, record: Record) -> dict[str, Any]:
    if not isinstance(codec, Table):
        return _by_field(json_object(codec.text(record)))
    if type(record[1]) is str:  # the spans outlive a spreadsheet's own encoding
        record = record[0], _BAD_BYTE.sub("?", record[1])
    codec.decode_prediction(record)  # refuses a row with too many cells, or one that is cut short
    value = codec.dialect.value
    cells = codec.dialect.cells(record[1], len(codec.names))
    return _by_field(dict(zip(map(value, codec.names), map(value, cells), strict=False)))


def _by_field(row: dict[str, Any]) -> dict[str, Any]:
    return {field_of(name): value for name, value in reversed(row.items())}  # copied columns come last


def _row(fields: dict[str, Any], texts: Texts, text_of: Callable[[str], str]) -> tuple[str, ParsedRow]:
    for name in ("doc", "predicted_sense", "arg1_spans", "arg2_spans"):
        if fields.get(field_of(name)) in (None, "", [], "[]"):
            raise Fault(f"`{name}` is missing or empty. Give the rows as `gtsense parse` wrote them.")
    doc, sense = _document(str(fields["doc"]), texts), fields["predictedsense"]
    if type(sense) is not str:
        raise Fault("`predicted_sense` is not a string. Give one sense, as `gtsense parse` does.")
    arg1, connective, arg2 = (_spans(field, fields, text_of(doc), texts.files[doc]) for field in SPANS)
    kind = str(fields.get("type") or "").strip() or ("Explicit" if connective else "Implicit")
    if kind.casefold() not in PDTB_TYPES:
        raise Fault(f"`type` is {kind!r}. Choose from {', '.join(dict.fromkeys(PDTB_TYPES.values()))}.")
    confidence = _confidence(fields.get("confidence"))
    return doc, ParsedRow(
        PDTB_TYPES[kind.casefold()], unguarded(sense.strip()), confidence, arg1, connective, arg2
    )


def _document(name: str, texts: Texts) -> str:
    for doc in (name, unguarded(name), name.strip()):
        if doc in texts.files:
            return doc
    known = f", whose documents have names like {next(iter(texts.files))!r}" if texts.files else ""
    raise Fault(
        f"the document {name!r} is not in {texts.folder}{known}. Score against the corpus that was parsed, "
        "or remove that document's rows."
    )


def _spans(field: str, fields: dict[str, Any], text: str, path: Path) -> tuple[Extent, ...]:
    spans, given = fields.get(f"{field}spans"), fields.get(field)
    if type(spans) is str:
        with suppress(msgspec.DecodeError):
            spans = msgspec.json.decode(spans.strip() or "[]")
    extents = extents_of(field, spans)
    check_extents(f"{field}_spans", extents, text, path, _MISFIT)
    if type(given) is str and given and not _SPREADSHEET_ERROR.fullmatch(given):
        found = " ".join(text[begin:end] for begin, end in extents)
        if "?" not in given or _ascii(given) != _ascii(found):  # `?` stands for what an encoding lacks
            check_letters(field, given, found, path, _MISFIT)
    return tuple(extents)


def _ascii(text: str) -> bytes:
    return re.sub(rb"\W", b"", text.encode("ascii", "ignore"))


def _confidence(value: object) -> float | None:
    with suppress(ValueError):
        if 0 <= (chance := float(str(value).replace(",", "."))) <= 1:  # as a spreadsheet may save it
            return chance
    return None
