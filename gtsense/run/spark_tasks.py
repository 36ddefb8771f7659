"""What runs on Spark's executors."""

import pickle
import re
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from gtsense.core.errors import GtsenseError
from gtsense.core.storage import file_digest
from gtsense.run.chunks import Result, cut, process
from gtsense.run.job import Job

ARCHIVE = "gtsense-shipment.tar"
CHUNK_SCHEMA = "file string, number long, digest string, input binary, records binary"


def read_chunks(job: Job, file: tuple[str, bytes | None]) -> Iterator[tuple[Any, ...]]:
    """Cut a file into chunks with the reader of a local run. Its content comes along if it has no path."""
    name, content = file
    alias = None if content is None else name
    with reported(), _on_disk(name, content) as path, job.task.open(str(path), alias) as source:
        digest, input = file_digest(path), pickle.dumps(source.input)
        for number, chunk in enumerate(cut(job, source.records)):
            yield name, number, digest, input, pickle.dumps(chunk)


@contextmanager
def _on_disk(name: str, content: bytes | None) -> Iterator[Path]:
    if content is None:
        yield Path(name)
        return
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, name.rpartition("/")[2])  # the suffix tells the format
        path.write_bytes(content)
        try:
            yield path
        except GtsenseError as error:
            raise GtsenseError(str(error).replace(str(path), name)) from None


def process_chunks(broadcast: Any, rows: Iterable[Any]) -> Iterator[Result]:
    """One partition's results. It becomes a file of its own, and so begins with the header."""
    from pyspark import SparkFiles

    job = broadcast.value
    with reported():
        job.task.receive(Path(SparkFiles.get(ARCHIVE)))
        for number, row in enumerate(rows):
            input = pickle.loads(row.input)
            result = process(job, input, pickle.loads(row.records))
            yield result if number else result._replace(output=input.header + result.output)


@contextmanager
def reported() -> Iterator[None]:
    """Spark hands the driver only a traceback's text, so a message for the user is marked in it."""
    try:
        yield
    except GtsenseError as error:
        raise RuntimeError(f"gtsense:{str(error).encode(errors='backslashreplace').hex()}") from None


def reported_message(trace: str) -> str | None:
    marked = re.search(r"gtsense:([0-9a-f]{2,})", trace)
    return bytes.fromhex(marked[1]).decode() if marked else None
