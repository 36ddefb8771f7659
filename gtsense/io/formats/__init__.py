"""The table of file formats. To add one, write a file here and give it a row in FORMATS."""

import logging
import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from gtsense.core.errors import GtsenseError, UsageError
from gtsense.io.columns import ColumnNames, Fault
from gtsense.io.files import BOM, InputFile, is_stream, suffix_of
from gtsense.io.formats import (
    conll,
    conllu,
    delimited,
    docx,
    html,
    jsonl,
    odt,
    parquet,
    pdf,
    plain,
    rels,
    subtitles,
    workbook,
)
from gtsense.io.records import Reader, Source
from gtsense.io.writing import Layout, Writer

log = logging.getLogger(__name__)


class Format(NamedTuple):
    """What gtsense can do with a kind of file. Nothing outside this file asks for a format by its name."""

    suffixes: tuple[str, ...]
    recognises: Callable[[str], bool] | None = None  # whether a line near the top shows its relations
    read_rows: Callable[[InputFile, ColumnNames], Source] | None = None
    writer: Callable[[Layout], Writer] | None = None  # only a table has one that takes any rows
    read_documents: Callable[[InputFile], Iterator[plain.Content]] | None = None
    split_by_spark: bool = False  # Spark's own reader can share out one file's rows
    is_workbook: bool = False  # a table with sheets, whose text has no encoding to name
    begins: str = ""  # a regular expression for the start of such a file, which no prose has
    is_packed: bool = False  # a document that is no text file, and may be larger for its pictures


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
    "xlsx": Format((".xlsx",), None, workbook.read, workbook.XlsxWriter, is_workbook=True),
    "ods": Format((".ods",), None, workbook.read, is_workbook=True),
    "rels": Format((".rels",), rels.recognises, rels.read),
    "text": Format((".txt",), read_documents=plain.read),
    "markdown": Format((".md", ".markdown"), read_documents=partial(plain.read, markdown=True)),
    "docx": Format((".docx",), read_documents=docx.read, is_packed=True),
    "odt": Format((".odt",), read_documents=odt.read, is_packed=True),
    "pdf": Format((".pdf",), read_documents=pdf.read, begins="%PDF-", is_packed=True),
    "html": Format(
        (".html", ".htm", ".xhtml"),
        read_documents=html.read,
        begins=r"(?is:(?:<!--.*?-->\s*)?(?:<!doctype html|<html[ >]))",
    ),
    "srt": Format(
        (".srt",), read_documents=partial(subtitles.read, dialect="srt"), begins=r"1\s+[\d:,]+ --> "
    ),
    "vtt": Format((".vtt",), read_documents=partial(subtitles.read, dialect="vtt"), begins=r"WEBVTT\s"),
    "conllu": Format((".conllu",), read_documents=conllu.read, begins=r"# (?:newdoc id|sent_id) = "),
    "tok": Format((".tok",), read_documents=partial(conllu.read, has_sentences=False)),
}
RELATION_FORMATS = {name: it for name, it in FORMATS.items() if it.read_rows}
TABLE_FORMATS = {name: it for name, it in FORMATS.items() if it.writer or it.is_workbook}
DOCUMENT_FORMATS = {name: it for name, it in FORMATS.items() if it.read_documents}
JSON_LINES, PLAIN_TEXT = FORMATS["jsonl"], FORMATS["text"]

_AS_PROSE = "Save it as .docx or as text (.txt), or give --format text to parse it with its markup."
# Why files with these suffixes aren't read, and what to do.
_UNREADABLE = {
    **dict.fromkeys((".xls", ".xlsb", ".xlsm", ".numbers"), "can't be read. Save the table as .xlsx or CSV."),
    **dict.fromkeys(
        (".doc", ".pages", ".epub", ".ppt", ".pptx", ".odp"), "can't be read. Save it as .docx or PDF."
    ),
    ".zip": "are archives. Unpack it, and name the folder or a file in it.",
}
_NO_PROSE = {
    **dict.fromkeys(
        (
            *(".xml", ".tei", ".tex", ".rtf", ".fodt", ".mht", ".mhtml", ".eml", ".ipynb", ".yaml", ".yml"),
            *(".ass", ".ssa", ".sbv", ".ttml", ".conll", ".rs3", ".rs4"),
        ),
        f"hold markup, which would be taken for prose. {_AS_PROSE}",
    ),
    ".rels": "hold pairs of arguments. Label them with `gtsense predict`, or give --format text.",
}
_MARKUP = re.compile(r"\s*(?:<\?xml |\{\\rtf|\\documentclass)")
_ROWS = re.compile(r'\{.{0,999}?"text"\s*:|(?:[\w"]+[,;\t])*"?text"?(?:[,;\t][\w"]+)*\r?\n')


