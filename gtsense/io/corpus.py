"""A documents corpus: rows of any table whose spans point into text/DOC.txt."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any
from unicodedata import normalize

from msgspec.structs import replace

from gtsense.core.relation import Extent, Relation, pdtb_type
from gtsense.core.senses import OWN
from gtsense.io.columns import ARGUMENTS, Fault, field_of, latest_predictions
from gtsense.io.corrections import full_sense
from gtsense.io.files import BOM
from gtsense.io.folders import TEXTS
from gtsense.io.pairs import check_length, label_of, senses_of
from gtsense.io.records import BadRecord, Reader, undecodable
from gtsense.io.spans import SPAN_FIELDS, corrected_extents, extents_of, misfit
from gtsense.io.text_files import MARKDOWN, substitute_name
from gtsense.io.writing import Layout, Writer, unguarded
from gtsense.text.document import Document, DocumentSpan

TEXTS_KEPT = 8
_ANNOTATED = (
    "Spans count characters from 0, with each CR and without a byte-order mark. "
    "Give the text exactly as it was annotated, or mend the row."
)
_CORRECTED = "Keep the texts as they were parsed, and copy a cell's words from there."


def read_text(path: Path, encoding: str) -> str:
    try:
        return path.read_bytes().decode(encoding).removeprefix(BOM)
    except UnicodeError:
        raise Fault(undecodable(encoding, str(path))) from None
    except OSError as error:
        raise Fault(
            f"its text {path} can't be read: {error.strerror}. Put it there, or mend `doc`."
        ) from None


@dataclass(frozen=True)
class TextFolder:
    """A corpus's texts. Each process keeps the last few that it has split into sentences."""

    folder: Path
    encoding: str
    language: str | None  # None has each text's detected
    suffix: str = ".txt"
    opening: bytes = b""  # differs each time that the corpus is opened, as a text may have changed since

    @classmethod
    def open(cls, folder: Path, encoding: str, language: str | None, suffix: str = ".txt") -> "TextFolder":
        return cls(folder, encoding, language, suffix, os.urandom(8))

    def path(self, doc: str) -> Path:
        name = Path(doc + self.suffix)
        if not doc or "\0" in doc or name.anchor or ".." in name.parts:
            without = f", without its {self.suffix}" if self.suffix else ""
            raise Fault(f"the document's name is {doc!r}. Name a file in {self.folder}{without}.")
        plain, markdown = self.folder / name, self.folder / f"{doc}{MARKDOWN}"
        return markdown if self.suffix and not os.path.exists(plain) and os.path.exists(markdown) else plain

    @lru_cache(maxsize=1024)  # noqa: B019
    def find(self, name: str) -> str:
        """The document that a row means. Parsing the corpus's own folder puts text/ before a name, and a
        spreadsheet takes 007 for 7."""
        spellings = name, unguarded(name), name.strip(), name.removeprefix(f"{TEXTS}/")
        for doc in map(substitute_name, spellings[:2]):  # as `parse --texts` may have named its file
            if self.path(doc).is_file():
                return doc
        for doc in (*spellings, normalize("NFC", name), normalize("NFD", name)):
            if os.path.isfile(self.path(doc)):
                return doc
        if name.isascii() and name.isdigit():
            padded = [
                it.stem for it in self.folder.glob(f"0*{name}.txt") if it.stem.lstrip("0") == name.lstrip("0")
            ]
            if len(padded) == 1:
                return padded[0]
        other = next(self.folder.glob(f"*{self.suffix}"), None)
        like = f" Others have names like {other.name.removesuffix(self.suffix)!r}." if other else ""
        raise Fault(
            f"the document is {name!r}, and there is no {self.path(name)}.{like} "
            "Put the text there, or mend the name. "
            "If a spreadsheet has changed it, import that column as text and save as CSV in UTF-8."
        )

    @lru_cache(maxsize=TEXTS_KEPT)  # noqa: B019
    def text(self, doc: str) -> str:
        return read_text(self.path(doc), self.encoding)

    @lru_cache(maxsize=TEXTS_KEPT)  # noqa: B019
    def document(self, doc: str) -> Document:
        return Document(
            self.text(doc), self.language, bool(self.suffix) and self.path(doc).suffix == MARKDOWN
        )


