"""Parquet, read a few rows at a time. pyarrow is imported only when a file needs it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, NamedTuple

import msgspec

from gtsense.core.errors import GtsenseError
from gtsense.core.libraries import naming_missing_libraries
from gtsense.core.relation import Prediction, Relation
from gtsense.io.found_rows import RowWriter, distinct, encode
from gtsense.io.frames import pair_of
from gtsense.io.naming import ARGUMENTS
from gtsense.io.pairs import Columns
from gtsense.io.protocol import Record
from gtsense.io.records import Fault, Origin
from gtsense.io.text import InputText

BLOCK_ROWS = 256
ROWS_BEFORE = b"gtsense.rows_before"  # in the metadata of a passing copy of part of a file


class Block:
    """Rows that were read together. Their records share it, and so it goes to a worker once."""

    def __init__(self, batch: Any) -> None:
        self.batch, self.names, self.row_bytes = batch, batch.schema.names, batch.nbytes // (len(batch) or 1)
        self._columns: dict[str, list[Any]] = {}
        self._parts: dict[tuple[str, ...], Block] = {}

    def __reduce__(self) -> tuple[type, tuple[Any]]:
        return Block, (self.batch,)

    def column(self, name: str) -> list[Any]:
        """As JSON would hold it, but for bytes."""
        import pyarrow as pa

        if name not in self._columns:
            array = self.batch.column(name)
            if pa.types.is_temporal(array.type):  # Python's own types have no nanoseconds
                array = array.cast(pa.string())
            values = msgspec.to_builtins(array.to_pylist(), builtin_types=(Decimal, bytes), enc_hook=str)
            self._columns[name] = [None if it != it else it for it in values]
        return self._columns[name]

    def part(self, names: tuple[str, ...]) -> "Block":
        if names not in self._parts:
            self._parts[names] = Block(self.batch.select(names))
        return self._parts[names]


@dataclass(frozen=True, eq=False, slots=True)
class Cells(Mapping[str, Any]):
    """A row's values, which are taken out of Arrow only if they are asked for."""

    block: Block
    at: int

    def __getitem__(self, name: str) -> Any:
        return self.block.column(name)[self.at]

    def __iter__(self) -> Iterator[str]:
        return iter(self.block.names)

    def __len__(self) -> int:
        return len(self.block.names)

    def only(self, names: Sequence[str]) -> "Cells":
        return Cells(self.block.part(tuple(names)), self.at)


@dataclass(frozen=True, slots=True)
class Row:
    """Stands in a record where other formats have text."""

    cells: Cells

    def __len__(self) -> int:
        return self.cells.block.row_bytes


class Opened(NamedTuple):
    names: list[str]  # as the file has them
    schema: Any  # in which no name is repeated
    rows_before: int
    records: Iterator[Record]


def open_rows(text: InputText) -> Opened:
    with naming_missing_libraries():
        import pyarrow as pa
        import pyarrow.parquet as pq

    def damaged(error: Exception) -> GtsenseError:
        return GtsenseError(
            f"{text.name} is no whole Parquet file: {str(error).strip().rstrip('.')}. "
            "Copy or write it again, without gzip around it."
        )

    def records() -> Iterator[Record]:
        number = before
        try:
            for group in range(file.num_row_groups):
                for batch in file.iter_batches(BLOCK_ROWS, [group], use_threads=False):
                    batch.validate(full=True)
                    block = Block(batch.rename_columns(names))
                    for at in range(len(batch)):
                        yield (number := number + 1), Row(Cells(block, at))
        except (pa.ArrowException, OSError) as error:
            raise damaged(error) from error

    if not text.disk.seekable():
        raise GtsenseError(f"{text.name}: Parquet is read from its end, so it can't be a pipe. Name a file.")
    try:
        file = pq.ParquetFile(text.disk, buffer_size=2**20, pre_buffer=False, page_checksum_verification=True)
        given = file.schema_arrow
    except (pa.ArrowException, OSError, UnicodeError) as error:
        raise damaged(error) from error
    text.disk.seek(0)  # progress goes by this position
    names, metadata = distinct(given.names), dict(given.metadata or {})
    before = int(metadata.pop(ROWS_BEFORE, 0))
    schema = pa.schema([it.with_name(name) for it, name in zip(given, names, strict=True)], metadata)
    return Opened(given.names, schema, before, records())


class ParquetOrigin(Origin):
    unit = "row"

    def text(self, record: Record) -> Any:
        return record[1].cells

    def quote(self, record: Record) -> str:
        return encode(dict(record[1].cells)).decode()


@dataclass(frozen=True)
class Parquet(ParquetOrigin):
    """Text pairs. As lines of text, they are written as JSON."""

    schema: Any
    headings: list[str]
    columns: Columns
    connectives: bool = False
    format, writes = "parquet", "jsonl"

    def values(self, record: Record) -> Mapping[str, Any]:
        return record[1].cells

    def relation(self, cells: Any, predicted: bool) -> Relation:
        places = self.columns.fields(predicted)
        return pair_of({field: cells[self.headings[place]] for field, place in places.items()})

    def encode(
        self, record: Record, relation: Relation, prediction: Prediction, probabilities: bool
    ) -> bytes:
        added = self.columns.row(relation, prediction, probabilities, self.connectives)
        return RowWriter(None, list(added), last=True).lines([added], record[1].cells)


def recognises(line: str) -> bool:
    return line.startswith("PAR1\x15")


def read(text: InputText) -> tuple[Parquet, Iterator[Record]]:
    names, schema, _, records = open_rows(text)
    try:
        text.named.check(names, ARGUMENTS)
        return Parquet(text.name, text.encoding, schema, schema.names, Columns(names, text.named)), records
    except Fault as fault:
        raise GtsenseError(f"{text.name}: {fault}") from None
