"""Parquet, read a few rows at a time. pyarrow is imported only when a file needs it.

A Parquet file can't be appended to. So each chunk of output is an Arrow stream, and the job's end joins them.
"""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from io import BufferedReader
from itertools import islice
from pathlib import Path
from typing import IO, Any

import msgspec

from gtsense.core.errors import GtsenseError
from gtsense.core.libraries import naming_missing_libraries
from gtsense.io.columns import ColumnNames, Fault, distinct
from gtsense.io.files import InputFile
from gtsense.io.records import Reader, Record, Source
from gtsense.io.writing import Layout, Row, Writer, cell_of, encode_json

BLOCK_ROWS = 256
GROUP_BYTES, GROUP_CHUNKS = 32 * 2**20, 100  # of a row group in the output
ROWS_BEFORE = b"gtsense.rows_before"  # in the metadata of a passing copy of part of a file


def _arrow() -> Any:
    with naming_missing_libraries():
        import pyarrow.parquet
    return pyarrow


class Block:
    """Rows that were read together. Their records share it, and so it goes to a worker once."""

    def __init__(self, batch: Any) -> None:
        self.batch, self.names = batch, batch.schema.names
        self._columns: dict[str, list[Any]] = {}
        self._parts: dict[tuple[str, ...], Block] = {}

    def __reduce__(self) -> tuple[type, tuple[Any]]:
        return Block, (self.batch,)

    def column(self, name: str) -> list[Any]:
        """As JSON would hold it, but for bytes."""
        if name not in self._columns:
            array, pa = self.batch.column(name), _arrow()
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


@dataclass(frozen=True)
class ParquetReader(Reader):
    format, unit, is_typed = "parquet", "row", True

    def row(self, content: Cells) -> Mapping[str, Any]:
        return content

    def part(self, row: Any, columns: tuple[str, ...]) -> Mapping[str, Any]:
        return Cells(row.block.part(columns), row.at)

    def size(self, content: Cells) -> int:
        return content.block.batch.get_total_buffer_size() // len(content.block.batch)

    def as_text(self, content: Cells) -> str:
        return encode_json(dict(content)).decode()

    def writer(self, layout: Layout) -> Writer:
        return ParquetWriter(layout)


def recognises(line: str) -> bool:
    return line.startswith("PAR1\x15")


def read(file: InputFile, names: ColumnNames) -> Source:
    pa = _arrow()

    def damaged(error: Exception) -> GtsenseError:
        return GtsenseError(
            f"{file.name} is no whole Parquet file: {str(error).strip().rstrip('.')}. "
            "Copy or write it again, without gzip around it."
        )

    def records(number: int) -> Iterator[Record]:
        try:
            for group in range(opened.num_row_groups):
                for batch in opened.iter_batches(BLOCK_ROWS, [group], use_threads=False):
                    batch.validate(full=True)
                    block = Block(batch.rename_columns(schema.names).cast(schema))
                    for at in range(len(batch)):
                        yield (number := number + 1), Cells(block, at)
        except (pa.ArrowException, OSError) as error:
            raise damaged(error) from error

    if not file.binary.seekable():
        raise GtsenseError(f"{file.name}: Parquet is read from its end, so it can't be a pipe. Name a file.")
    try:
        opened = pa.parquet.ParquetFile(
            file.binary, buffer_size=2**20, pre_buffer=False, page_checksum_verification=True
        )
        given = opened.schema_arrow
        names.check(given.names)
    except (pa.ArrowException, OSError, UnicodeError) as error:
        raise damaged(error) from error
    except Fault as fault:
        raise GtsenseError(f"{file.name}: {fault}") from None
    file.binary.seek(0)  # progress goes by this position
    metadata = dict(given.metadata or {})
    before = int(metadata.pop(ROWS_BEFORE, 0))
    schema = pa.schema(map(_field, given, distinct(given.names)), metadata)
    reader = ParquetReader(file.name, file.encoding, names, columns=schema.names, types=schema)
    return Source(reader, records(before), file.position)


def _field(given: Any, name: str) -> Any:
    """Each row group has its own dictionary of a column's values. Joined, they may outgrow a narrow index."""
    pa, type = _arrow(), given.type
    if pa.types.is_dictionary(type):
        type = pa.dictionary(pa.int32(), type.value_type, type.ordered)
    elif pa.types.is_list(type):
        type = pa.list_(_field(type.value_field, type.value_field.name))
    elif pa.types.is_struct(type):
        type = pa.struct([_field(it, it.name) for it in type])
    return given.with_name(name).with_type(type)


