"""Whole texts with their gold relations: a documents corpus, or a CoNLL folder with raw/."""

import sys
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from gtsense.core.errors import GtsenseError
from gtsense.core.relation import Relation
from gtsense.io import FOLDER_FILES, corrected, documents, input_file
from gtsense.io.conll import Conll
from gtsense.io.conll_raw import RAW, RawConll
from gtsense.io.json_records import json_records
from gtsense.io.naming import UNNAMED, Named
from gtsense.io.protocol import Record
from gtsense.io.records import Fault, Origin
from gtsense.io.text import open_text


class Annotated(NamedTuple):
    """A document. Each span of its relations is a `DocumentSpan`, whose extents point into `text`."""

    doc: str
    text: str
    relations: list[Relation]
    language: str = "en"


@dataclass(frozen=True)
class Texts:
    """The file of each document of a corpus, by its name."""

    folder: Path
    files: dict[str, Path]
    encoding: str

    def read(self, doc: str) -> str:
        try:
            return documents.read_text(self.files[doc], self.encoding)
        except Fault as fault:
            raise GtsenseError(f"Document {doc!r}: {fault}") from None


def _folder(relations: Path) -> Path | None:
    raw = relations.parent / RAW
    return raw if is_conll(relations) and raw.is_dir() else documents.texts_of(relations)


def has_texts(path: Path) -> bool:
    """Whether this folder, or the one whose file of relations it is, has its documents' texts."""
    try:
        return _folder(input_file(path)) is not None
    except GtsenseError:
        return False


def corpus_texts(path: Path, encoding: str) -> Texts:
    relations = input_file(path)
    if not (folder := _folder(relations)):
        raise GtsenseError(
            f"{path} has no texts. Name a documents corpus, which has {documents.RELATIONS} and "
            f"{documents.TEXTS}/, or a CoNLL folder with {RAW}/."
        )
    if folder.name == RAW:
        files = {it.name: it for it in sorted(folder.iterdir()) if it.is_file() and it.name[0] != "."}
    else:
        files = {
            it.relative_to(folder).with_suffix("").as_posix(): it for it in documents.text_files(relations)
        }
    return Texts(folder, files, encoding)


def read_labels(path: Path, encoding: str, named: Named = UNNAMED) -> Iterator[Relation]:
    """The corpus's relations, which need not have their places."""
    with _rows(input_file(path), encoding, named) as (codec, records):
        yield from map(codec.decode, records)


@contextmanager
def _rows(
    file: Path, encoding: str, named: Named, texts: Path | None = None
) -> Iterator[tuple[Origin, Iterator[Record]]]:
    """With `texts`, the codec places the relations in them. That of a table always does."""
    if documents.is_table(file):
        with open_text(file, "utf-8") as text:
            yield corrected.read(text, encoding, named)
        return
    name, conll = str(file), is_conll(file)
    with open_text(file, encoding) as text:
        if texts:
            placed = RawConll if conll else documents.Documents
            yield placed(name, encoding, texts, documents.opening()), json_records(text)
        else:
            yield (Conll if conll else documents.Labels)(name, encoding), json_records(text)


def is_conll(path: Path) -> bool:
    return input_file(path).name.removesuffix(".gz") in FOLDER_FILES


def read_annotated(path: Path, encoding: str, named: Named = UNNAMED) -> Iterator[Annotated]:
    """Each document, in the order of the rows, and then those that no row names. Rows may be in any order."""
    texts, file = corpus_texts(path, encoding), input_file(path)
    unread = dict.fromkeys(texts.files)
    docs = [sys.intern(relation.doc) for relation in read_labels(file, encoding)]
    with _rows(file, encoding, named, texts.folder) as (codec, rows):
        for doc, records in _by_document(docs, rows):
            relations = list(map(codec.decode, records))
            if doc not in unread:
                fault = f"no file in {texts.folder} has just the name {doc!r}. Mend it."
                raise codec.error(records[0][0], fault)
            del unread[doc]
            yield Annotated(doc, texts.read(doc), relations)
    for doc in unread:
        yield Annotated(doc, texts.read(doc), [])


def _by_document(docs: list[str], records: Iterator[Record]) -> Iterator[tuple[str, list[Record]]]:
    """Each row's document is known, so that a sorted file is held one document at a time."""
    last = {doc: number for number, doc in enumerate(docs)}
    waiting: defaultdict[str, list[Record]] = defaultdict(list)
    for number, (doc, record) in enumerate(zip(docs, records, strict=False)):
        waiting[doc].append(record)
        if number == last[doc]:
            yield doc, waiting.pop(doc)
