"""What runs on Spark's executors."""

import dataclasses
import os
import pickle
import re
import shutil
import tarfile
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from pyspark import SparkFiles

from gtsense.batch.chunks import Labelled, Labeller, cut
from gtsense.batch.job import Job
from gtsense.classifier import Classifier
from gtsense.errors import GtsenseError
from gtsense.formats import open_source
from gtsense.formats.records import Origin
from gtsense.storage import cache_root, file_digest

CHUNK_SCHEMA = "file string, number long, digest string, format string, header binary, content binary"


def pack(classifier: Classifier, archive: Path) -> None:
    """The bundle, with the encoder's built graph laid out as a cache, so that no executor downloads it."""
    with tarfile.open(archive, "w", dereference=True) as tar:
        tar.add(classifier.folder, "bundle")
        for folder in classifier.prepare():
            tar.add(folder, Path("cache", folder.relative_to(cache_root())))


@cache  # Spark keeps a Python process from task to task
def _classifier(archive: str) -> Classifier:
    unpacked = Path(SparkFiles.get(archive))
    os.environ["GTSENSE_CACHE"] = str(unpacked / "cache")
    return Classifier(unpacked / "bundle", threads=1)


def read_chunks(job: Job, size: int, file: tuple[str, bytes | None]) -> Iterator[tuple[Any, ...]]:
    """Cut a file into chunks with the reader of a local run. Its content comes along if it has no path."""
    name, content = file
    with (
        _reported(),
        _on_disk(name, content) as path,
        open_source(path, encoding=job.encoding, format=job.format) as source,
    ):
        codec, digest = source.codec, file_digest(path)
        if isinstance(codec, Origin):
            codec = dataclasses.replace(codec, name=name)
        header = codec.header(job.probabilities)
        for number, chunk in enumerate(cut(source.records(), size, job.skip)):
            yield name, number, digest, codec.format, header, pickle.dumps((codec, chunk))


@contextmanager
def _on_disk(name: str, content: bytes | None) -> Iterator[Path]:
    if content is None:
        yield Path(name)
        return
    folder = tempfile.mkdtemp()
    try:
        path = Path(folder, name.rpartition("/")[2])  # the suffix tells the format
        path.write_bytes(content)
        yield path
    except GtsenseError as error:
        raise GtsenseError(str(error).replace(str(path), name)) from None
    finally:
        shutil.rmtree(folder)


def label_chunks(job: Job, archive: str, parses: Any, rows: Iterable[Any]) -> Iterator[Labelled]:
    """One partition's labels. It becomes a file of its own, and so begins with the header."""
    with _reported():
        for number, row in enumerate(rows):
            codec, chunk = pickle.loads(row.content)
            labeller = Labeller(row.file, codec, parses.value.get(row.file), job.probabilities, job.skip)
            labelled = labeller.label(_classifier(archive), chunk)
            yield labelled if number else labelled._replace(output=bytes(row.header) + labelled.output)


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