@dataclass(frozen=True)
class CorpusReader(Reader):
    """Reads rows as their table's reader does, and places each relation in its text, if `texts` is given."""

    table: Reader
    texts: TextFolder | None
    senses: str | None  # the scheme that a corrected table's senses are checked against; `own` takes any

    format, gives_connectives = "documents", True

    def row(self, content: Any) -> Mapping[str, Any]:
        return self.table.row(content)

    def size(self, content: Any) -> int:
        return self.table.size(content)

    def as_text(self, content: Any) -> str:
        return self.table.as_text(content)

    def writer(self, layout: Layout) -> Writer:
        return self.table.writer(layout)

    @property
    def is_corrected(self) -> bool:
        """A table with a header is one that people edit, in a spreadsheet or in the reading page."""
        return self.table.columns is not None

    def pair(self, row: Mapping[str, Any], predicted: bool = False) -> Relation:
        pair, fields = self.table.pair(row, predicted).as_given(), _fields(row)
        if not predicted:
            pair = replace(pair, senses=self._senses(pair, row))
        kind = pdtb_type(label := label_of(fields.get("type"))) or label
        if self.is_corrected and pair.senses:
            kind = _corrected_type(kind, pair, bool(label_of(fields.get("arg1spans"))))
        pair = replace(pair, type=kind, inserted=label_of(fields.get("inserted")))
        if not self.texts:
            return pair
        doc = self.texts.find(pair.doc)
        document, path = self.texts.document(doc), self.texts.path(doc)
        spans = (
            _corrected_spans(pair, fields, document, path)
            if self.is_corrected
            else {
                it: _annotated_span(it, getattr(pair, it).text, fields, document, path) for it in SPAN_FIELDS
            }
        )
        for field, span in spans.items():
            check_length(field, span.text)
        return replace(pair, doc=doc, language=document.language, **spans)

    def _senses(self, pair: Relation, row: Mapping[str, Any]) -> tuple[str, ...]:
        """Where a row of `parse` has been given no sense, its prediction stands."""
        senses = pair.senses
        if not senses and (self.is_corrected or "sense" not in self.names.find(tuple(row))):
            senses = senses_of(unguarded(label_of(latest_predictions(row).get("predicted_sense"))))
        elif not self.is_corrected:
            return senses
        if self.senses == OWN:
            return tuple(map(unguarded, senses))
        return tuple(dict.fromkeys(full_sense(it, self.senses) for it in senses))


def _corrected_type(kind: str, pair: Relation, has_spans: bool) -> str:
    """People change a row's connective, or type a relation into a placeholder, and leave its `type` as it was."""
    sense = pdtb_type(pair.senses[0])
    if kind == "NoRel" and (has_spans or sense == "NoRel"):
        return kind
    if pair.connective.text:
        return "Explicit" if kind in ("Implicit", "EntRel", "Hypophora", "NoRel") else kind
    return (sense or "Implicit") if kind in ("Explicit", "NoRel") else kind


def is_placeholder(reader: Reader, content: Any) -> bool:
    """Whether a row has NoRel and no words, which says that its document has no relations."""
    try:
        fields = {} if type(content) is BadRecord else _fields(reader.row(content))
    except Fault:  # whoever decodes the row will name it
        return False
    is_empty = not any(label_of(fields.get(it + end)) for it in SPAN_FIELDS for end in ("", "spans"))
    labels = (label_of(fields.get(it)) for it in ("type", "sense", "predictedsense"))
    return is_empty and "NoRel" in map(pdtb_type, labels)


def _fields(row: Mapping[str, Any]) -> dict[str, Any]:
    return {field_of(name): it for name, it in row.items()}


def _annotated_span(
    field: str, words: str, fields: dict[str, Any], document: Document, path: Path
) -> DocumentSpan:
    if words and not fields.get(f"{field}spans"):
        remedy = (
            "A connective that isn't in the text goes in `inserted`." if field == "connective" else _ANNOTATED
        )
        raise Fault(f"`{field}` has text but no `{field}_spans`. {remedy}")
    span = document.span(extents_of(field, fields, document.text, path, _ANNOTATED), words)
    if normalize("NFC", span.text) != normalize("NFC", words := " ".join(words.split())):
        raise misfit(field, words, span.text, path, _ANNOTATED)
    return span


def _corrected_spans(
    pair: Relation, fields: dict[str, Any], document: Document, path: Path
) -> dict[str, DocumentSpan]:
    """Spans that fit a cell's words say what is meant, since a spreadsheet may spoil the words."""
    extents: dict[str, list[Extent]] = {}
    for field in (*ARGUMENTS, "connective"):
        beside = extents["arg2"] if field == "connective" else []
        extents[field] = corrected_extents(field, fields, document.text, path, _CORRECTED, beside)
        words = getattr(pair, field).text
        if field in ARGUMENTS and not (extents[field] and words):
            raise Fault(f"`{field}` is empty. Give its words, or delete the row.")
        if extents[field] and not words:
            raise Fault("`connective` is empty, but `connective_spans` is not. Empty both, or neither.")
    return {field: document.span(it, getattr(pair, field).text) for field, it in extents.items()}


def corpus_reader(
    table: Reader, folder: Path | None, encoding: str, language: str | None, senses: str | None = OWN
) -> CorpusReader:
    texts = TextFolder.open(folder, encoding, language) if folder else None
    return CorpusReader(
        table.name, encoding, table.names, table, texts, senses, columns=table.columns, types=table.types
    )
