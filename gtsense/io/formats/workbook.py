"""Spreadsheets: .xlsx and .ods are read as tables, and .xlsx is written."""

import logging
import os
import pickle
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from importlib import import_module
from pathlib import Path
from typing import IO, Any

import msgspec

from gtsense.core.errors import GtsenseError
from gtsense.core.libraries import naming_missing_libraries
from gtsense.io.columns import ColumnNames, Fault, distinct
from gtsense.io.files import InputFile
from gtsense.io.formats import workbook_cells
from gtsense.io.formats.delimited import MAX_TITLE_ROWS, DelimitedWriter
from gtsense.io.formats.packed import DAMAGED, bytes_of, open_archive, too_much
from gtsense.io.records import Reader, Record, Source
from gtsense.io.writing import DoesNotFit, Layout, Row, Writer, cell_of, encode_json

MAX_UNPACKED_BYTES = 512 * 2**20
MOST_ROWS, MOST_COLUMNS, LONGEST_CELL = 2**20, 2**14, 2**15 - 1  # of a sheet
EXACT_DIGITS = 15  # of a number in a spreadsheet

Sheet = tuple[int, list[list[Any]]]
"""The number of its first row, and its rows."""

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class WorkbookReader(Reader):
    sheet: str

    format = "xlsx"

    @property
    def unit(self) -> str:  # type: ignore[override]
        return f"sheet {self.sheet!r}, row"

    def row(self, content: list[Any]) -> Mapping[str, Any]:
        return dict(zip(self.columns or (), content, strict=True))

    def size(self, content: list[Any]) -> int:
        return sum(len(cell) for cell in content if type(cell) is str)

    def as_text(self, content: list[Any]) -> str:
        return encode_json(self.row(content)).decode()

    def writer(self, layout: Layout) -> Writer:
        return DelimitedWriter(layout)  # only a file that is named so gets a workbook


def read(file: InputFile, names: ColumnNames) -> Source:
    """The sheet that is named, or else the only visible one with the needed columns."""
    try:
        name, (first, rows) = _chosen(_sheets(bytes_of(file), names.sheet), names)
    except Fault as fault:
        raise GtsenseError(f"{file.name}: {fault}") from None
    top, size, done = _header(rows, names), file.position(), 0
    titles = _titles(rows[top])
    reader = WorkbookReader(file.name, file.encoding, names, name, columns=distinct(titles))
    try:
        names.check(titles)
    except Fault as fault:
        raise reader.error(first + top, fault) from None
    if top:
        log.info("%s: the header is in row %d; what stands above it is left out.", file.name, first + top)

    def records() -> Iterator[Record]:
        nonlocal done
        for done in range(top + 1, len(rows)):
            is_blank = all(type(cell) is str and not cell.strip() for cell in rows[done])
            yield first + done, None if is_blank or rows[done] == rows[top] else rows[done]

    return Source(reader, records(), lambda: size * (done + 1) // len(rows))


def _sheets(content: bytes, wanted: str | None) -> dict[str, Sheet | None]:
    """All by their names. A sheet that is hidden, or is not the `wanted` one, is None."""
    with naming_missing_libraries():
        import_module("python_calamine")
    with open_archive(content, "workbook (.xlsx or .ods)") as archive:
        if sum(it.file_size for it in archive.infolist()) > MAX_UNPACKED_BYTES:
            raise too_much(MAX_UNPACKED_BYTES)
    command = [sys.executable, "-P", workbook_cells.__file__, *filter(None, [wanted])]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))}
    done = subprocess.run(command, input=content, capture_output=True, env=environment)
    if done.returncode == workbook_cells.DAMAGED:
        raise Fault(DAMAGED.format("workbook", done.stdout.decode(errors="replace")))
    if done.returncode:
        raise Fault(
            f"its cells can't be read within the limit of {workbook_cells.MAX_MEMORY >> 20} MB of memory. "
            "Delete any cells far from the table, or save the sheet as CSV."
        )
    return pickle.loads(done.stdout)


