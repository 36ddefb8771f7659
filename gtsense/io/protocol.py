"""What a file format offers to the rest of the product."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, Protocol

from gtsense.core.relation import Prediction, Relation

Record = tuple[int, Any]
"""A line number and the still undecoded text of one relation. It can be sent to another process."""


class Oversized(NamedTuple):
    """Stands in a record for the text of a relation too large to hold. Decoding it always fails."""

    start: str
    reason: str = ""  # where it is not the size in bytes


class Codec(Protocol):
    """Turns one file's records into relations and labelled output. Picklable; holds no open file."""

    @property
    def format(self) -> str:
        """conll, jsonl, csv, tsv, parquet, rels or documents."""

    def decode(self, record: Record) -> Relation:
        """Raises GtsenseError, naming the file, line, field and remedy: `Masked` if it has no text."""

    def decode_prediction(self, record: Record) -> Relation:
        """A record that `encode` wrote, with the predicted sense in `senses`."""

    def header(self, probabilities: bool) -> bytes:
        """What precedes the first record in the output."""

    def encode(
        self, record: Record, relation: Relation, prediction: Prediction, probabilities: bool
    ) -> bytes:
        """One labelled record, with its line end."""

    def quote(self, record: Record) -> str:
        """The record as it stood in the input, for the file of rejects."""


class Source(NamedTuple):
    """An open input. Splitting it into records is cheap; a bad record fails only when it is decoded."""

    codec: Codec
    records: Callable[[], Iterator[Record]]
    position: Callable[[], int]  # bytes of the file on disk read so far, for progress
