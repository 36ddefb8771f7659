"""The base of the writers, which turn rows of results into a format's bytes."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import IO, Any, ClassVar, NamedTuple

import msgspec

from gtsense.core.relation import Relation
from gtsense.core.storage import whole_file
from gtsense.io.columns import numbered_fields, prefixed_columns

_FORMULA = re.compile(r'"*[=+\-@\t\r]')
_NUMBER = re.compile(r"[+-](?:[0-9]++(?:[.,][0-9]*+)?|[.,][0-9]++)(?:[eE][+-]?[0-9]++)?")

encode_json = msgspec.json.Encoder(decimal_format="number").encode


class Row(NamedTuple):
    """One row of output."""

    values: Sequence[Any]  # one for each of the layout's fields
    copied: Mapping[str, Any] = {}  # the input's own values, by column
    relation: Relation | None = None  # for the formats that name it by its tokens or its ID
    line: int = 0  # of the input


class Layout(NamedTuple):
    """The columns of an output."""

    fields: tuple[str, ...]  # ours
    columns: tuple[str, ...] = ()  # the input's, as far as they are known in advance
    types: Any = None  # of those, as an Arrow schema; without one they are text
    senses: tuple[str, ...] = ()  # the keys of `probabilities`
    fields_first: bool = False  # as `parse` writes them; `predict` adds its fields after the input's

    def names(self, columns: tuple[str, ...]) -> list[str]:
        """The output's header for an input with these columns. No two of its names clash."""
        if self.fields_first:
            return [*self.fields, *prefixed_columns(self.fields, columns)]
        return [*columns, *numbered_fields(self.fields, columns)]

    def ordered(self, ours: Iterable[Any], copied: Iterable[Any]) -> list[Any]:
        return [*ours, *copied] if self.fields_first else [*copied, *ours]


class DoesNotFit(Exception):
    """Raised by `assemble` for rows that its format can't hold. It has them as the lines of a CSV file."""

    def __init__(self, reason: str, lines: Iterable[bytes]) -> None:
        self.reason, self.lines = reason, lines

    def keep(self, name: str) -> str:
        """Write the rows to a new file beside the one that was asked for, and say so."""
        free = next(
            it for number in count() if not os.path.lexists(it := f"{name}{f'.{number}' * (number > 0)}.csv")
        )
        with whole_file(Path(free)) as draft, draft.open("wb") as file:
            file.writelines(self.lines)
        return f"{name} was not written: {self.reason}. All the rows are in {free} instead."


@dataclass(frozen=True)
class Writer:
    """Gives an output as a header and chunks of rows, which can be written one after another."""

    layout: Layout

    needs_columns: ClassVar[bool] = True  # it must know all of the input's before its first row
    has_room_for_probabilities: ClassVar[bool] = True
    is_for_conll_scorer: ClassVar[bool] = False  # which knows only the shared task's senses
    is_appendable: ClassVar[bool] = True  # its chunks are the file's own bytes; if not, it has `assemble`
    has_parts: ClassVar[bool] = True  # Spark can write it as a folder of files
    takes_any_fields: ClassVar[bool] = True  # and not only a relation's, whose types it knows

    @property
    def kind(self) -> object:
        """Equal for two writers whose files have the same suffix."""
        return type(self)

    @staticmethod
    def types_of(rows: Iterator[Mapping[str, Any]]) -> Any:
        """For a format with types: a schema that fits these rows of JSON."""
        return None

    def header(self) -> bytes:
        return b""

    def chunk(self, rows: Sequence[Row]) -> bytes:
        raise NotImplementedError

    def assemble(self, chunks: Path, target: IO[bytes]) -> None:
        """Make the real file from a file of the header and all the chunks. May raise DoesNotFit."""
        raise NotImplementedError


def spaced_json(value: Any) -> bytes:
    """On one line, with a space after each comma and colon."""
    return msgspec.json.format(encode_json(value), indent=0)


def cell_of(value: Any) -> str:
    """A value as text. Lists and objects become JSON, and bytes base64."""
    if isinstance(value, str):
        return value
    return "" if value is None else spaced_json(value).decode().strip('"')


def guarded(cell: str) -> str:
    """With a leading apostrophe if a spreadsheet would run it as a formula."""
    return f"'{cell}" if _FORMULA.match(cell) and not _NUMBER.fullmatch(cell) else cell


def unguarded(cell: str) -> str:
    """Without the apostrophe that `guarded` may have given it."""
    return cell[1:] if cell.startswith("'") and guarded(cell[1:]) == cell else cell
