"""Whole texts with their gold relations: a documents corpus, or a CoNLL folder with raw/."""

import sys
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from gtsense.core.errors import GtsenseError
from gtsense.core.relation import Extent, Relation
from gtsense.core.senses import OWN
from gtsense.io.columns import OWN_NAMES, ColumnNames, Fault
from gtsense.io.corpus import TEXTS_KEPT, TextFolder
from gtsense.io.files import BOM
from gtsense.io.folders import CORPUS_FILES, RAW, TEXTS, is_conll, relations_file, text_files, texts_beside
from gtsense.io.formats.conll import ConllReader
from gtsense.io.formats.jsonl import json_row
from gtsense.io.records import Reader, Record
from gtsense.io.relations import open_relations
from gtsense.io.spans import check_extents, check_letters
from gtsense.text.document import DocumentSpan
from gtsense.text.language_codes import ENGLISH

_MISFIT = f"Give the text in {RAW}/ exactly as it was annotated, and its encoding with --encoding."


class Annotated(NamedTuple):
    """A document. Each span of its relations is a `DocumentSpan`, whose extents point into `text`."""

    doc: str
    text: str
    relations: list[Relation]
    language: str = ENGLISH
    markdown: bool = False


@dataclass(frozen=True)
class RawConllReader(ConllReader):
    """Places a CoNLL folder's relations in the texts of its raw/."""

    texts: TextFolder

    def relation(self, content: str, predicted: bool = False) -> Relation:
        relation, line = super().relation(content, predicted), json_row(content)
        doc = self.texts.find(relation.doc)
        # A connective without tokens is the annotator's, whatever characters it is given.
        connective = self._span("Connective", line, doc) if relation.explicit else DocumentSpan()
        arg1, arg2 = self._span("Arg1", line, doc), self._span("Arg2", line, doc)
        return msgspec.structs.replace(relation, doc=doc, arg1=arg1, arg2=arg2, connective=connective)

    def _span(self, field: str, line: dict[str, Any], doc: str) -> DocumentSpan:
        try:
            spans = line[field].get("CharacterSpanList") or [token[:2] for token in line[field]["TokenList"]]
            given = msgspec.convert(spans, list[Extent], strict=False)
        except (TypeError, msgspec.ValidationError):
            raise Fault(
                f"{field} has no place in the text. Give it a CharacterSpanList such as [[10, 25], [31, 40]]."
            ) from None
        document, path, mark = self.texts.document(doc), self.texts.path(doc), _mark_length(self.texts, doc)
        extents = [(max(begin - mark, 0), end - mark) for begin, end in given if end != mark]
        check_extents(f"{field}.CharacterSpanList", extents, document.text, path, _MISFIT)
        span = document.span(extents)
        check_letters(f"{field}.RawText", line[field]["RawText"], span.text, path, _MISFIT)
        return span


@lru_cache(maxsize=TEXTS_KEPT)
def _mark_length(texts: TextFolder, doc: str) -> int:
    """CoNLL's offsets count a byte-order mark, which a document's text lacks."""
    with texts.path(doc).open(encoding=texts.encoding) as file:
        return int(file.read(1) == BOM)


def _folder(relations: Path) -> Path | None:
    raw = relations.parent / RAW
    return raw if is_conll(relations) and raw.is_dir() else texts_beside(relations)


def has_texts(path: Path) -> bool:
    """Whether this folder, or the one whose file of relations it is, has its documents' texts."""
    try:
        return _folder(relations_file(path)) is not None
    except GtsenseError:
        return False


def corpus_texts(path: Path, encoding: str, language: str | None = None) -> tuple[TextFolder, list[str]]:
    """A corpus's texts, and their names."""
    if not (folder := _folder(relations_file(path))):
        raise GtsenseError(
            f"{path} has no texts. Name a documents corpus, which has {CORPUS_FILES[0]} and "
            f"{TEXTS}/, or a CoNLL folder with {RAW}/."
        )
    if folder.name == RAW:
        names = [it.name for it in sorted(folder.iterdir()) if it.is_file() and it.name[0] != "."]
        return TextFolder.open(folder, encoding, language, ""), names
    names = [it.relative_to(folder).with_suffix("").as_posix() for it in text_files(folder)]
    return TextFolder.open(folder, encoding, language), names


def read_labels(
    path: Path, encoding: str, names: ColumnNames = OWN_NAMES, senses: str | None = OWN
) -> Iterator[Relation]:
    """The corpus's relations, without a look at its texts."""
    with open_relations(path, names, encoding=encoding, texts=False, senses=senses) as source:
        yield from (source.reader.decode(record, source.reader.relation) for record in source.records)


def read_annotated(
    path: Path,
    encoding: str,
    names: ColumnNames = OWN_NAMES,
    language: str | None = None,
    senses: str | None = OWN,
) -> Iterator[Annotated]:
    """Each document, in the order of the rows, and then those without relations. Rows may be in any order.

    A text that no row of a corrected table names has not been corrected, and is left out.
    """
    texts, docs = corpus_texts(path, encoding, language)
    unread = dict.fromkeys(docs)

    def annotated(doc: str, relations: list[Relation]) -> Annotated:
        try:
            document = texts.document(doc)
            return Annotated(doc, document.text, relations, document.language or ENGLISH, document.markdown)
        except Fault as fault:
            raise GtsenseError(f"Document {doc!r}: {fault}") from None

    with open_relations(path, names, encoding=encoding, texts=False) as source:
        order, finished, reader = [], set(), source.reader
        for record in (it for it in source.all_records if it[1] is not None):
            doc = sys.intern(reader.decode(record, _document_of, reader, texts))
            finished.add(doc)
            if not source.is_placeholder(record[1]):
                order.append(doc)
        if reader.columns is not None:
            unread = {doc: None for doc in unread if doc in finished}
    with open_relations(path, names, encoding=encoding, language=language, senses=senses) as source:
        reader = source.reader
        if isinstance(reader, ConllReader):
            reader = RawConllReader(reader.name, encoding, names, texts)
        for doc, records in _by_document(order, source.records):
            if unread.pop(doc, False) is False:
                raise reader.error(
                    records[0][0], f"no file in {texts.folder} has just the name {doc!r}. Mend it."
                )
            relations = [reader.decode(record, reader.relation) for record in records]
            if reader.columns is not None:
                _check_distinct(reader, records, relations)
            yield annotated(doc, relations)
    yield from (annotated(doc, []) for doc in unread)


def _check_distinct(reader: Reader, records: list[Record], relations: list[Relation]) -> None:
    """A row that was pasted into a corrected table twice would count twice."""
    lines: dict[object, int] = {}
    for (line, _), it in zip(records, relations, strict=True):
        spans = (getattr(span, "extents", ()) for span in (it.arg1, it.connective, it.arg2))
        if (first := lines.setdefault((it.senses, *map(tuple, spans)), line)) != line:
            raise reader.error(line, f"this repeats the relation of line {first}. Delete one of them.")


def _document_of(content: Any, reader: Any, texts: TextFolder) -> str:
    return texts.find(reader.relation(content).doc)


def _by_document(docs: list[str], records: Iterator[Record]) -> Iterator[tuple[str, list[Record]]]:
    """Each row's document is known, so that a sorted file is held one document at a time."""
    last = {doc: number for number, doc in enumerate(docs)}
    waiting: defaultdict[str, list[Record]] = defaultdict(list)
    for number, (doc, record) in enumerate(zip(docs, records, strict=False)):
        waiting[doc].append(record)
        if number == last[doc]:
            yield doc, waiting.pop(doc)
