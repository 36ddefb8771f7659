"""The rows that `gtsense parse` wrote, in any format, read back to be scored."""

from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from typing import Any

from msgspec import Struct

from gtsense.core.found import Extents
from gtsense.io.annotated import Texts
from gtsense.io.conll import PDTB_TYPES
from gtsense.io.corrected import SPANS, readable, spans_of
from gtsense.io.documents import TEXTS_KEPT
from gtsense.io.jsonl import json_object
from gtsense.io.naming import field_of
from gtsense.io.pairs import Columns
from gtsense.io.parquet import Parquet
from gtsense.io.protocol import Record, Source
from gtsense.io.records import TOO_DEEP, Fault, Origin
from gtsense.io.rows import unguarded
from gtsense.io.table import Table

_MISFIT = "Parse the corpus's own texts, and give both commands the same --encoding."
_columns = lru_cache(maxsize=64)(Columns)


class ParsedRow(Struct, frozen=True, gc=False):
    """A found relation without its text."""

    type: str
    sense: str
    confidence: float | None
    arg1_spans: Extents
    connective_spans: Extents
    arg2_spans: Extents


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
    if isinstance(codec, Table | Parquet):
        return _by_field(dict(codec.values(readable(record))))
    return _by_field(json_object(codec.text(record)))


def _by_field(row: dict[str, Any]) -> dict[str, Any]:
    """The sense and confidence are the latest, if `predict` has labelled the rows anew."""
    columns, values = _columns(tuple(row)), list(row.values())
    latest = {"predictedsense": columns.predicted, "confidence": columns.confidence}
    fields = {field_of(name): value for name, value in row.items()}
    return fields | {field: values[place] for field, place in latest.items() if place is not None}


def _row(fields: dict[str, Any], texts: Texts, text_of: Callable[[str], str]) -> tuple[str, ParsedRow]:
    for name in ("doc", "predicted_sense", "arg1_spans", "arg2_spans"):
        if fields.get(field_of(name)) in (None, "", [], "[]"):
            raise Fault(f"`{name}` is missing or empty. Give the rows as `gtsense parse` wrote them.")
    doc, sense = _document(str(fields["doc"]), texts), fields["predictedsense"]
    if type(sense) is not str:
        raise Fault("`predicted_sense` is not a string. Give one sense, as `gtsense parse` does.")
    arg1, connective, arg2 = (
        spans_of(field, fields, text_of(doc), texts.files[doc], _MISFIT) for field in SPANS
    )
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


def _confidence(value: object) -> float | None:
    with suppress(ValueError):
        if 0 <= (chance := float(str(value).replace(",", "."))) <= 1:  # as a spreadsheet may save it
            return chance
    return None
