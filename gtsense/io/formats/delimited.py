"""CSV and TSV, through the standard library's csv module."""

import csv
import logging
import re
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from types import SimpleNamespace
from typing import Any

from gtsense.core.errors import GtsenseError
from gtsense.io.columns import OWN_NAMES, ColumnNames, Fault, distinct
from gtsense.io.files import BOM, LINE_ENDS, PIECE, InputFile
from gtsense.io.records import QUOTED, BadRecord, Reader, Record, Source
from gtsense.io.writing import Layout, Row, Writer, cell_of, guarded

TAB = "\t"
MAX_TITLE_ROWS = 50
_QUOTED_CELL = re.compile(r'(?<![^,;|])"(?:[^"]|"")*+"?')  # with no space before it

log = logging.getLogger(__name__)


class Unquoted(str):
    """A cell of a TSV whose quotation marks were text. A TSV gets it back as it was."""


def _rows(
    lines: Iterator[str], delimiter: str, width: int, limit: int
) -> Iterator[tuple[int, str, list[str] | None]]:
    """Each row's line, text and cells. A line whose quote never closes has no cells, and spoils no other row."""
    csv.field_size_limit(max(limit, csv.field_size_limit()))
    unread: deque[str] = deque()
    padding = re.compile(rf'(?<=") +(?={re.escape(delimiter)}|$)')

    def is_whole(line: str) -> bool:  # a row of a TSV that quotes nothing
        return delimiter == TAB and line.count(TAB) == width - 1 > 0

    def feed(taken: list[str]) -> Iterator[str]:
        size = len(taken[0])
        yield taken[0]
        while size <= limit and (more := unread.popleft() if unread else next(lines, "")):
            taken.append(more)
            size += len(more)
            if is_whole(taken[0]) and is_whole(more):
                return
            yield more

    def cells_of(text: Iterable[str], padded: bool = False) -> list[str] | None:
        try:
            return next(csv.reader(text, delimiter=delimiter, skipinitialspace=padded, strict=True))
        except csv.Error:
            return None

    number = 1
    while line := unread.popleft() if unread else next(lines, ""):
        taken, plain = [line], line.rstrip(LINE_ENDS).split(delimiter)
        if '"' not in line:
            cells: list[str] | None = plain
        elif delimiter != TAB:
            padded = f'{delimiter} "' in line and f'{delimiter} "' in _QUOTED_CELL.sub("", line)
            if (cells := cells_of(feed(taken), padded)) is None:
                unread.extendleft(reversed(taken[1:]))
                taken, cells = [line], cells_of([padding.sub("", line)], padded)
        elif (cells := cells_of(feed(taken))) is None or (is_whole(line) and len(cells) < width):
            unread.extendleft(reversed(taken[1:]))
            taken, cells = [line], [(cells_of([cell]) or [Unquoted(cell)])[0] for cell in plain]
        yield number, line if len(taken) == 1 else "".join(taken), cells
        number += len(taken)


@dataclass(frozen=True)
class DelimitedReader(Reader):
    delimiter: str
    header: list[str]  # as it stands in the file

    @property
    def format(self) -> str:  # type: ignore[override]
        return "tsv" if self.delimiter == TAB else "csv"

    def row(self, content: list[str]) -> Mapping[str, Any]:
        return dict(zip(self.columns or (), content, strict=True))

    def size(self, content: list[str]) -> int:
        return sum(map(len, content))

    def as_text(self, content: list[str]) -> str:
        return _lines([content], self.delimiter).decode().rstrip("\n")

    def writer(self, layout: Layout) -> Writer:
        return DelimitedWriter(layout, self.delimiter, self.header)

    def fault(self, text: str, cells: list[str]) -> str:
        """Why a row has not as many cells as the header, unless it only leaves out empty ones at its end."""
        width, columns = len(self.header), self.columns or []
        if len(cells) > width:
            return (
                f"the row has {len(cells)} cells, but the header has {width}. Put quotes around a cell that "
                f"holds {self.delimiter!r}, or name the further column in the header."
            )
        found = self.names.find(tuple(columns))
        lacks = [field for field in self.names.needed if columns.index(found[field]) >= len(cells)]
        if lacks or text[-1] not in LINE_ENDS:
            cause = f"`{lacks[0]}` is missing" if lacks else "the file may be cut short"
            return f"{cause}: the row has {len(cells)} of the header's {width} cells. Complete or remove it."
        return ""


def _records(file: InputFile, reader: DelimitedReader, body: int) -> Iterator[Record]:
    width, header = len(reader.header), reader.header
    for number, text, cells in _rows(
        islice(file.lines(), body - 1, None), reader.delimiter, width, file.limit
    ):
        content: Any = file.bad(text)
        if cells is None:
            remedy = "Put the whole cell in quotes, and double each quote inside it."
            reason = f"the quote that opens a cell doesn't close at its end, within {file.limit >> 20} MB. {remedy}"
            content = content or BadRecord(text[: 10 * QUOTED].rstrip(LINE_ENDS), reason)
        elif content:
            pass
        elif not "".join(cells).strip():  # in a single column, "" is how programs write an empty cell
            content = cells if width == 1 and '"' in text else None
        elif len(cells) != width and (fault := reader.fault(text, cells)):
            content = BadRecord(text.rstrip(LINE_ENDS), fault)
        elif cells[1:] != header[1:] or cells[0].removeprefix(BOM).strip('"') != header[0]:
            content = cells + [""] * (width - len(cells))
        yield number + body - 1, content


