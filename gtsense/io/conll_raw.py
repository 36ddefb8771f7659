"""A CoNLL folder's relations, placed in the texts of its raw/."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import msgspec

from gtsense.core.relation import Relation
from gtsense.io.conll import Conll
from gtsense.io.documents import TEXTS_KEPT, check_extents, check_letters, document_at, text_path
from gtsense.io.jsonl import json_object
from gtsense.io.records import Fault
from gtsense.io.text import BOM
from gtsense.text.document import Document, DocumentSpan, Extent

RAW = "raw"
_MISFIT = f"Give the text in {RAW}/ exactly as it was annotated, and its encoding with --encoding."


@lru_cache(maxsize=TEXTS_KEPT)
def _mark(path: Path, encoding: str, opening: bytes) -> int:
    """The length of the byte-order mark, which CoNLL's offsets count and a document's text lacks."""
    with path.open(encoding=encoding) as file:
        return int(file.read(1) == BOM)


def _extents(field: str, given: dict[str, Any]) -> list[Extent]:
    try:
        spans = given.get("CharacterSpanList") or [token[:2] for token in given["TokenList"]]
        return msgspec.convert(spans, list[Extent], strict=False)
    except (TypeError, msgspec.ValidationError):
        raise Fault(
            f"{field} has no place in the text. Give it a CharacterSpanList such as [[10, 25], [31, 40]]."
        ) from None


def _span(field: str, given: dict[str, Any], document: Document, path: Path, mark: int) -> DocumentSpan:
    # A span may begin with the mark, or be nothing else.
    extents = [(max(begin - mark, 0), end - mark) for begin, end in _extents(field, given) if end != mark]
    check_extents(f"{field}.CharacterSpanList", extents, document.text, path, _MISFIT)
    span = document.span(extents)
    check_letters(f"{field}.RawText", given["RawText"], span.text, path, _MISFIT)
    return span


@dataclass(frozen=True)
class RawConll(Conll):
    texts: Path
    opening: bytes

    def relation(self, text: str, predicted: bool) -> Relation:
        relation, line = super().relation(text, predicted), json_object(text)
        path = text_path(self.texts, relation.doc, "DocID", "")
        place = document_at(path, self.encoding, self.opening), path, _mark(path, self.encoding, self.opening)
        # A connective without tokens is the annotator's, whatever characters it is given.
        connective = _span("Connective", line["Connective"], *place) if relation.explicit else DocumentSpan()
        arg1, arg2 = (_span(field, line[field], *place) for field in ("Arg1", "Arg2"))
        return msgspec.structs.replace(relation, arg1=arg1, arg2=arg2, connective=connective)
