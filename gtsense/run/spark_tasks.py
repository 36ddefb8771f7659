"""What runs on Spark's executors."""

import pickle
import re
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from gtsense.core.errors import GtsenseError
from gtsense.core.storage import file_digest
from gtsense.io.files import InputPath
from gtsense.model.model import Model, ModelOptions, load_once
from gtsense.run.chunks import ChunkOutput, cut, process
from gtsense.run.job import Job

ARCHIVE = "gtsense-model.tar"
BUNDLE, CACHE, TABLE = "bundle", "cache", "connectives.toml"  # in the archive
CHUNK_SCHEMA = "file string, number long, digest string, plan binary, records binary, documents array<string>"


class ExecutorJob(NamedTuple):
    job: Job
    model: ModelOptions | None  # as the driver loaded it

    def load_model(self) -> Model:
        """From the archive that the driver has sent."""
        from pyspark import SparkFiles

        assert self.model
        sent, table = Path(SparkFiles.get(ARCHIVE)), self.model.connective_table
        places = {"folder": sent / BUNDLE, "cache": sent / CACHE, "connective_table": table and sent / TABLE}
        return load_once(self.model._replace(encoder=None, **places))  # type: ignore[arg-type]

    def read_file(self, file: InputPath, content: bytes | None) -> Iterator[tuple[Any, ...]]:
        """Its content comes along if the executor can't open its path."""
        with tempfile.TemporaryDirectory() as folder:
            if content is not None:
                (copy := Path(folder, file.path.rpartition("/")[2])).write_bytes(content)
                file = file._replace(path=str(copy), original=file.path)
            yield from self.read_chunks(file, file_digest(Path(file.path)) if self.model else "")

    def read_chunks(self, file: InputPath, digest: str, first: int = 0) -> Iterator[tuple[Any, ...]]:
        """Rows of CHUNK_SCHEMA, numbered from `first`. Without a model there is one, with the reader as its plan."""
        task = self.job.task
        with _reported(), task.open([file]) as source:
            if not self.model:
                yield file.shown, first, digest, pickle.dumps(source.reader), b"", []
                return
            work = task.begin(self.load_model(), source, [file])
            plan = pickle.dumps(work.plan)
            for number, chunk in enumerate(cut(self.job, work), first):
                documents = [name for _, it in chunk if (name := getattr(it, "begins_document", ""))]
                yield file.shown, number, digest, plan, pickle.dumps(chunk), documents

    def process(self, rows: Iterable[Any]) -> Iterator[ChunkOutput]:
        """One partition's output. It becomes a file of its own, and so begins with the header."""
        with _reported():
            for number, row in enumerate(rows):
                plan = pickle.loads(row.plan)
                done = process(self.job, self.load_model(), plan, pickle.loads(row.records))
                yield done if number else done._replace(output=plan.writer.header() + done.output)


@contextmanager
def _reported() -> Iterator[None]:
    """Spark hands the driver only a traceback's text, so a message for the user is marked in it."""
    try:
        yield
    except GtsenseError as error:
        raise RuntimeError(f"gtsense:{str(error).encode(errors='backslashreplace').hex()}") from None


def reported_message(trace: str) -> str | None:
    marked = re.search(r"gtsense:([0-9a-f]{2,})", trace)
    return bytes.fromhex(marked[1]).decode() if marked else None
