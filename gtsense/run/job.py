"""What a runner asks of a task, and the job that sets a task to work on an input.

Every runner takes the same steps: choose the files, open them, load the model for what they hold, and begin.
Then it cuts the records into chunks, and has each decoded and processed, here or in another process.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from gtsense.io.files import InputPath
from gtsense.io.records import Reader, Record, Source
from gtsense.io.writing import Row, Writer
from gtsense.model.model import Model


class Plan(NamedTuple):
    """How one input's records are read and written. It is sent to other processes."""

    reader: Reader
    writer: Writer
    size_of: Callable[[Any], int]  # a record's characters
    record_cost: float  # roughly, the CPU seconds that a record takes
    character_cost: float = 0.0  # and those that each of its characters adds
    beside: Writer | None = None  # of the probabilities, where the output has no room for them
    context: Any = None  # whatever else the task needs


class Work(NamedTuple):
    plan: Plan
    records: Iterator[Record]
    position: Callable[[], int]  # bytes of the files read so far


class Processed(NamedTuple):
    """What some records became."""

    rows: Sequence[Row]
    counts: Mapping[str, int]  # of the rows, by sense
    masked: int = 0  # records that had no text to work on
    unlabelled: int = 0  # records in a language that no model reads
    outside: int = 0  # relations whose best sense the view lacks
    parts: int = 0  # records that go on with the one before, and that messages don't count
    amounts: Mapping[str, int] = {}  # whatever else adds up, by the names of its metrics
    notes: bytes = b""  # lines for the job's `conclude`


class Terms(NamedTuple):
    """A task's words, for messages and the names of metrics."""

    command: str  # predict
    noun: str  # relation: what a record is
    verb: str  # labelled
    measure: str = ""  # the amount by which progress goes, where records differ much in size


class Task(Protocol):
    """Work that turns each record into any number of rows. It is sent to other processes."""

    terms: Terms

    def choose_files(self, folder: str, paths: list[str], named: bool) -> list[InputPath]:
        """Which to read among all the paths in a folder, or among those that a glob `named` below it."""

    def open(self, files: Sequence[InputPath]) -> AbstractContextManager[Source]: ...

    def load_model(self, reader: Reader) -> Model:
        """The model for an input of this kind."""

    def prepare(self, model: Model) -> list[Path]:
        """Download and build what each worker would otherwise, and return those folders of the cache."""

    def begin(self, model: Model, source: Source, files: Sequence[InputPath]) -> Work: ...

    def fingerprint(self, model: Model, plan: Plan, files: Sequence[InputPath], skip: bool) -> dict[str, str]:
        """What decides the output beside the input's bytes, under the names by which a change is reported."""

    def decode(self, plan: Plan, record: Record) -> Any:
        """A GtsenseError rejects the record."""

    def process(self, model: Model, plan: Plan, decoded: list[Any]) -> Processed: ...


Notes = Callable[[], Iterator[bytes]]
"""Gives the lines of all a job's notes in order, as often as it is called."""


class Job(NamedTuple):
    input: str
    output: str
    task: Task
    skip: bool = False  # set bad records aside, and go on
    force: bool = False  # replace OUT, whatever it is
    conclude: Callable[[Model, Notes], None] | None = None  # called once the output is in place
