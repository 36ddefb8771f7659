"""Labelled text pairs, written in another format than the one that they came in."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, suppress
from typing import Any, NamedTuple, Self

from gtsense.core.relation import Prediction, Relation
from gtsense.io.found_rows import Writer, new_key, writer_of
from gtsense.io.jsonl import JsonPairs
from gtsense.io.pairs import Added
from gtsense.io.parquet import Parquet
from gtsense.io.protocol import Record, Source
from gtsense.io.records import TOO_DEEP, Fault
from gtsense.io.table import Table

Pairs = JsonPairs | Table | Parquet


class Shape(NamedTuple):
    """The columns of some rows, which a table must know before its first."""

    columns: list[str]
    types: Any = None  # an Arrow schema; without one they are text

    @classmethod
    def of_json(cls, rows: Iterator[Mapping[str, Any]], output: str) -> Self:
        if output != "parquet":
            return cls(list(dict.fromkeys(key for row in rows for key in row)))
        from gtsense.io.parquet_output import json_types

        types = json_types(rows)
        return cls(types.names, types)


def shape_of(
    codec: Pairs,
    first: Iterator[Record],
    output: str,
    again: Callable[[], AbstractContextManager[Source]] | None,
) -> Shape:
    """Any JSON row may bring another key, so a file is read `again`. A pipe has the keys of its `first` good row."""
    if not isinstance(codec, JsonPairs):
        return Shape(codec.headings, codec.schema if isinstance(codec, Parquet) else None)
    if again is None:
        return Shape(list(next(_good_rows(codec, first), {})))
    with again() as source:
        return Shape.of_json(_good_rows(codec, source.records()), output)


def _good_rows(codec: JsonPairs, records: Iterator[Record]) -> Iterator[Mapping[str, Any]]:
    for record in records:
        with suppress(Fault, RecursionError):
            yield codec.values(record)


class Conversion(NamedTuple):
    codec: Pairs
    writer: Writer
    added: Added
    probabilities: bool

    @classmethod
    def of(
        cls, codec: Pairs, shape: Shape, output: str, senses: tuple[str, ...], probabilities: bool
    ) -> Self:
        added = Added(shape.columns)
        fields = added.names(probabilities, codec.connectives)
        return cls(codec, writer_of(output, fields, senses, *shape, last=True), added, probabilities)

    def copied(self, record: Record) -> Mapping[str, Any]:
        try:
            values = self.codec.values(record)
            if isinstance(self.codec, JsonPairs) and (new := values.keys() - self.writer.columns):
                raise new_key(new)
        except (Fault, RecursionError) as fault:
            raise self.codec.error(record[0], fault if isinstance(fault, Fault) else TOO_DEEP) from None
        return values

    def row(self, relation: Relation, prediction: Prediction) -> dict[str, Any]:
        return self.added.row(relation, prediction, self.probabilities, self.codec.connectives)