def _read(delimiters: str, file: InputFile, names: ColumnNames) -> Source:
    """The header is the first row that names the needed fields. It also shows the delimiter."""
    for delimiter in delimiters:
        for number, text, header in islice(_rows(file.ahead(), delimiter, 0, PIECE), MAX_TITLE_ROWS + 1):
            titles = [cell.strip() for cell in header or ()]
            if header and set(names.read_as(titles)).issuperset(names.needed):
                check_header(file, number, text)
                try:
                    names.check(titles)
                except Fault as fault:
                    raise file.error(number, fault) from None
                reader = DelimitedReader(
                    file.name, file.encoding, names, delimiter, header, columns=distinct(titles)
                )
                body = number + len(text.encode().splitlines())
                return Source(reader, _records(file, reader, body), file.position)
    raise _no_header(file, names, delimiters)


read_csv, read_tsv = partial(_read, ",;\t|"), partial(_read, "\t,;|")


def check_header(file: InputFile, number: int, text: str) -> None:
    """Refuse a header, on the line with this number, that can't be read whole. Tell of a title above it."""
    for line, piece in enumerate(islice(file.ahead(), number), 1):
        if len(piece) >= PIECE - len(BOM) and piece[-1] not in LINE_ENDS:
            remedy = "Shorten the header, or add one."
            raise file.error(line, f"this line is over the limit of {PIECE >> 20} MB for a header. {remedy}")
    if bad := file.bad(text):
        raise file.error(number, bad.reason)
    if any(line.strip() for line in islice(file.ahead(), number - 1)):
        log.info("%s: the header is on line %d; what stands above it is left out.", file.name, number)


def _no_header(file: InputFile, names: ColumnNames, delimiters: str) -> GtsenseError:
    """Name the row that is most like a header: it lacks least, and has as many cells as the next."""
    ranked = []
    for delimiter in delimiters:
        first_rows = islice(_rows(file.ahead(), delimiter, 0, PIECE), MAX_TITLE_ROWS + 1)
        rows = [
            (number, text, cells) for number, text, cells in first_rows if cells and "".join(cells).strip()
        ]
        for (number, text, cells), (_, _, below) in zip(rows, rows[1:] + rows[-1:], strict=True):
            titles, regular = [cell.strip() for cell in cells], len(cells) == len(below) and any(cells[1:])
            ranked.append((len(names.lacking(titles)), not regular, number, -len(cells), text, titles))
    if not ranked:
        return GtsenseError(
            f"{file.name} is empty. Begin it with a header that names {' and '.join(names.needed)}."
        )
    _, _, number, _, text, titles = min(ranked)
    check_header(file, 1, next(file.ahead()) + text)
    return file.error(number, names.missing(names.lacking(titles), titles))


def recognises(delimiters: str, line: str) -> bool:
    rows = (row for it in delimiters for _, _, row in _rows(iter([line]), it, 0, PIECE))
    return "arg" in line.casefold() and any(not OWN_NAMES.lacking(row or ()) for row in rows)


def _lines(rows: Iterable[Sequence[str]], delimiter: str) -> bytes:
    lines: list[str] = []
    writer = csv.writer(SimpleNamespace(write=lines.append), delimiter=delimiter)  # it ends each line in CRLF
    for cells in rows:
        if delimiter == TAB and not any(map(_needs_quotes_in_tsv, cells)):
            lines.append(TAB.join(cells) + LINE_ENDS)
        else:
            writer.writerow(cells)
    return "".join(f"{line[:-2]}\n" for line in lines).encode()


def _needs_quotes_in_tsv(cell: str) -> bool:
    """Many programs take every quotation mark of a TSV for text, so as few rows as possible get them."""
    return (cell[:1] == '"' and type(cell) is not Unquoted) or TAB in cell or "\n" in cell or "\r" in cell


@dataclass(frozen=True)
class DelimitedWriter(Writer):
    """No cell that it writes is one that a spreadsheet would run."""

    delimiter: str = ","
    titles: Sequence[str] = ()  # the input's header as it stood, where the output goes on in its format

    @property
    def kind(self) -> object:
        return type(self), self.delimiter == TAB

    def header(self) -> bytes:
        names = self.layout.names(self.layout.columns)
        return _lines([list(map(guarded, [*self.titles, *names[len(self.titles) :]]))], self.delimiter)

    def chunk(self, rows: Sequence[Row]) -> bytes:
        layout = self.layout
        values = (layout.ordered(row.values, map(row.copied.get, layout.columns)) for row in rows)
        return _lines(([guarded(cell_of(value)) for value in row] for row in values), self.delimiter)
