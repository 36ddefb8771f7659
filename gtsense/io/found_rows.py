"""The rows that `parse` writes, and `predict` where it changes the format. OUT's suffix picks theirs."""

from collections.abc import Iterable, Mapping, Sequence, Set
from typing import Any, NamedTuple, Protocol

import msgspec

from gtsense.core.errors import UsageError
from gtsense.io.naming import field_of
from gtsense.io.plain import NOT_TEXT, suffix_of
from gtsense.io.records import Fault
from gtsense.io.rows import TAB, Dialect

SUFFIXES = {
    "jsonl": (".json", ".jsonl", ".ndjson"),
    "csv": (".csv",),
    "tsv": (".tsv", ".tab"),
    "parquet": (".parquet", ".pq"),
}
DELIMITERS = {"csv": ",", "tsv": TAB}
COPIED = "input_"

Group = tuple[
    Iterable[Mapping[str, Any]], Mapping[str, Any]
]  # our rows, and the user's values that each gets

encode = msgspec.json.Encoder(decimal_format="number").encode


def format_in_name(name: str) -> str | None:
    suffix = suffix_of(name)
    return next((format for format, suffixes in SUFFIXES.items() if suffix in suffixes), None)


def output_format(name: str) -> str | None:
    """What the suffix asks for, if we know it."""
    if (suffix := suffix_of(name)) in NOT_TEXT:
        raise UsageError(f"{name}: {suffix} files can't be written. Name a .jsonl, .csv or .tsv file.")
    return format_in_name(name)


def dialect_of(name: str) -> Dialect | None:
    """For a file of text. None stands for JSON Lines."""
    if (format := output_format(name)) == "parquet":
        raise UsageError(f"{name}: only OUT can be Parquet. Name a .jsonl, .csv or .tsv file.")
    return Dialect(DELIMITERS[format]) if format in DELIMITERS else None


def new_key(keys: Set[str]) -> Fault:
    return Fault(
        f"`{min(keys)}` is not in the first row, so OUT has no column for it. "
        "Give IN as a file, or name a .jsonl file as OUT."
    )


def cell_of(value: Any) -> str:
    """Bytes are written in base64, as in JSON."""
    return value if type(value) is str else "" if value is None else _json(value).decode().strip('"')


def _json(value: Any) -> bytes:
    return msgspec.json.format(encode(value), indent=0)


def distinct(names: Sequence[str]) -> list[str]:
    """A header's names, with a number after each that is repeated."""
    kept: dict[str, None] = {}
    for name in names:
        new, number = name, 1
        while new in kept or (number > 1 and new in names):
            new = f"{name}_{(number := number + 1)}"
        kept[new] = None
    return list(kept)


def apart(fields: Sequence[str], columns: Sequence[str]) -> list[str]:
    """Names that no reader takes for our fields. A number won't do: `confidence_2` is read as a later confidence."""
    ours, names = set(map(field_of, fields)), list(columns)
    for place, name in enumerate(names):
        if ours & {field_of(name), field_of(name).rstrip("0123456789")}:
            while name in names:
                name = COPIED + name
            names[place] = name
    return names


class Writer(Protocol):
    @property
    def columns(self) -> Sequence[str]: ...

    def header(self) -> bytes: ...

    def chunk(self, groups: Iterable[Group]) -> bytes: ...


class RowWriter(NamedTuple):
    """Writes our `fields` and a user's columns, which a table must know in advance."""

    dialect: Dialect | None
    fields: Sequence[str]
    columns: Sequence[str] = ()
    last: bool = False  # ours come last, and have names that clash with none

    def header(self) -> bytes:
        return self._line(list(self.fields), self._names(self.columns)) if self.dialect else b""

    def chunk(self, groups: Iterable[Group]) -> bytes:
        return b"".join(self.lines(*group) for group in groups)

    def lines(self, rows: Iterable[Mapping[str, Any]], copied: Mapping[str, Any]) -> bytes:
        if self.dialect:
            cells = [cell_of(copied.get(column)) for column in self.columns]
            return b"".join(self._line([cell_of(row[it]) for it in self.fields], cells) for row in rows)
        theirs = dict(zip(self._names(list(copied)), copied.values(), strict=True))
        return b"".join(_json({**theirs, **row} if self.last else {**row, **theirs}) + b"\n" for row in rows)

    def _names(self, columns: Sequence[str]) -> list[str]:
        return list(columns) if self.last else apart(self.fields, columns)

    def _line(self, ours: list[str], theirs: list[str]) -> bytes:
        assert self.dialect
        return self.dialect.line(list(map(self.dialect.spell, theirs + ours if self.last else ours + theirs)))


def writer_of(
    format: str,
    fields: Sequence[str],
    senses: Sequence[str],
    columns: Sequence[str],
    types: Any = None,
    last: bool = False,
) -> Writer:
    if format != "parquet":
        return RowWriter(Dialect(DELIMITERS[format]) if format in DELIMITERS else None, fields, columns, last)
    from gtsense.io.parquet_output import ParquetWriter

    return ParquetWriter.of(fields, senses, columns, types, last)