@dataclass(frozen=True)
class ParquetWriter(Writer):
    """The input's columns keep their types."""

    is_appendable = takes_any_fields = False

    def __post_init__(self) -> None:
        _arrow()  # a light install learns before any work that it lacks the library

    @staticmethod
    def types_of(rows: Iterator[Mapping[str, Any]]) -> Any:
        """A schema for rows of JSON. Objects, and values of mixed types, are kept as their JSON text."""
        pa, found = _arrow(), dict[str, Any]()
        while batch := list(islice(rows, 1000)):
            for key in dict.fromkeys(key for row in batch for key in row):
                known = found.get(key, pa.null())
                found[key] = None if known is None else _widened(known, [row.get(key) for row in batch])
        return pa.schema(
            [(key, pa.string() if it is None or "null" in str(it) else it) for key, it in found.items()]
        )

    @cached_property
    def _types(self) -> tuple[list[Any], list[Any]]:
        """Of our fields, and of the input's columns."""
        pa, layout = _arrow(), self.layout
        spans = pa.list_(pa.list_(pa.int64()))
        special = {
            "confidence": pa.float64(),
            "probabilities": pa.struct([(it, pa.float64()) for it in layout.senses]),
        }
        ours = [spans if it.endswith("_spans") else special.get(it, pa.string()) for it in layout.fields]
        return ours, [
            pa.string() if layout.types is None else layout.types.field(it).type for it in layout.columns
        ]

    @cached_property
    def _schema(self) -> Any:
        layout = self.layout
        # Where the rows are the input's own, pandas's notes on them still hold.
        metadata = None if layout.fields_first or layout.types is None else layout.types.metadata
        return _arrow().schema(
            zip(layout.names(layout.columns), layout.ordered(*self._types), strict=True), metadata
        )

    def header(self) -> bytes:
        return self.chunk([])

    def chunk(self, rows: Sequence[Row]) -> bytes:
        pa, (our_types, their_types) = _arrow(), self._types
        sink = pa.BufferOutputStream()
        with pa.ipc.new_stream(sink, self._schema) as stream:
            if rows:
                ours = map(pa.array, zip(*(row.values for row in rows), strict=True), our_types)
                copied: list[Any] = [row.copied for row in rows]
                if isinstance(copied[0], Cells) and their_types:
                    theirs = pa.Table.from_batches(_slices(copied)).combine_chunks().columns
                else:
                    theirs = map(
                        _array, ([row.get(it) for row in copied] for it in self.layout.columns), their_types
                    )
                stream.write(pa.Table.from_arrays(self.layout.ordered(ours, theirs), schema=self._schema))
        return sink.getvalue().to_pybytes()

    def assemble(self, chunks: Path, target: IO[bytes]) -> None:
        pa = _arrow()
        with chunks.open("rb") as streams:
            tables = arrow_tables(streams)
            with pa.parquet.ParquetWriter(target, next(tables).schema) as file:
                while group := list(_row_group(tables)):
                    file.write_table(pa.concat_tables(group).unify_dictionaries())


def _slices(rows: list[Cells]) -> Iterator[Any]:
    """The rows as runs of the batches that they were read in."""
    first, length = rows[0], 0
    for row in rows:
        if row.block is not first.block or row.at != first.at + length:
            yield first.block.batch.slice(first.at, length)
            first, length = row, 0
        length += 1
    yield first.block.batch.slice(first.at, length)


def _array(values: list[Any], type: Any) -> Any:
    pa = _arrow()
    if type == pa.string():
        return pa.array([None if it is None else cell_of(it) for it in values], type)
    return pa.array(json.loads(encode_json(values), parse_int=float if "double" in str(type) else int), type)


def _widened(known: Any, values: list[Any]) -> Any:
    pa = _arrow()
    try:
        schemas = [pa.schema([("", it)]) for it in (known, pa.array(json.loads(encode_json(values))).type)]
        type = pa.unify_schemas(schemas, promote_options="permissive").types[0]
    except (pa.ArrowException, OverflowError):
        return None
    return None if "struct" in str(type) else type


def arrow_tables(chunks: BufferedReader) -> Iterator[Any]:
    while chunks.peek(1):
        yield _arrow().ipc.open_stream(chunks).read_all()


def _row_group(tables: Iterable[Any]) -> Iterator[Any]:
    size = 0
    for table in islice(filter(len, tables), GROUP_CHUNKS):
        yield table
        if (size := size + table.nbytes) > GROUP_BYTES:
            return
