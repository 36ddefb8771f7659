"""Rows on their way to Parquet. Import this only for such an OUT: it needs pyarrow.

A Parquet file can't be added to. So each chunk of output is an Arrow stream, and the job's end joins them.
"""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from io import BufferedReader
from itertools import islice
from pathlib import Path
from typing import IO, Any, NamedTuple, Self

import pyarrow as pa
import pyarrow.parquet as pq

from gtsense.io.found_rows import Group, apart, cell_of, encode
from gtsense.io.parquet import Cells

GROUP_BYTES = 32 * 2**20
GROUP_CHUNKS = 100


class ParquetWriter(NamedTuple):
    """As `RowWriter`. A user's columns keep their types."""

    schema: pa.Schema
    fields: Sequence[str]
    columns: Sequence[str]
    last: bool

    @classmethod
    def of(
        cls, fields: Sequence[str], senses: Sequence[str], columns: Sequence[str], types: Any, last: bool
    ) -> Self:
        """`types` is a schema that has the columns. Without one they are text."""
        ours = [pa.field(name, _our_type(name, senses)) for name in fields]
        theirs = [pa.field(it, pa.string()) if types is None else types.field(it) for it in columns]
        if last:  # the same rows, so pandas's notes on them still hold
            return cls(pa.schema(theirs + ours, types and types.metadata), fields, columns, last)
        renamed = map(pa.Field.with_name, theirs, apart(fields, columns))
        return cls(pa.schema([*ours, *renamed]), fields, columns, last)

    def header(self) -> bytes:
        return self.chunk([])

    def chunk(self, groups: Iterable[Group]) -> bytes:
        rows = [(row, copied) for found, copied in groups for row in found]
        sink = pa.BufferOutputStream()
        with pa.ipc.new_stream(sink, self.schema) as stream:
            if rows:
                field = self.schema.field
                ours = [pa.array([row[it] for row, _ in rows], field(it).type) for it in self.fields]
                theirs = self._copied([copied for _, copied in rows])
                arrays = theirs + ours if self.last else ours + theirs
                stream.write(pa.Table.from_arrays(arrays, schema=self.schema))
        return sink.getvalue().to_pybytes()

    def _copied(self, rows: list[Any]) -> list[Any]:
        if not self.columns:
            return []
        if isinstance(rows[0], Cells):
            return pa.Table.from_batches(_runs(rows)).combine_chunks().columns
        types = self.schema.types[0 if self.last else len(self.fields) :]
        return [
            _array([row.get(name) for row in rows], type)
            for name, type in zip(self.columns, types, strict=False)
        ]


def _our_type(name: str, senses: Sequence[str]) -> pa.DataType:
    if name.startswith("confidence"):
        return pa.float64()
    if name.startswith("probabilities"):
        return pa.struct([(sense, pa.float64()) for sense in senses])
    return pa.list_(pa.list_(pa.int64())) if name.endswith("_spans") else pa.string()


def _runs(rows: list[Cells]) -> Iterator[pa.RecordBatch]:
    first, length = rows[0], 0
    for row in rows:
        if row.block is not first.block or row.at != first.at + length:
            yield first.block.batch.slice(first.at, length)
            first, length = row, 0
        length += 1
    yield first.block.batch.slice(first.at, length)


def _array(values: list[Any], type: pa.DataType) -> pa.Array:
    if type == pa.string():
        return pa.array([None if it is None else cell_of(it) for it in values], type)
    return pa.array(json.loads(encode(values), parse_int=float if "double" in str(type) else int), type)


def json_types(rows: Iterator[Mapping[str, Any]]) -> pa.Schema:
    """A type for each key. Objects, and values of mixed types, are kept as their JSON text."""
    found: dict[str, pa.DataType | None] = {}
    while batch := list(islice(rows, 1000)):
        for key in dict.fromkeys(key for row in batch for key in row):
            known = found.get(key, pa.null())
            found[key] = None if known is None else _widened(known, [row.get(key) for row in batch])
    return pa.schema(
        [(key, pa.string() if it is None or "null" in str(it) else it) for key, it in found.items()]
    )


def _widened(known: pa.DataType, values: list[Any]) -> pa.DataType | None:
    try:
        schemas = [pa.schema([("", it)]) for it in (known, pa.array(json.loads(encode(values))).type)]
        type = pa.unify_schemas(schemas, promote_options="permissive").types[0]
    except (pa.ArrowException, OverflowError):
        return None
    return None if "struct" in str(type) else type


def tables_in(streams: BufferedReader) -> Iterator[pa.Table]:
    while streams.peek(1):
        yield pa.ipc.open_stream(streams).read_all()


def join_chunks(chunks: Path, target: IO[bytes]) -> None:
    with chunks.open("rb") as streams:
        tables = tables_in(streams)
        schema = next(tables).schema  # the header
        with pq.ParquetWriter(target, schema) as file:
            while group := list(_row_group(tables)):
                file.write_table(pa.concat_tables(group).unify_dictionaries())


def _row_group(tables: Iterator[pa.Table]) -> Iterator[pa.Table]:
    size = 0
    for table in islice(filter(len, tables), GROUP_CHUNKS):
        yield table
        if (size := size + table.nbytes) > GROUP_BYTES:
            return
