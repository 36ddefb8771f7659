"""Text pairs as CSV or TSV."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import dropwhile, islice
from typing import Any

import msgspec

from gtsense.core.relation import Prediction, Relation
from gtsense.io.found_rows import distinct
from gtsense.io.header import check_header, no_header
from gtsense.io.naming import ARGUMENTS, UNNAMED, Named
from gtsense.io.pairs import Columns, pair
from gtsense.io.protocol import Oversized, Record
from gtsense.io.records import Fault, Origin
from gtsense.io.rows import TAB, Dialect, unguarded
from gtsense.io.text import BOM, LINE_ENDS, InputText

DELIMITERS = ",;\t|"
MAX_TITLE_ROWS = 50
MAX_HEADER_CELLS = 1000  # that hold a line break


@dataclass(frozen=True)
class Table(Origin):
    dialect: Dialect
    names: list[str]  # the header's cells
    columns: Columns
    connectives: bool = False  # add the one that the model went by

    @property
    def writes(self) -> str:
        return "tsv" if self.dialect.delimiter == TAB else "csv"

    @property
    def format(self) -> str:
        return self.writes

    @cached_property
    def headings(self) -> list[str]:
        return distinct([self.dialect.value(name).strip() for name in self.names])

    def values(self, record: Record) -> Mapping[str, Any]:
        return dict(zip(self.headings, map(self.dialect.value, self._cells(self.text(record))), strict=True))

    def _cells(self, text: str) -> list[str]:
        return row_cells(text, self.dialect, len(self.names), self.columns.places, ARGUMENTS)

    def relation(self, text: str, predicted: bool) -> Relation:
        places, cells = self.columns.fields(predicted), self._cells(text)
        fields = {field: self.dialect.value(cells[place]) for field, place in places.items()}
        sense = fields.get("sense", "")
        return pair(
            fields["arg1"],
            fields["arg2"],
            fields.get("connective"),
            id=fields.get("id", "").strip(),
            doc=fields.get("doc", ""),
            senses=(unguarded(sense.strip()),) if predicted else senses_in(sense),
            confidence=fields.get("confidence"),
        )

    def header(self, probabilities: bool) -> bytes:
        return self.dialect.line([*self.names, *self.columns.names(probabilities, self.connectives)])

    def encode(
        self, record: Record, relation: Relation, prediction: Prediction, probabilities: bool
    ) -> bytes:
        values = self.columns.row(relation, prediction, probabilities, self.connectives).values()
        added = [msgspec.json.encode(it).decode() if type(it) is dict else str(it) for it in values]
        return self.dialect.line([*self._cells(record[1]), *map(self.dialect.spell, added)])


def senses_in(cell: str) -> list[str]:
    """Several are a JSON list, as they are written when JSON becomes a table."""
    if cell.startswith('["'):
        with suppress(msgspec.DecodeError):
            return msgspec.json.decode(cell, type=list[str])
    return [cell]


def row_cells(
    text: str, dialect: Dialect, width: int, places: Mapping[str, int], needed: Sequence[str]
) -> list[str]:
    """A row's cells as they are spelt, one for each of the header's."""
    cells = dialect.cells(text, width)
    if len(cells) > width:
        raise Fault(
            f"the row has {len(cells)} cells, but the header has {width}. Put quotes around a cell that "
            f"holds {dialect.delimiter!r}, or name the further column in the header."
        )
    if len(cells) < width:
        # People leave out empty cells at the end of a row, but a cut file looks the same.
        lacks = [field for field in needed if places[field] >= len(cells)]
        if lacks or text[-1] not in LINE_ENDS:
            cause = f"`{lacks[0]}` is missing" if lacks else "the file may be cut short"
            raise Fault(
                f"{cause}: the row has {len(cells)} of the header's {width} cells. Complete or remove it."
            )
        cells += [""] * (width - len(cells))
    return cells


def _names(row: str, dialect: Dialect) -> list[str]:
    with suppress(Fault):
        return [dialect.value(cell).strip() for cell in dialect.cells(row)]
    return []


def _is_header(row: str, dialect: Dialect, needed: Sequence[str], named: Named = UNNAMED) -> bool:
    return bool(named.columns or needed[0][:3] in row.casefold()) and set(
        named.fields(_names(row, dialect))
    ).issuperset(needed)


def _first_rows(text: InputText, dialect: Dialect) -> Iterator[Record]:
    return islice(dialect.rows(enumerate(text.ahead(), 1), MAX_HEADER_CELLS), MAX_TITLE_ROWS + 1)


def find_header(
    text: InputText, dialects: Sequence[Dialect], needed: Sequence[str]
) -> tuple[Dialect, Record]:
    """The first row that names the needed fields, which also shows the delimiter."""
    for dialect in dialects:
        for record in _first_rows(text, dialect):
            if _is_header(record[1], dialect, needed, text.named):
                check_header(text, record[0])
                return dialect, record
    remedy = f"Begin it with a header that names {' and '.join(needed)}."
    raise no_header(text, remedy, _likeliest_header(text, dialects, needed))


def _likeliest_header(text: InputText, dialects: Sequence[Dialect], needed: Sequence[str]) -> Record | None:
    """For a message: the row that lacks least, or else the first that has as many cells as the next, and several."""
    ranked = []
    for dialect in dialects:
        rows = [
            (number, names)
            for number, row in _first_rows(text, dialect)
            if any(names := _names(row, dialect))
        ]
        for (number, names), (_, below) in zip(rows, rows[1:] + rows[-1:], strict=True):
            lacking, regular = text.named.lacking(names, needed), len(names) == len(below) and any(names[1:])
            ranked.append((len(lacking), not regular, number, -len(names), lacking, names))
    if not ranked:
        return None
    _, _, number, _, lacking, names = min(ranked)
    return number, text.named.missing(lacking, names)


def rows_below(text: InputText, dialect: Dialect, header: Record, width: int) -> Iterator[Record]:
    """All but the empty rows, and the header where joined files repeat it."""
    # In a single column, "" is how programs write a row whose cell is empty.
    empty = re.compile(rf'(?:[\s{re.escape(dialect.delimiter)}]|"\s*+"(?!"))*+' if width > 1 else r"\s*+")
    body, names = header[0] + len(header[1].encode().splitlines()), header[1].rstrip(LINE_ENDS)
    for record in dialect.rows(dropwhile(lambda line: line[0] < body, text.lines()), width):
        row = record[1]
        if isinstance(row, Oversized) or not (
            empty.fullmatch(row) or row.removeprefix(BOM).rstrip(LINE_ENDS) == names
        ):
            yield record


def recognises(line: str, delimiters: str = DELIMITERS) -> bool:
    return any(_is_header(line, Dialect(delimiter), ARGUMENTS) for delimiter in delimiters)


def read(text: InputText) -> tuple[Table, Iterator[Record]]:
    origin = Origin(text.name, text.encoding)
    dialect, header = find_header(text, list(map(Dialect, DELIMITERS)), ARGUMENTS)
    try:
        names = dialect.cells(origin.text(header))
        headings = [dialect.value(name).strip() for name in names]
        text.named.check(headings)
        columns = Columns(headings, text.named)
    except Fault as fault:
        raise origin.error(header[0], fault) from None
    rows = rows_below(text, dialect, header, len(names))
    return Table(text.name, text.encoding, dialect, names, columns), rows
