"""Rows and cells of delimited text, kept as they are spelt.

The csv module can't do it: it forgets which cells were quoted, takes the quotation marks of an unquoted TSV
for quoting, and swallows the rows after a quote that never closes.
"""

import re
from collections import deque
from collections.abc import Iterator

from gtsense.io.protocol import Oversized, Record
from gtsense.io.records import MAX_BYTES, Fault
from gtsense.io.text import LINE_ENDS, OVERSIZED_START

TAB = "\t"
MAX_ROW_LINES = 50_000
SEARCHED = 10  # times the limit of lines, so that those of a row over it aren't taken for rows

_INSIDE = r'[^"]*+(?:""[^"]*+)*+'
_FORMULA = re.compile(r'"*[=+\-@\t\r]')
_NUMBER = re.compile(r"[+-](?:[0-9]++(?:[.,][0-9]*+)?|[.,][0-9]++)(?:[eE][+-]?[0-9]++)?")


class Dialect:
    """RFC 4180 with one delimiter. With tabs, quoting is optional: a quote that quotes no cell is text."""

    def __init__(self, delimiter: str, max_bytes: int = MAX_BYTES, max_lines: int = MAX_ROW_LINES) -> None:
        self.delimiter, self._max_bytes, self._max_lines = delimiter, max_bytes, max_lines
        between = re.escape(delimiter)
        pad = "" if delimiter == TAB else " *+"
        cell = rf'(?>{pad}"{_INSIDE}"{pad}(?={between}|\Z)|[^{between}]*+)'
        unclosed = rf'{pad}"{_INSIDE}\Z'
        self._cell = re.compile(rf"{between}({cell})")
        self._quoted = re.compile(rf'{pad}"({_INSIDE})"{pad}')
        self._ends_open = re.compile(rf"(?:(?!{unclosed}){cell}{between})*+{unclosed}")
        self._goes_on = re.compile(rf'{_INSIDE}(?:\Z|("){pad}(?=[{between}\r\n]|\Z))')

    def rows(self, lines: Iterator[Record], width: int) -> Iterator[Record]:
        """Join the lines of each row. A line whose quote never closes stands alone, and spoils no other."""
        unread: deque[Record] = deque()
        while record := unread.popleft() if unread else next(lines, None):
            number, line = record
            if not isinstance(line, Oversized) and '"' in line and self._ends_open.match(line):
                taken: list[Record] = []
                if not self._closes(line, width, unread, lines, taken):
                    unread.extendleft(reversed(taken))
                elif len(taken) > self._max_lines:
                    reason = (
                        f"the row is over the limit of {self._max_lines:,} lines. Shorten its quoted cell."
                    )
                    line = Oversized(line[:OVERSIZED_START], reason)
                else:
                    line += "".join(more for _, more in taken)
            yield number, line

    def _closes(
        self, line: str, width: int, unread: deque[Record], lines: Iterator[Record], taken: list[Record]
    ) -> bool:
        size, open_cells = len(line), 1
        whole = self._fills(line, width)
        while size <= self._max_bytes and len(taken) < SEARCHED * self._max_lines and open_cells <= width:
            if not (record := unread.popleft() if unread else next(lines, None)):
                break
            taken.append(record)
            more = record[1]
            if isinstance(more, Oversized) or (whole and self._fills(more, width)):
                break
            if not (rest := self._goes_on.match(more)):
                break
            if rest[1]:
                if not self._ends_open.match(more, rest.end()):
                    return True
                open_cells += 1
            size += len(more)
        return False

    def _fills(self, line: str, width: int) -> bool:
        """Whether the line is a whole row of an unquoted TSV. With one column, no line shows that."""
        return self.delimiter == TAB and line.count(TAB) == width - 1 > 0

    def cells(self, row: str, width: int = 0) -> list[str]:
        """Each cell as it is spelt, with its quotes."""
        row = row.rstrip(LINE_ENDS)
        if '"' not in row:
            return row.split(self.delimiter)
        cells = self._cell.findall(self.delimiter + row)
        if self.delimiter == TAB:
            one_line = "\n" not in row and "\r" not in row
            return row.split(TAB) if one_line and self._fills(row, width) else cells
        for number, cell in enumerate(cells, 1):
            if cell.startswith('"') and not self._quoted.fullmatch(cell):
                raise Fault(
                    f"the quote that opens cell {number} doesn't close at the cell's end, within a row's limits "
                    f"of {self._max_bytes >> 20} MB and {self._max_lines:,} lines. Put the whole cell in quotes, "
                    "and double each quote inside it."
                )
        return cells

    def value(self, cell: str) -> str:
        quoted = '"' in cell and self._quoted.fullmatch(cell)
        return quoted[1].replace('""', '"') if quoted else cell

    def spell(self, value: str) -> str:
        special = value.startswith('"') if self.delimiter == TAB else '"' in value
        if special or self.delimiter in value or "\n" in value or "\r" in value:
            return '"' + value.replace('"', '""') + '"'
        return value

    def line(self, cells: list[str]) -> bytes:
        """A row of output, in which no cell is one that a spreadsheet would run."""
        return (self.delimiter.join(map(self._inert, cells)) + "\n").encode()

    def _inert(self, cell: str) -> str:
        if quoted := '"' in cell and self._quoted.fullmatch(cell):
            value = quoted[1]
            return f'"\'{value}"' if value[:1] != '"' and _runs(value) else f'"{value}"'
        return f"'{cell}" if _runs(cell) else cell


def unguarded(value: str) -> str:
    """A label that `Dialect.line` wrote, without the apostrophe that it may have been given."""
    return value[1:] if value.startswith("'") and _runs(value[1:]) else value


def _runs(value: str) -> bool:
    return bool(_FORMULA.match(value)) and not _NUMBER.fullmatch(value)
