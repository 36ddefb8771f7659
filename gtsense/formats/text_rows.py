"""Documents as the rows of a table or of JSON Lines."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from decimal import Decimal
from itertools import chain
from typing import Any, NamedTuple

import msgspec

from gtsense.formats.found_rows import cell_of, distinct
from gtsense.formats.json_records import json_records
from gtsense.formats.jsonl import json_object
from gtsense.formats.naming import field_of
from gtsense.formats.plain import Refused, Text, TextOrigin, check_plain
from gtsense.formats.protocol import Record
from gtsense.formats.records import TOO_DEEP, Fault
from gtsense.formats.rows import TAB, Dialect
from gtsense.formats.table import DELIMITERS, find_header, row_cells, rows_below
from gtsense.formats.text import InputText

TEXT, NAMES = "text", ("doc", "id")
MAX_ROW_LINES = 4_000_000
_SHAPE = f"Give each document as an object with `{TEXT}`."


class Fields(NamedTuple):
    """What a row's columns are for."""

    text: str
    names: list[str]  # the first that has a value names the document
    others: list[str]

    @classmethod
    def among(cls, columns: Iterable[str]) -> "Fields":
        columns, found = list(columns), {}
        for column in columns:
            if (field := field_of(column)) in found:
                raise Fault(f"`{field}` is given twice. Rename or remove one.")
            if field in (TEXT, *NAMES):
                found[field] = column
        if TEXT not in found:
            raise Fault(f"`{TEXT}` is missing. {_SHAPE}")
        names = [found[field] for field in NAMES if field in found]
        return cls(found[TEXT], names, [it for it in columns if it not in (found[TEXT], *names[:1])])


class TextRows:
    """An open file of rows. A document without a name gets `prefix` and the number of its row."""

    def __init__(self, text: InputText, format: str, prefix: str = "") -> None:
        self._origin, self._prefix = TextOrigin(text.name, text.encoding), prefix
        self._values: Callable[[str], dict[str, Any]] = _json_values
        self._header: list[str] | None = None
        line = 1
        try:
            check_plain(next(text.ahead(), "")[:100], text.encoding)
            if format == "jsonl":
                self._records = json_records(text, self._origin.noun)
                return
            delimiters = dict.fromkeys(TAB * (format == "tsv") + DELIMITERS)  # a single column shows none
            dialects = (Dialect(it, text.limit, MAX_ROW_LINES) for it in delimiters)
            dialect, header = find_header(text, dialects, [TEXT], f"Name a column {TEXT}")
            line = header[0]
            names = [dialect.value(cell).strip() for cell in dialect.cells(self._origin.text(header))]
            places = {TEXT: names.index(Fields.among(names).text)}
        except Fault as fault:
            raise self._origin.error(line, fault) from None
        names = distinct(names)
        self._header = Fields.among(names).others
        self._records = rows_below(text, dialect, header, len(names))
        self._values = lambda row: dict(
            zip(names, map(dialect.value, row_cells(row, dialect, len(names), places, [TEXT])), strict=True)
        )

    def first_columns(self) -> list[str]:
        """Those to be copied, as the header shows them, or else the first good row."""
        if self._header is not None:
            return self._header
        seen, columns = [], []
        for record in self._records:
            seen.append(record)
            with suppress(Fault, RecursionError):
                columns = list(self._text(record, 0).columns)
                break
        self._records = chain(seen, self._records)
        return columns

    def texts(self, columns: list[str] | None = None) -> Iterator[Record]:
        """Each row as a `Text`, or else `Refused`: so is one with other than the given `columns`."""
        for number, record in enumerate(self._records, 1):
            try:
                text = self._text(record, number)
                if columns is not None and (new := text.columns.keys() - columns):
                    raise Fault(
                        f"`{min(new)}` is not in the first row, so OUT has no column for it. "
                        "Give IN as a file, or name a .jsonl file as OUT."
                    )
            except (Fault, RecursionError) as fault:
                error = self._origin.error(record[0], fault if isinstance(fault, Fault) else TOO_DEEP)
                yield record[0], Refused(self._origin.quote(record), str(error))
            else:
                yield record[0], text

    def _text(self, record: Record, number: int) -> Text:
        values = self._values(self._origin.text(record))
        fields = Fields.among(values)
        if isinstance(values[fields.text], list | dict):
            raise Fault(f"`{TEXT}` is a list or an object. Give it as a string.")
        text = cell_of(values[fields.text])
        check_plain(text, self._origin.encoding)
        name = next(
            filter(None, (cell_of(values[it]).strip() for it in fields.names)), f"{self._prefix}{number}"
        )
        return Text(name, text, False, {column: values[column] for column in fields.others})


def _json_values(row: str) -> dict[str, Any]:
    try:
        values = json_object(row, _SHAPE, Decimal)
        msgspec.json.encode(values)
    except UnicodeEncodeError:
        raise Fault("a value holds half of a \\u surrogate pair. Complete or remove it.") from None
    except ArithmeticError:
        raise Fault("a number is out of range. Give it as a string.") from None
    return values
