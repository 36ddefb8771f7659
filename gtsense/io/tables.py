"""Find the columns of a table whose rows each have their own keys, for an output that must know them in advance."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, suppress
from dataclasses import replace
from itertools import tee
from typing import Any

from gtsense.core.errors import GtsenseError
from gtsense.io.columns import Fault
from gtsense.io.records import Reader, Record, Source
from gtsense.io.writing import Writer


def with_columns(
    source: Source, writer: Writer, again: Callable[[], AbstractContextManager[Source]] | None
) -> Source:
    """Any row may bring another key, so a file is read `again`. A pipe has the keys of its first good row."""
    reader = source.reader
    if reader.columns is not None or not writer.needs_columns:
        return source
    if again is None:
        first, records = tee(source.all_records)
        columns = list(next(_good_rows(reader, first), {}))
        return Source(replace(reader, columns=columns), records, source.position)
    with again() as whole:
        rows = _good_rows(reader, whole.records)
        types = writer.types_of(rows)
        columns = list(dict.fromkeys(key for row in rows for key in row)) if types is None else types.names
    return source._replace(reader=replace(reader, columns=columns, types=types))


def _good_rows(reader: Reader, records: Iterable[Record]) -> Iterator[Mapping[str, Any]]:
    for record in records:
        with suppress(GtsenseError, Fault):
            reader.names.find(tuple(row := reader.decode(record, reader.row)))
            yield row
