"""Run a job on Spark: cut each file into chunks, deal them out in order, and let Spark commit the parts."""

import hashlib
import os
import re
import shutil
import sys
import tempfile
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from importlib.util import find_spec
from operator import add
from pathlib import Path
from typing import Any

from gtsense.batch import ONE_THREAD
from gtsense.batch.chunks import chunk_size
from gtsense.batch.job import Job, Outcome, Tally
from gtsense.batch.places import is_stream, note_missing_parses, parses_file
from gtsense.batch.spark_files import Files, escaped, is_uri
from gtsense.classifier import Classifier
from gtsense.errors import GtsenseError, UsageError
from gtsense.formats.parses import Parses

CHUNKS_A_TASK = 50
ARCHIVE = "gtsense-model.tar"
JAVA_REMEDY = (
    "Install Java 17 or later (on Debian, openjdk-17-jre-headless), and put it on PATH or in JAVA_HOME."
)


def check(job: Job) -> None:
    if is_stream(job.input) or is_stream(job.output):
        raise UsageError("--spark can't read or write a pipe. Name files for IN and a folder for OUT.")
    if find_spec("pyspark") is None:
        raise GtsenseError("--spark needs the extra `spark`. In gtsense's checkout: pip install '.[spark]'")
    home = os.environ.get("JAVA_HOME")
    if not shutil.which("java", path=os.path.join(home, "bin") if home else None):
        raise GtsenseError(
            f"--spark needs Java, and {'JAVA_HOME' if home else 'PATH'} has none. {JAVA_REMEDY}"
        )


def run(job: Job, classifier: Classifier, master: str) -> Outcome:
    warnings.filterwarnings("ignore", ".*support pandas")  # this job uses none
    from pyspark import StorageLevel

    from gtsense.batch.spark_tasks import label_chunks, pack

    with tempfile.TemporaryDirectory() as scratch, _session(master) as spark:
        context, files = spark.sparkContext, Files(spark.sparkContext)
        inputs, rejects = files.inputs(job.input), f"{job.output.rstrip('/')}.rejects"
        for folder in (job.output, rejects):
            files.check_output(folder, inputs)
        pack(classifier, Path(scratch, ARCHIVE))
        context.addArchive(str(Path(scratch, ARCHIVE)))
        began = time.perf_counter()

        chunks = _chunks(spark, job, inputs, chunk_size(classifier)).persist(StorageLevel.DISK_ONLY)
        surveys = chunks.groupBy("file", "digest", "format", "header").count().orderBy("file").collect()
        _check_alike(surveys)
        parses = context.broadcast(_parses(job, surveys) if classifier.wants_parses else {})
        count = sum(survey["count"] for survey in surveys)
        tasks = max(1, min(count, 2 * context.defaultParallelism), count // CHUNKS_A_TASK)
        # Kept, as three actions follow. Counting in one of them stays exact when a task is tried again.
        labelled = (
            chunks.repartitionByRange(tasks, "file", "number")
            .sortWithinPartitions("file", "number")
            .rdd.mapPartitions(partial(label_chunks, job, ARCHIVE, parses))
            .persist(StorageLevel.DISK_ONLY)
        )
        tally = labelled.map(lambda chunk: chunk.tally).fold(Tally(), add)
        with files.replacing(rejects) as rejects_draft:
            if tally.rejected:
                _save(labelled.map(lambda chunk: chunk.rejects), rejects_draft)
            if tally.labelled or not tally.rejected:
                with files.replacing(job.output) as draft:
                    _save(labelled.map(lambda chunk: chunk.output), draft)
        tally.check(rejects)
        digests = [survey.digest for survey in surveys]
        digest = digests[0] if len(digests) == 1 else hashlib.sha256("".join(digests).encode()).hexdigest()
        return Outcome(tally, time.perf_counter() - began, digest, rejects)


def _chunks(spark: Any, job: Job, inputs: list[str], size: int) -> Any:
    from gtsense.batch.spark_tasks import CHUNK_SCHEMA, read_chunks

    if is_uri(job.input):
        files = spark.read.format("binaryFile").load(list(map(escaped, inputs))).select("path", "content").rdd
    else:
        files = spark.sparkContext.parallelize([(name, None) for name in inputs], min(len(inputs), 1000))
    return spark.createDataFrame(files.flatMap(partial(read_chunks, job, size)), CHUNK_SCHEMA)


def _check_alike(surveys: list[Any]) -> None:
    for survey in surveys:
        if (survey.format, survey.header) != (surveys[0].format, surveys[0].header):
            raise GtsenseError(
                f"{surveys[0].file} and {survey.file} differ in format or columns, so they can't share an "
                "output. Choose files of one kind with a glob."
            )


def _parses(job: Job, surveys: list[Any]) -> dict[str, Parses]:
    conll = [survey.file for survey in surveys if survey.format == "conll"]
    paths = {name: path for name in conll if (path := parses_file(job, None if is_uri(name) else Path(name)))}
    if len(paths) < len(surveys):
        note_missing_parses()
    indexes = {path: Parses(path) for path in set(paths.values())}
    return {name: indexes[path] for name, path in paths.items()}


def _save(texts: Any, folder: str) -> None:
    texts.filter(bool).map(lambda text: text.removesuffix(b"\n")).saveAsTextFile(folder)  # it adds one


@contextmanager
def _session(master: str) -> Iterator[Any]:
    from py4j.protocol import Py4JError
    from pyspark.errors import PySparkException
    from pyspark.sql import SparkSession

    settings: dict[str, Any] = {f"spark.executorEnv.{name}": value for name, value in ONE_THREAD.items()}
    settings |= {"spark.log.level": "OFF", "spark.ui.showConsoleProgress": str(sys.stderr.isatty())}
    os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
    if master.startswith("local"):
        os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
        settings["spark.ui.enabled"] = "false"
    try:
        spark = (
            SparkSession.builder.master(master).appName("gtsense predict").config(map=settings).getOrCreate()
        )
    except (Py4JError, PySparkException) as error:
        raise GtsenseError(
            f"Spark did not start on {master!r}: {_cause(error)}\n"
            f"MASTER is like local[4] or spark://host:7077. If that is right: {JAVA_REMEDY}"
        ) from error
    try:
        yield spark
    except (Py4JError, PySparkException) as error:
        from gtsense.batch.spark_tasks import reported_message

        raise GtsenseError(
            reported_message(str(error)) or f"The Spark job failed: {_cause(error)}"
        ) from error
    finally:
        spark.stop()


def _cause(error: Exception) -> str:
    """The innermost of the Java and Python errors in a trace."""
    causes = re.findall(r"\b\w+(?:Error|Exception): (?!Traceback)(.+)", str(error))
    return causes[-1] if causes else str(error).strip().partition("\n")[0]
