"""Records, and the base of the readers that turn them into rows.

Splitting a file into records is cheap, and happens where the file is read. Decoding a record may happen in a
worker, and a bad one fails only then, so that it spoils no other.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar, NamedTuple, TypeVar

from gtsense.core.errors import GtsenseError
from gtsense.core.relation import Relation
from gtsense.io.columns import ColumnNames, Fault
from gtsense.io.pairs import relation_of
from gtsense.io.writing import Layout, Writer

MAX_BYTES = 10 * 2**20  # of a relation
QUOTED = 200  # characters of a record that is too large to quote whole
TOO_DEEP = "the JSON is nested too deeply. Remove the deeply nested value."
MASKED = "the text is masked with underscores, as DISRPT ships licensed corpora"
UNMASK = "Restore it with DISRPT's process_underscore_2025.py."

Record = tuple[int, Any]
"""The number of a line or row, and its undecoded content. It can be sent to another process."""

T = TypeVar("T")


class BadRecord(NamedTuple):
    """Takes the place of content that the reader could already tell is bad."""

    quote: str  # for the file of rejects
    reason: str


class Masked(GtsenseError):
    """A sound record whose text is withheld, so that no model may read it."""


def undecodable(encoding: str, what: str = "the text") -> str:
    return (
        f"{what} is not valid {encoding}. Name the file's encoding with --encoding "
        "(such as cp1252 or utf-16), or save it as UTF-8."
    )


@dataclass(frozen=True)
class Reader:
    """Decodes one file's records. It holds no open file, so it can be sent to another process."""

    name: str  # of the file, for messages
    encoding: str
    names: ColumnNames
    _: KW_ONLY
    columns: list[str] | None = None  # no two alike; None where each row has its own keys
    types: Any = None  # of the columns, as an Arrow schema, where the format has types

    format: ClassVar[str]
    unit: ClassVar[str] = "line"  # what a record's number counts
    is_table: ClassVar[bool] = True  # its columns are the user's, and can be written in any table's format
    is_typed: ClassVar[bool] = False  # a number in a column of text is a mistake
    gives_connectives: ClassVar[bool] = False  # a relation without one is known to have none

    @property
    def language(self) -> str:
        """What the file says of its own, if anything."""
        return ""

    def row(self, content: Any) -> Mapping[str, Any]:
        """A record's values by column. Raises Fault."""
        raise NotImplementedError

    def part(self, row: Mapping[str, Any], columns: tuple[str, ...]) -> Mapping[str, Any]:
        """Only these columns of a row."""
        return {column: row[column] for column in columns}

    def size(self, content: Any) -> int:
        """Roughly a record's characters."""
        return len(content)

    def writer(self, layout: Layout) -> Writer:
        """Writes rows in this file's own format."""
        raise NotImplementedError

    def relation(self, content: Any, predicted: bool = False) -> Relation:
        """A record's relation, with its gold senses or else its `predicted` one. Raises Fault or Masked."""
        return self.pair(self.row(content), predicted)

    def row_and_relation(self, content: Any) -> tuple[Mapping[str, Any], Relation]:
        row = self.row(content)
        return row, self.pair(row) if self.is_table else self.relation(content)

    def pair(self, row: Mapping[str, Any], predicted: bool = False) -> Relation:
        return relation_of(row, self.names, predicted, self.is_typed)

    def decode(self, record: Record, read: Callable[..., T], *arguments: object) -> T:
        """Call `read`, such as `row` or `relation`, on a record's content. An error names the file and the line."""
        number, content = record
        try:
            if type(content) is BadRecord:
                raise Fault(content.reason)
            return read(content, *arguments)
        except Fault as fault:
            raise self.error(number, fault) from None
        except RecursionError:
            raise self.error(number, TOO_DEEP) from None
        except Masked:
            raise Masked(f"{self.name}, {self.unit} {number}: {MASKED}. {UNMASK}") from None

    def error(self, number: int, reason: object) -> GtsenseError:
        return GtsenseError(f"{self.name}, {self.unit} {number}: {reason}")

    def quote(self, content: Any) -> str:
        """The record as the file of rejects shows it."""
        return content.quote if type(content) is BadRecord else self.as_text(content)

    def as_text(self, content: Any) -> str:
        return content.rstrip("\r\n")


class Source(NamedTuple):
    """An open input. In a table, None is the content of a row that is empty or repeats the header."""

    reader: Reader
    all_records: Iterator[Record]
    position: Callable[[], int]  # bytes read so far, for progress
    is_placeholder: Callable[[Any], bool] = lambda content: False  # it says that a document has no relations

    @property
    def records(self) -> Iterator[Record]:
        return (it for it in self.all_records if it[1] is not None and not self.is_placeholder(it[1]))
