"""The rows that `parse` writes: JSON Lines, CSV or TSV, by the file's suffix."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import msgspec

from gtsense.errors import UsageError
from gtsense.formats import NOT_TEXT
from gtsense.formats.naming import field_of
from gtsense.formats.plain import suffix_of
from gtsense.formats.rows import TAB, Dialect

DELIMITERS = {".csv": ",", ".tsv": TAB, ".tab": TAB}
COPIED = "input_"

encode = msgspec.json.Encoder(decimal_format="number").encode


def dialect_of(name: str) -> Dialect | None:
    """None stands for JSON Lines."""
    if (suffix := suffix_of(name)) in NOT_TEXT:
        raise UsageError(f"{name}: {suffix} files can't be written. Name a .jsonl, .csv or .tsv file.")
    return Dialect(DELIMITERS[suffix]) if suffix in DELIMITERS else None


def cell_of(value: Any) -> str:
    return value if type(value) is str else "" if value is None else _json(value).decode()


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


class RowWriter(NamedTuple):
    """Writes our `fields` and then a user's columns, which a table must know in advance."""

    dialect: Dialect | None
    fields: Sequence[str]
    columns: Sequence[str] = ()

    def header(self) -> bytes:
        return self._line([*self.fields, *self._apart(self.columns)]) if self.dialect else b""

    def lines(self, rows: Iterable[Mapping[str, Any]], copied: Mapping[str, Any]) -> bytes:
        if self.dialect:
            cells = [cell_of(copied.get(column)) for column in self.columns]
            return b"".join(self._line([*(cell_of(row[it]) for it in self.fields), *cells]) for row in rows)
        renamed = dict(zip(self._apart(list(copied)), copied.values(), strict=True))
        return b"".join(_json({**row, **renamed}) + b"\n" for row in rows)

    def _line(self, cells: list[str]) -> bytes:
        assert self.dialect
        return self.dialect.line(list(map(self.dialect.spell, cells)))

    def _apart(self, columns: Sequence[str]) -> list[str]:
        """Names that no reader takes for ours. A number won't do: `confidence_2` is read as a later confidence."""
        ours, names = set(map(field_of, self.fields)), list(columns)
        for place, name in enumerate(names):
            if ours & {field_of(name), field_of(name).rstrip("0123456789")}:
                while name in names:
                    name = COPIED + name
                names[place] = name
        return names
