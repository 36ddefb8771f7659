"""Files of relations. A format is one module with `recognises` and `read`, and one line of FORMATS."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from os import PathLike
from pathlib import Path
from typing import NamedTuple

from gtsense.core.errors import GtsenseError, UsageError
from gtsense.core.relation import Relation
from gtsense.io import conll, corrected, documents, jsonl, parquet, rels, table
from gtsense.io.found_rows import SUFFIXES
from gtsense.io.naming import Named, Spec
from gtsense.io.parses import Parses
from gtsense.io.plain import NOT_TEXT, suffix_of
from gtsense.io.protocol import Codec, Record, Source
from gtsense.io.records import Masked
from gtsense.io.text import InputText, open_text
from gtsense.text.connective_tables import ConnectiveTables
from gtsense.text.language_codes import code_in_name, code_of
from gtsense.text.opening_connective import in_language


class Format(NamedTuple):
    suffixes: tuple[str, ...]
    recognises: Callable[[str], bool]  # whether this line, near the top of a file, shows it to be one
    read: Callable[[InputText], tuple[Codec, Iterator[Record]]]


FORMATS = {
    "conll": Format(SUFFIXES["jsonl"], conll.recognises, conll.read),
    "jsonl": Format(SUFFIXES["jsonl"], jsonl.recognises, jsonl.read),
    "csv": Format(SUFFIXES["csv"], partial(table.recognises, delimiters=",;|"), table.read),
    "tsv": Format(SUFFIXES["tsv"], partial(table.recognises, delimiters="\t"), table.read),
    "parquet": Format(SUFFIXES["parquet"], parquet.recognises, parquet.read),
    "rels": Format((".rels",), rels.recognises, rels.read),
    "documents": Format((), documents.recognises, documents.read),
}
FOLDER_FILES = ("relations.json", "relations-no-senses.json")

log = logging.getLogger(__name__)


def input_file(path: str | PathLike[str]) -> Path:
    """The relations file of a CoNLL folder or a documents corpus, or else the path itself."""
    path = Path(path)
    if not path.is_dir():
        return path
    names = (*FOLDER_FILES, *documents.RELATION_FILES)
    for name in names:
        for file in (path / name, path / f"{name}.gz"):
            if not file.is_file():
                continue
            if name in documents.TABLES and not documents.texts_of(file):
                raise GtsenseError(
                    f"{path} has {file.name}, which needs {documents.TEXTS}/ beside it, and the columns that `parse` "
                    "wrote, in UTF-8. Mend that, or name the file itself to read its rows as text pairs."
                )
            if name == documents.RELATIONS and not documents.texts_of(file):
                raise GtsenseError(
                    f"{path} has {file.name} but no {documents.TEXTS}/ with the documents' texts. Add them, "
                    "or name the file itself to read its rows as text pairs."
                )
            return file
    raise GtsenseError(
        f"{path} is a folder without {' or '.join(names[:-1])}. Name a file, a CoNLL folder or a documents corpus."
    )


def _format(text: InputText) -> str:
    """The suffix narrows the choice; the first line that some format recognises settles it."""
    suffix = suffix_of(text.name)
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
    foreign = start.startswith(("{", "[")) and '"DocID"' not in start and '"Arg1"' not in start
    return "jsonl" if suffix in (".jsonl", ".ndjson") or text.named.columns or foreign else "conll"


@contextmanager
def open_source(
    path: str | PathLike[str],
    *,
    encoding: str = "utf-8",
    format: str | None = None,
    columns: Spec | Named = None,
) -> Iterator[Source]:
    """Open a file, a folder or `-`, which is standard input."""
    if format is not None and format not in FORMATS:
        raise UsageError(f"{format!r} is not a format. Choose from {', '.join(FORMATS)}.")
    file, named = input_file(path), Named.of(columns)
    study = format in (None, "documents") and documents.is_table(file)
    codec: Codec
    with open_text(file, "utf-8" if study else encoding) as text:  # `parse` writes UTF-8, whatever it read
        if study:
            codec, records = corrected.read(text, encoding, named)
        else:
            text.named = named
            codec, records = FORMATS[format or _format(text)].read(text)
        if named.lacking(()) and codec.format not in SUFFIXES and not study:
            log.info(
                "%s is %s, whose fields have fixed names, so --columns is not used.", text.name, codec.format
            )
        yield Source(codec, lambda: records, text.position)


def language_of_file(codec: Codec) -> str | None:
    """What a DISRPT file's name says."""
    return code_in_name(codec.name) or None if isinstance(codec, rels.Rels) else None


def numbered_relations(
    source: Source, *, predicted: bool = False, language: str | None = None
) -> Iterator[tuple[int, Relation]]:
    """Each relation with its line, but for the masked ones. A file of no others is refused."""
    language, connective_tables = (
        language_of_file(source.codec) if language is None else code_of(language),
        ConnectiveTables.load(),
    )
    decode = source.codec.decode_prediction if predicted else source.codec.decode
    first, masked, total = None, 0, 0
    for record in source.records():
        total += 1
        try:
            relation = decode(record)
        except Masked as error:
            first, masked = first or error, masked + 1
        else:
            yield (
                record[0],
                relation if language is None else in_language(relation, language, connective_tables),
            )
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
    columns: Spec = None,
) -> Iterator[Relation]:
    """Stream the relations of a file in any format, or of a folder, with `parses` if it is given.

    `columns` names a table's fields: `{"arg1": "sentence1"}`.
    """
    with open_source(path, encoding=encoding, columns=columns) as source:
        relations = (relation for _, relation in numbered_relations(source, language=language))
        yield from relations if parses is None else map(Parses(Path(parses)).attach, relations)
