"""The rows that `gtsense parse` wrote, in any format, read back to be scored."""

from collections import defaultdict
from typing import Any

from msgspec import Struct

from gtsense.core.found import Extents
from gtsense.core.relation import PDTB_TYPES, pdtb_type
from gtsense.io.columns import Fault, field_of, latest_predictions
from gtsense.io.corpus import TextFolder
from gtsense.io.formats.jsonl import json_row
from gtsense.io.pairs import confidence_of, label_of
from gtsense.io.records import Reader, Source
from gtsense.io.spans import SPAN_FIELDS, extents_of
from gtsense.io.writing import unguarded

_MISFIT = "Parse the corpus's own texts, and give both commands the same --encoding."


class ParsedRow(Struct, frozen=True, gc=False):
    """A found relation without its text."""

    type: str
    sense: str
    confidence: float | None
    arg1_spans: Extents
    connective_spans: Extents
    arg2_spans: Extents


def read_parsed(source: Source, texts: TextFolder) -> dict[str, list[ParsedRow]]:
    """The rows of each document, in any order, each checked against the document's text."""
    rows = defaultdict(list)
    for record in source.records:
        doc, row = source.reader.decode(record, _parsed_row, source.reader, texts)
        rows[doc].append(row)
    return dict(rows)


def _parsed_row(content: Any, reader: Reader, texts: TextFolder) -> tuple[str, ParsedRow]:
    """The sense and confidence are the latest, if `predict` has labelled the rows anew."""
    row = (
        reader.row(content) if reader.is_table else json_row(content)
    )  # rows without text aren't told from CoNLL
    fields = {field_of(name): it for name, it in (*row.items(), *latest_predictions(row).items())}
    for name in ("doc", "predicted_sense", "arg1_spans", "arg2_spans"):
        if fields.get(field_of(name)) in (None, "", [], "[]"):
            raise Fault(f"`{name}` is missing or empty. Give the rows as `gtsense parse` wrote them.")
    doc, sense = texts.find(str(fields["doc"])), fields["predictedsense"]
    if not isinstance(sense, str):
        raise Fault("`predicted_sense` is not a string. Give one sense, as `gtsense parse` does.")
    text, path = texts.text(doc), texts.path(doc)
    arg1, connective, arg2 = (tuple(extents_of(field, fields, text, path, _MISFIT)) for field in SPAN_FIELDS)
    given = label_of(fields.get("type")) or ("Explicit" if connective else "Implicit")
    if not (kind := pdtb_type(given)):
        raise Fault(f"`type` is {given!r}. Choose from {', '.join(PDTB_TYPES)}.")
    confidence = confidence_of(fields.get("confidence"))
    return doc, ParsedRow(kind, unguarded(sense.strip()), confidence, arg1, connective, arg2)