def _chosen(sheets: dict[str, Sheet | None], names: ColumnNames) -> tuple[str, Sheet]:
    filled = {name: sheet for name, sheet in sheets.items() if sheet and sheet[1]}
    lacking = {name: names.lacking(_titles(rows[_header(rows, names)])) for name, (_, rows) in filled.items()}
    fitting = [name for name in filled if not lacking[name]]
    if len(fitting or filled) == 1:
        return (name := next(iter(fitting or filled))), filled[name]
    if fitting:
        raise Fault(f"the sheets {', '.join(map(repr, fitting))} could each be meant. Pick one with --sheet.")
    cause = f"no sheet has a header that names {' and '.join(map(names.column, names.needed))}"
    if names.sheet:
        cause = f"the sheet {names.sheet!r} is missing or empty"
    raise Fault(
        f"{cause}. The sheets are {', '.join(map(repr, sheets))}. "
        "Pick one with --sheet, and name its columns with --columns."
    )


def _titles(row: list[Any]) -> list[str]:
    return [cell_of(cell).strip() for cell in row]


def _header(rows: list[list[Any]], names: ColumnNames) -> int:
    """The first row that names the needed fields, or else the one that is most like a header."""

    def unlikeness(at: int) -> tuple[int, int]:
        lacking = len(names.lacking(titles := _titles(rows[at])))
        return lacking, lacking and titles.count("")

    return min(range(min(len(rows), MAX_TITLE_ROWS + 1)), key=unlikeness)


@dataclass(frozen=True)
class XlsxWriter(Writer):
    """A workbook can't be appended to. So its chunks are lines of JSON, and the job's end makes a sheet of them."""

    is_appendable = has_parts = False

    def __post_init__(self) -> None:
        with naming_missing_libraries():  # a light install learns before any work that it lacks the library
            import_module("xlsxwriter")

    def header(self) -> bytes:
        return encode_json(self.layout.names(self.layout.columns)) + b"\n"

    def chunk(self, rows: Sequence[Row]) -> bytes:
        layout = self.layout
        values = (layout.ordered(row.values, map(row.copied.get, layout.columns)) for row in rows)
        return b"".join(encode_json([*map(_cell, row)]) + b"\n" for row in values)

    def assemble(self, chunks: Path, target: IO[bytes]) -> None:
        from xlsxwriter import Workbook

        if excess := _excess(chunks):
            table = DelimitedWriter(Layout(()))
            raise DoesNotFit(excess, (table.chunk([Row(row)]) for row in _rows(chunks)))
        options = {"constant_memory": True, "tmpdir": chunks.parent, "use_zip64": True}
        with Workbook(target, options) as workbook:
            workbook.set_properties({"created": datetime(2000, 1, 1)})  # the same rows give the same bytes
            sheet = workbook.add_worksheet()
            sheet.freeze_panes(1, 0)
            for number, row in enumerate(_rows(chunks)):
                for place, cell in enumerate(row):
                    if type(cell) is not str:
                        sheet.write(number, place, cell)
                    elif cell.startswith("<r>"):  # write_string would take it for its own XML
                        sheet.write_rich_string(number, place, "<", "r", cell[2:])
                    elif cell:
                        sheet.write_string(number, place, cell)


def _cell(value: Any) -> Any:
    """A number stays one if a spreadsheet can hold it exactly. All else is text."""
    if type(value) in (bool, float):
        return value
    if type(value) in (int, Decimal) and len(str(value)) <= EXACT_DIGITS and "E" not in str(value):
        return value
    return cell_of(value)


def _rows(chunks: Path) -> Iterator[list[Any]]:
    with chunks.open("rb") as lines:
        yield from map(msgspec.json.decode, lines)


def _excess(chunks: Path) -> str:
    for number, row in enumerate(_rows(chunks), 1):
        if number > MOST_ROWS or len(row) > MOST_COLUMNS:
            return f"a sheet holds only {MOST_ROWS:,} rows and {MOST_COLUMNS:,} columns"
        if any(type(cell) is str and len(cell) > LONGEST_CELL for cell in row):
            return f"a cell holds only {LONGEST_CELL:,} characters, and row {number:,} has a longer one"
    return ""
