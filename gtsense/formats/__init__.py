"""Files of relations. A format is one module with `recognises` and `read`, and one line of FORMATS."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from os import PathLike
from pathlib import Path
from typing import NamedTuple

from gtsense.errors import GtsenseError, UsageError
from gtsense.formats import conll, documents, jsonl, rels, table
from gtsense.formats.parses import Parses
from gtsense.formats.protocol import Codec, Record, Source
from gtsense.formats.records import Masked
from gtsense.formats.text import InputText, open_text
from gtsense.languages.codes import code_in_name, code_of
from gtsense.languages.pairs import in_language
from gtsense.languages.shelf import Shelf
from gtsense.relation import Relation


class Format(NamedTuple):
    suffixes: tuple[str, ...]
    recognises: Callable[[str], bool]  # whether this line, near the top of a file, shows it to be one
    read: Callable[[InputText], tuple[Codec, Iterator[Record]]]


JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
FORMATS = {
    "conll": Format(JSON_SUFFIXES, conll.recognises, conll.read),
    "jsonl": Format(JSON_SUFFIXES, jsonl.recognises, jsonl.read),
    "csv": Format((".csv",), partial(table.recognises, delimiters=",;|"), table.read),
    "tsv": Format((".tsv", ".tab"), partial(table.recognises, delimiters="\t"), table.read),
    "rels": Format((".rels",), rels.recognises, rels.read),
    "documents": Format((), documents.recognises, documents.read),
}
FOLDER_FILES = ("relations.json", "relations-no-senses.json")
NOT_TEXT = (".xlsx", ".xls", ".ods", ".numbers", ".parquet", ".zip")

log = logging.getLogger(__name__)


def input_file(path: str | PathLike[str]) -> Path:
    """The relations file of a CoNLL folder or a documents corpus, or else the path itself."""
    path = Path(path)
    if not path.is_dir():
        return path
    names = (*FOLDER_FILES, documents.RELATIONS)
    for name in names:
        for file in (path / name, path / f"{name}.gz"):
            if not file.is_file():
                continue
            if name == documents.RELATIONS and not documents.texts_of(file):
                raise GtsenseError(
                    f"{path} has {file.name} but no {documents.TEXTS}/ with the documents' texts. Add them, "
                    "or name the file itself to read its rows as text pairs."
                )
            return file
    raise GtsenseError(
        f"{path} is a folder without {' or '.join(names)}. Name a file, a CoNLL folder or a documents corpus."
    )


def _format(text: InputText) -> str:
    """The suffix narrows the choice; the first line that some format recognises settles it."""
    suffix = Path(text.name.lower().removesuffix(".gz")).suffix
    if suffix in NOT_TEXT:
        raise GtsenseError(f"{text.name}: {suffix} files can't be read. Save the table as CSV in UTF-8.")
    if documents.texts_of(Path(text.name)) and any(map(documents.recognises, text.ahead())):
        return "documents"
    alone = [name for name, format in FORMATS.items() if format.suffixes]  # a file with nothing beside it
    names = [name for name in alone if suffix in FORMATS[name].suffixes] or alone
    if len(names) == 1:
        return names[0]
    for line in text.ahead():
        for name in names:
            if FORMATS[name].recognises(line):
                return name
    # The reader of the likeliest format will say what the file lacks.
    start = "".join(text.ahead()).lstrip()
    if names == alone and start and start[0] not in "[{":
        return "csv"
    return "jsonl" if suffix in (".jsonl", ".ndjson") else "conll"


@contextmanager
def open_source(
    path: str | PathLike[str], *, encoding: str = "utf-8", format: str | None = None
) -> Iterator[Source]:
    """Open a file, a folder or `-`, which is standard input."""
    if format is not None and format not in FORMATS:
        raise UsageError(f"{format!r} is not a format. Choose from {', '.join(FORMATS)}.")
    with open_text(input_file(path), encoding) as text:
        codec, records = FORMATS[format or _format(text)].read(text)
        yield Source(codec, lambda: records, text.position)


def language_of_file(codec: Codec) -> str | None:
    """What a DISRPT file's name says."""
    return code_in_name(codec.name) or None if isinstance(codec, rels.Rels) else None


def numbered_relations(
    source: Source, *, predicted: bool = False, language: str | None = None
) -> Iterator[tuple[int, Relation]]:
    """Each relation with its line, but for the masked ones. A file of no others is refused."""
    language, shelf = language_of_file(source.codec) if language is None else code_of(language), Shelf.load()
    decode = source.codec.decode_prediction if predicted else source.codec.decode
    first, masked, total = None, 0, 0
    for record in source.records():
        total += 1
        try:
            relation = decode(record)
        except Masked as error:
            first, masked = first or error, masked + 1
        else:
            yield record[0], relation if language is None else in_language(relation, language, shelf)
    if first and masked == total:
        raise first
    if first and not predicted:  # the gold file has the same rows, and has had the notice
        log.warning("Left out %s of %s rows as masked. The first is %s", f"{masked:,}", f"{total:,}", first)


def read_relations(
    path: str | PathLike[str],
    *,
    encoding: str = "utf-8",
    parses: str | PathLike[str] | None = None,
    language: str | None = None,
) -> Iterator[Relation]:
    """Stream the relations of a file in any format, or of a folder, with `parses` if it is given."""
    with open_source(path, encoding=encoding) as source:
        relations = (relation for _, relation in numbered_relations(source, language=language))
        yield from relations if parses is None else map(Parses(Path(parses)).attach, relations)
