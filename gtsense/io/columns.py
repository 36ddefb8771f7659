"""Which of a user's columns is which field, and names for new columns that clash with none of theirs."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple, Self

from gtsense.core.errors import UsageError

ARGUMENTS = ("arg1", "arg2")
PAIR_FIELDS = (*ARGUMENTS, "connective", "id", "doc", "sense")
TEXT_FIELDS = ("text", "doc", "id")
PREDICTED_FIELDS = ("predicted_sense", "confidence", "probabilities", "predicted_connective")
LISTED = 30  # columns in a message
COPIED = "input_"

ColumnSpec = str | Mapping[str, str] | None
"""What `--columns` or `columns=` was given."""

_NUMBERED = re.compile(r"(predictedsense|confidence|probabilities|predictedconnective)([0-9]{0,9})")


class Fault(Exception):
    """What is wrong with a record or a header, and how to mend it. Whoever catches it adds the place."""


@lru_cache(maxsize=1024)
def field_of(name: str) -> str:
    """A column's name without its case, spaces, hyphens and underscores."""
    return "".join(name.casefold().split()).replace("_", "").replace("-", "")


class ColumnNames(NamedTuple):
    """The fields that a table is read for. One that `--columns` doesn't rename goes by its own name."""

    fields: tuple[str, ...] = PAIR_FIELDS
    needed: tuple[str, ...] = ARGUMENTS
    renamed: tuple[tuple[str, str], ...] = ()  # each field with its column
    optional: tuple[str, ...] = ()  # renamed fields whose column a file may lack
    sheet: str | None = None  # of a workbook; without one, the columns show which is meant

    @classmethod
    def of_pairs(
        cls, spec: ColumnSpec = None, optional: tuple[str, ...] = (), sheet: str | None = None
    ) -> Self:
        return cls(PAIR_FIELDS, ARGUMENTS, _renamed(spec, PAIR_FIELDS), optional, sheet)

    @classmethod
    def of_texts(cls, spec: ColumnSpec = None, sheet: str | None = None) -> Self:
        return cls(TEXT_FIELDS, ("text",), _renamed(spec, TEXT_FIELDS), sheet=sheet)

    def column(self, field: str) -> str:
        return dict(self.renamed).get(field, field)

    def read_as(self, columns: Sequence[str]) -> list[str]:
        """Each column's field. A field's own name means nothing once another column has that field."""
        plain = fields = list(map(field_of, columns))
        for field, column in self.renamed:
            places = {at for at, name in enumerate(columns) if name == column} or {
                at for at, name in enumerate(plain) if name == field_of(column)
            }
            if places or field not in self.optional:
                fields = [
                    field if at in places else "" if it == field else it for at, it in enumerate(fields)
                ]
        return fields

    def lacking(self, columns: Sequence[str]) -> list[str]:
        """The fields that are needed or renamed, and have no column."""
        wanted = [*self.needed, *(field for field, _ in self.renamed if field not in self.optional)]
        found = self.read_as(columns)
        return [field for field in dict.fromkeys(wanted) if field not in found]

    def missing(self, fields: Sequence[str], columns: Sequence[str]) -> Fault:
        shown = [repr(name[:40]) for name in columns[:LISTED]] + ["..."] * (len(columns) > LISTED)
        flag = dict(self.renamed) | dict.fromkeys(fields, "NAME")
        return Fault(
            f"`{self.column(fields[0])}` is missing. The columns are {', '.join(shown) or 'none'}. "
            f"Say which to read with --columns {','.join(map('='.join, flag.items()))}."
        )

    @lru_cache(maxsize=64)  # noqa: B019
    def find(self, columns: tuple[str, ...]) -> dict[str, str]:
        """The column of each field that has one. Raises Fault if a needed one has none, or any has two."""
        found: dict[str, str] = {}
        for column, field in zip(columns, self.read_as(columns), strict=True):
            if field in found:
                raise Fault(f"`{self.column(field)}` is given twice. Rename or remove one.")
            if field in self.fields:
                found[field] = column
        if lacking := [field for field in self.needed if field not in found]:
            raise self.missing(lacking, columns)
        return found

    def check(self, header: Sequence[str]) -> None:
        """Raise Fault unless each field that is needed or renamed has exactly one column."""
        if lacking := self.lacking(header):
            raise self.missing(lacking, header)
        self.find(tuple(header))


OWN_NAMES = ColumnNames()
"""Pairs, whose fields have their own names."""


def _renamed(spec: ColumnSpec, fields: Sequence[str]) -> tuple[tuple[str, str], ...]:
    if isinstance(spec, Mapping):
        given = [(str(field), str(column)) for field, column in spec.items()]
    else:  # a column's name may hold a comma
        given = [it.partition("=")[::2] for it in re.split(r",(?=[\w ]+=)", str(spec or "")) if it]
    renamed: dict[str, str] = {}
    for field, column in ((field_of(field), column.strip()) for field, column in given):
        if field not in fields or not column:
            raise UsageError(
                f"--columns {spec}: write FIELD=COLUMN, with commas between several. "
                f"The fields are {', '.join(fields)}."
            )
        if field in renamed or column in renamed.values():
            twice = field if field in renamed else column
            raise UsageError(f"--columns {spec}: {twice} is given twice. Give it once.")
        renamed[field] = column
    return tuple(renamed.items())


@lru_cache(maxsize=64)
def predicted_columns(columns: tuple[str, ...]) -> dict[str, tuple[int, str]]:
    """For each field that `predict` has added to these columns, the number and name of the latest."""
    latest: dict[str, tuple[int, str]] = {}
    by_field = {field_of(name): name for name in PREDICTED_FIELDS}
    for column in columns:
        if match := _NUMBERED.fullmatch(field_of(column)):
            field = by_field[match[1]]
            latest[field] = max(latest.get(field, (0, "")), (int(match[2] or 1), column))
    return latest


def latest_predictions(row: Mapping[str, Any]) -> dict[str, Any]:
    """The values of the fields that `predict` or `parse` last added to a row."""
    return {field: row[column] for field, (_, column) in predicted_columns(tuple(row)).items()}


@lru_cache(maxsize=64)
def numbered_fields(fields: tuple[str, ...], columns: tuple[str, ...]) -> list[str]:
    """Names for the fields that `predict` adds: `confidence_2` where `confidence` is taken."""
    latest = predicted_columns(columns)
    return [f"{field}_{latest[field][0] + 1}" if field in latest else field for field in fields]


@lru_cache(maxsize=64)
def prefixed_columns(fields: tuple[str, ...], columns: tuple[str, ...]) -> list[str]:
    """Names for the columns that `parse` copies: `input_type` for one that would be taken for a field."""
    ours, taken, names = set(map(field_of, fields)), set(columns), []
    if "predicted_sense" in fields:
        ours.add("sense")  # which would be taken for a correction
    for name in columns:
        if ours & {field_of(name), field_of(name).rstrip("0123456789")}:
            while name in taken:
                name = COPIED + name
            taken.add(name)
        names.append(name)
    return names


def distinct(header: Iterable[str]) -> list[str]:
    """A header's names, with a number after each that is repeated."""
    names = list(header)
    taken, counts = set(names), Counter[str]()
    for place, name in enumerate(names):
        counts[name] += 1
        if counts[name] > 1:
            while (numbered := f"{name}_{counts[name]}") in taken:
                counts[name] += 1
            names[place] = numbered
            taken.add(numbered)
    return names
