"""What the engines ask of a task, and the job that sets one to work on an input."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from gtsense.io.protocol import Record


class Input(NamedTuple):
    """All of an input but its records. It is sent to other processes."""

    name: str  # for messages
    files: list[Path]  # none for a pipe, or for a file that only Spark can reach
    format: str
    header: bytes  # what precedes its output
    codec: Any  # whatever else the task needs to read its records
    probabilities_beside: bool = False  # they were asked for, and its format has no room for them
    parquet: bool = False  # its header and its chunks of output are Arrow streams, to be written as Parquet
    conversion: Any = None  # the task's way to another format, if OUT has one


class Source(NamedTuple):
    input: Input
    records: Iterator[Record]
    position: Callable[[], int]  # bytes of the files read so far


class Rows(NamedTuple):
    """What some records became, in whole lines."""

    output: bytes
    counts: Mapping[str, int]  # that add up
    probabilities: bytes = b""  # for the file beside the output
    masked: int = 0  # records that keep their place in the output, but had no text to work on
    outside: int = 0  # rows whose best answer is not among those that were asked for
    notes: bytes = b""  # for the job's `conclude`
    parts: int = 0  # records that go on with the one before, and that messages don't count
    amounts: Mapping[str, int] = {}  # whatever else adds up, by the names of its metrics
    suspect: str = ""  # the first record that deserves a warning


class Wording(NamedTuple):
    """For messages and the names of metrics."""

    command: str  # predict
    noun: str  # relation: what a record is
    verb: str  # labelled
    counted: str  # senses
    measure: str = ""  # the amount in which progress goes, where records differ much in size


class Task(Protocol):
    """Work that turns each record into any number of rows. It is pickled for workers, after `prepare`."""

    wording: Wording
    record_cost: float  # roughly, the CPU seconds that a record takes
    character_cost: float  # and those that each of its characters adds

    def open(self, path: str, alias: str | None = None) -> AbstractContextManager[Source]:
        """Open a file, a folder or `-`. A passing copy of a file has the original's name as its `alias`."""

    def prepare(self, inputs: list[Input]) -> None:
        """Do once what each worker would otherwise do for itself."""

    def fingerprint(self, input: Input, skip: bool) -> dict[str, str]:
        """What decides the output beside the input's bytes, under the names by which a change is reported."""

    def decode(self, input: Input, record: Record) -> Any:
        """A GtsenseError rejects the record."""

    def quote(self, input: Input, record: Record) -> str:
        """The record as the file of rejects shows it."""

    def process(self, input: Input, decoded: list[Any]) -> Rows:
        """The output for these records."""

    def pick(self, names: list[str]) -> list[str]:
        """Which of a folder's entries Spark reads. A subfolder's name ends in a slash."""

    def select(self, root: str, files: list[str], folder: bool) -> list[str]:
        """Which of all the picked files Spark reads. They lie in `root`, which is IN if that is a `folder`."""

    def shipment(self) -> Mapping[str, Path]:
        """The folders that Spark's executors need, by their places in a shipment."""

    def receive(self, shipment: Path) -> None:
        """On an executor, turn to the copies of those folders."""


Notes = Callable[[], Iterator[bytes]]
"""Gives the lines of all a job's notes in order, as often as it is called."""


class Job(NamedTuple):
    input: str
    output: str
    task: Task
    skip: bool = False  # set bad records aside, and go on
    conclude: Callable[[Notes], None] | None = None  # called once the output is in place
