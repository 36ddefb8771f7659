"""Documents as the rows of a table, of JSON Lines or of Parquet."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import chain
from typing import Any, NamedTuple

from gtsense.core.errors import GtsenseError
from gtsense.io.found_rows import cell_of, distinct, new_key
from gtsense.io.frames import text_of
from gtsense.io.json_records import json_records
from gtsense.io.jsonl import json_values, with_named_keys
from gtsense.io.naming import TEXT_FIELDS, Named, field_of
from gtsense.io.parquet import Cells, ParquetOrigin, open_rows
from gtsense.io.plain import Refused, Text, TextOrigin, check_plain
from gtsense.io.protocol import Record
from gtsense.io.records import TOO_DEEP, Fault, Origin
from gtsense.io.rows import TAB, Dialect
from gtsense.io.table import DELIMITERS, find_header, row_cells, rows_below
from gtsense.io.text import InputText

TEXT, DOC, ID = TEXT_FIELDS
MAX_ROW_LINES = 4_000_000
_SHAPE = f"Give each document as an object with `{TEXT}`."


class Fields(NamedTuple):
    """What a row's columns are for."""

    text: str
    names: list[str]  # the first that has a value names the document
    others: list[str]

    @classmethod
    def among(cls, columns: Iterable[str], named: Named, typed: bool = False) -> "Fields":
        """`doc` is always text, so where columns are `typed` the one that it comes from is copied too."""
        columns, found = list(columns), {}
        for column, field in zip(columns, named.fields(columns), strict=True):
            if field in found:
                raise Fault(f"`{named.column(field)}` is given twice. Rename or remove one.")
            if field in TEXT_FIELDS:
                found[field] = column
        if TEXT not in found:
            raise named.missing([TEXT], columns)
        order = sorted((DOC, ID), key=lambda field: field not in dict(named.columns))
        names = [found[field] for field in order if field in found]
        used = [found[TEXT], *(it for it in names[:1] if not typed or field_of(it) == DOC)]
        return cls(found[TEXT], names, [it for it in columns if it not in used])


class TextRows:
    """An open file of rows. A document without a name gets `prefix` and the number of its row."""

    def __init__(self, text: InputText, format: str, prefix: str = "") -> None:
        self._named, self._prefix, self._before = text.named, prefix, 0
        self._origin: Origin = (ParquetOrigin if format == "parquet" else TextOrigin)(
            text.name, text.encoding
        )
        self._fields: Fields | None = None  # where all rows have the same
        self._values: Callable[[Any], Mapping[str, Any]]
        self.types: Any = None  # an Arrow schema
        if format == "parquet":
            self._open_parquet(text)
            return
        try:
            check_plain(next(text.ahead(), "")[:100], text.encoding)
        except Fault as fault:
            raise self._origin.error(1, fault) from None
        if format == "jsonl":
            self._records = with_named_keys(self._origin, json_records(text, self._origin.noun), text.named)
            self._values = lambda row: json_values(row, _SHAPE)
        else:
            self._open_table(text, format)

    def _open_parquet(self, text: InputText) -> None:
        names, self.types, self._before, self._records = open_rows(text)
        self._values = lambda cells: cells
        try:
            self._take_header(names)
        except Fault as fault:
            raise GtsenseError(f"{text.name}: {fault}") from None

    def _open_table(self, text: InputText, format: str) -> None:
        delimiters = dict.fromkeys(TAB * (format == "tsv") + DELIMITERS)  # a single column shows none
        dialect, header = find_header(
            text, [Dialect(it, text.limit, MAX_ROW_LINES) for it in delimiters], [TEXT]
        )
        try:
            names = [dialect.value(cell).strip() for cell in dialect.cells(self._origin.text(header))]
            places, names = {TEXT: names.index(self._take_header(names).text)}, distinct(names)
        except Fault as fault:
            raise self._origin.error(header[0], fault) from None
        self._records = rows_below(text, dialect, header, len(names))
        self._values = lambda row: dict(
            zip(names, map(dialect.value, row_cells(row, dialect, len(names), places, [TEXT])), strict=True)
        )

    def _take_header(self, names: list[str]) -> Fields:
        self._named.check(names)
        Fields.among(names, self._named)  # refuses a repeated field
        self._fields = Fields.among(distinct(names), self._named, self.types is not None)
        return self._fields

    def first_columns(self) -> list[str]:
        """Those to be copied, as the header shows them, or else the first good row."""
        if self._fields:
            return self._fields.others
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
        for number, record in enumerate(self._records, self._before + 1):
            try:
                text = self._text(record, number)
                if columns is not None and (new := text.columns.keys() - columns):
                    raise new_key(new)
            except (Fault, RecursionError) as fault:
                error = self._origin.error(record[0], fault if isinstance(fault, Fault) else TOO_DEEP)
                yield record[0], Refused(self._origin.quote(record), str(error))
            else:
                yield record[0], text

    def _text(self, record: Record, number: int) -> Text:
        values = self._values(self._origin.text(record))
        fields = self._fields or Fields.among(values, self._named)
        copied: Mapping[str, Any]
        if isinstance(values, Cells):
            text, copied = text_of(TEXT, values[fields.text]), values.only(fields.others)
        elif isinstance(values[fields.text], list | dict):
            raise Fault(f"`{TEXT}` is a list or an object. Give it as a string.")
        else:
            text, copied = cell_of(values[fields.text]), {it: values[it] for it in fields.others}
        check_plain(text, self._origin.encoding)
        name = next(
            filter(None, (cell_of(values[it]).strip() for it in fields.names)), f"{self._prefix}{number}"
        )
        return Text(name, text, False, copied)