def named_format(name: str, among: dict[str, Format]) -> Format:
    if name not in among:
        raise UsageError(f"{name!r} is not a format of this input. Choose from {', '.join(among)}.")
    return among[name]


def formats_by_suffix(file: str, among: dict[str, Format]) -> list[Format]:
    return [it for it in among.values() if suffix_of(file) in it.suffixes]


def _refuse(file: str, reasons: dict[str, str]) -> None:
    if (suffix := suffix_of(file)) in reasons:
        raise GtsenseError(f"{file}: {suffix} files {reasons[suffix]}")


def format_of_texts(file: str) -> Format:
    """A table or a document by the file's suffix, and else plain text."""
    _refuse(file, _UNREADABLE | _NO_PROSE)
    return next(iter(formats_by_suffix(file, TABLE_FORMATS | DOCUMENT_FORMATS)), PLAIN_TEXT)


def check_prose(file: InputFile) -> None:
    """Raise Fault if what its name made plain text begins as another format does."""
    start = file.first_bytes()[:1024].decode(errors="replace").removeprefix(BOM)
    for name, format in DOCUMENT_FORMATS.items():
        if format.begins and re.match(format.begins, start.lstrip()):
            raise Fault(
                f"this looks like {name.upper()}. Give --format {name}, or --format text to read it as it is."
            )
    if _MARKUP.match(start):
        raise Fault(f"this holds markup, which would be taken for prose. {_AS_PROSE}")
    if _ROWS.match(start):
        raise Fault(
            "this looks like a table. Give --format jsonl, csv or tsv for its rows, or --format text to read it "
            "as one document."
        )


def check_sheet(file: str, format: Format, names: ColumnNames) -> None:
    if names.sheet and not format.is_workbook:
        log.info("%s is no workbook, so --sheet is not used.", file)


def format_of_relations(file: InputFile, names: ColumnNames) -> Format:
    """The suffix narrows the choice, and the first line that some format recognises settles it."""
    documents = (suffix for it in DOCUMENT_FORMATS.values() if it is not PLAIN_TEXT for suffix in it.suffixes)
    _refuse(
        file.name,
        _UNREADABLE | dict.fromkeys(documents, "hold no pairs of arguments. Give it to `gtsense parse`."),
    )
    by_suffix = formats_by_suffix(file.name, RELATION_FORMATS)
    if len(by_suffix) == 1:
        return by_suffix[0]
    if file.first_bytes().startswith(b"PK\x03\x04"):  # an archive; one reader takes both kinds of workbook
        return FORMATS["xlsx"]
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
    suffix, make = suffix_of(target), next(iter(formats_by_suffix(target, TABLE_FORMATS)), JSON_LINES).writer
    is_packed = any(it.is_packed for it in formats_by_suffix(target, DOCUMENT_FORMATS))
    if not make or is_packed or suffix in (*_UNREADABLE, ".rtf"):
        raise UsageError(
            f"{target}: {suffix} files can't be written. Name a .jsonl, .csv, .tsv or .xlsx file."
        )
    if not _can_write(writer := make(layout), target):
        raise UsageError(f"{target}: {suffix} can't go to a pipe or into gzip. Name a plain {suffix} file.")
    return writer


def output_writer(reader: Reader, target: str, layout: Layout) -> Writer:
    """The input's own format, unless it is a table and the name's suffix asks for another."""
    own, asked = reader.writer(layout), table_writer(target, layout)
    if not reader.is_table:
        suffixes = FORMATS[reader.format].suffixes
        if formats_by_suffix(target, RELATION_FORMATS) and suffix_of(target) not in suffixes:
            raise UsageError(
                f"{reader.name} is {reader.format}, and so is its output, which {target} would misname. "
                f"Name a {suffixes[0]} file as OUT."
            )
        return own
    if not formats_by_suffix(target, TABLE_FORMATS):
        return own if _can_write(own, target) else asked
    return own if own.kind == asked.kind else asked


def _can_write(writer: Writer, target: str) -> bool:
    return writer.is_appendable or not (is_stream(target) or target.lower().endswith(".gz"))
