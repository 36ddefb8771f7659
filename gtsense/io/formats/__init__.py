"""The table of file formats. To add one, write a file here and give it a row in FORMATS."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from gtsense.core.errors import GtsenseError, UsageError
from gtsense.io.columns import ColumnNames
from gtsense.io.files import InputFile, is_stream, suffix_of
from gtsense.io.formats import conll, delimited, jsonl, parquet, plain, rels
from gtsense.io.records import Reader, Source
from gtsense.io.writing import Layout, Writer


class Format(NamedTuple):
    """What gtsense can do with a kind of file. Nothing outside this file asks for a format by its name."""

    suffixes: tuple[str, ...]
    recognises: Callable[[str], bool] | None = (
        None  # whether a line near the top shows a file of its relations
    )
    read_rows: Callable[[InputFile, ColumnNames], Source] | None = None
    writer: Callable[[Layout], Writer] | None = None  # only a table has one that takes any rows
    read_documents: Callable[[InputFile], Iterator[plain.Content]] | None = None
    split_by_spark: bool = False  # Spark's own reader can share out one file's rows


_JSON = (".json", ".jsonl", ".ndjson")
FORMATS = {
    "conll": Format(_JSON, conll.recognises, conll.read),
    "jsonl": Format(_JSON, jsonl.recognises, jsonl.read, jsonl.JsonWriter),
    "csv": Format(
        (".csv",), partial(delimited.recognises, ",;|"), delimited.read_csv, delimited.DelimitedWriter
    ),
    "tsv": Format(
        (".tsv", ".tab"),
        partial(delimited.recognises, "\t"),
        delimited.read_tsv,
        partial(delimited.DelimitedWriter, delimiter="\t"),
    ),
    "parquet": Format(
        (".parquet", ".pq"), parquet.recognises, parquet.read, parquet.ParquetWriter, None, True
    ),
    "rels": Format((".rels",), rels.recognises, rels.read),
    "text": Format((".txt",), read_documents=plain.read),
    "markdown": Format((".md",), read_documents=partial(plain.read, markdown=True)),
}
RELATION_FORMATS = {name: it for name, it in FORMATS.items() if it.read_rows}
TABLE_FORMATS = {name: it for name, it in FORMATS.items() if it.writer}
DOCUMENT_FORMATS = {name: it for name, it in FORMATS.items() if it.read_documents}
JSON_LINES, PLAIN_TEXT = FORMATS["jsonl"], FORMATS["text"]

_SAVE_AS = {
    **dict.fromkeys((".xlsx", ".xls", ".ods", ".numbers", ".zip"), "Save the table as CSV in UTF-8."),
    **dict.fromkeys(
        (".pdf", ".doc", ".docx", ".odt", ".rtf", ".pages", ".epub"), "Save it as text (.txt) in UTF-8."
    ),
}


def named_format(name: str, among: dict[str, Format]) -> Format:
    if name not in among:
        raise UsageError(f"{name!r} is not a format of this input. Choose from {', '.join(among)}.")
    return among[name]


def formats_by_suffix(file: str, among: dict[str, Format]) -> list[Format]:
    return [it for it in among.values() if suffix_of(file) in it.suffixes]


def _refuse_unreadable(file: str) -> None:
    if (suffix := suffix_of(file)) in _SAVE_AS:
        raise GtsenseError(f"{file}: {suffix} files can't be read. {_SAVE_AS[suffix]}")


def format_of_texts(file: str) -> Format:
    """A table or a document by the file's suffix, and else plain text."""
    _refuse_unreadable(file)
    return next(iter(formats_by_suffix(file, TABLE_FORMATS | DOCUMENT_FORMATS)), PLAIN_TEXT)


def format_of_relations(file: InputFile, names: ColumnNames) -> Format:
    """The suffix narrows the choice, and the first line that some format recognises settles it."""
    _refuse_unreadable(file.name)
    by_suffix = formats_by_suffix(file.name, RELATION_FORMATS)
    if len(by_suffix) == 1:
        return by_suffix[0]
    candidates: Sequence[Format] = by_suffix or list(RELATION_FORMATS.values())
    for line in file.ahead():
        for format in candidates:
            if format.recognises and format.recognises(line):
                return format
    # The reader of the likeliest format will say what the file lacks.
    start = "".join(file.ahead()).lstrip()
    if not by_suffix and start and start[0] not in "[{":
        return FORMATS["csv"]
    other_keys = start.startswith(("{", "[")) and '"DocID"' not in start and '"Arg1"' not in start
    by_lines = suffix_of(file.name) in (".jsonl", ".ndjson")
    return JSON_LINES if by_lines or names.renamed or other_keys else FORMATS["conll"]


def table_writer(target: str, layout: Layout) -> Writer:
    """For the table that the name's suffix asks for, or else JSON Lines. One that can't be written there is refused."""
    if (suffix := suffix_of(target)) in _SAVE_AS:
        raise UsageError(f"{target}: {suffix} files can't be written. Name a .jsonl, .csv or .tsv file.")
    make = next(iter(formats_by_suffix(target, TABLE_FORMATS)), JSON_LINES).writer
    assert make
    if not _can_write(writer := make(layout), target):
        raise UsageError(f"{target}: {suffix} can't go to a pipe or into gzip. Name a plain {suffix} file.")
    return writer


def output_writer(reader: Reader, target: str, layout: Layout) -> Writer:
    """The input's own format, unless it is a table and the name's suffix asks for another."""
    own, asked = reader.writer(layout), table_writer(target, layout)
    if not reader.is_table:
        return own
    if not formats_by_suffix(target, TABLE_FORMATS):
        return own if _can_write(own, target) else asked
    return own if own.kind == asked.kind else asked


def _can_write(writer: Writer, target: str) -> bool:
    return writer.is_appendable or not (is_stream(target) or target.lower().endswith(".gz"))
