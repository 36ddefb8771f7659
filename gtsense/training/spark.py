"""Run a sweep's jobs on Spark, each as one task. Executors get the dataset once, and need no store or cache."""

import io
import pickle
import tarfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path
from typing import Any
from uuid import uuid4

from gtsense.core.errors import GtsenseError, doing
from gtsense.core.spark_session import cause, session
from gtsense.core.storage import code_digest, scratch_folder
from gtsense.training.dataset import Dataset
from gtsense.training.jobs import OnEpoch, Report, TrialJob, run_job
from gtsense.training.pool import Pool
from gtsense.training.worker import Worker

DATASET = "dataset.pickle"


@contextmanager
def spark_pool(dataset: Dataset, master: str, count: int | None) -> Iterator[Pool]:
    """By default, as many jobs at a time as Spark has room for."""
    with scratch_folder() as scratch, session(master, "tune") as spark:
        context, name = spark.sparkContext, f"gtsense-{uuid4().hex}.tar"
        # It waits for an executor, too. A trial that failed for this reason would count as tried.
        if context.parallelize([0], 1).map(_code).collect() != [code_digest()]:
            raise GtsenseError("Spark's executors have another version of gtsense. Install this one there.")
        with doing("pack the features among the temporary files (TMPDIR names their folder)"):
            pack(dataset, scratch / name)
        context.addArchive(str(scratch / name))
        room = context.defaultParallelism // int(context.getConf().get("spark.task.cpus", "1"))
        try:
            yield Pool([partial(_submit, context, name)] * (count or max(1, room)))
        finally:
            with suppress(Exception):  # Spark may be gone, and the first fault is the one to report
                context.cancelJobGroup(name)


def pack(dataset: Dataset, path: Path) -> None:
    """Archive the dataset with every file that it names: features, states, connective tables, a starting model."""
    places: dict[Path, str] = {}

    class Packer(pickle.Pickler):
        def persistent_id(self, value: object) -> str | None:
            return (
                places.setdefault(value, f"{len(places)}/{value.name}") if isinstance(value, Path) else None
            )

    corpus = replace(dataset.corpus, files={}, members={}, parts={})  # test never leaves this machine
    with path.with_name(DATASET).open("wb") as file:
        Packer(file).dump(replace(dataset, corpus=corpus, pretrained=None))
    with tarfile.open(path, "w", dereference=True) as archive:
        archive.add(path.with_name(DATASET), DATASET)
        for source, place in places.items():
            archive.add(source, place)


def unpack(folder: Path) -> Dataset:
    class Unpacker(pickle.Unpickler):
        def persistent_load(self, place: str) -> Path:
            return folder / place

    with (folder / DATASET).open("rb") as file:
        return Unpacker(file).load()


def _submit(context: Any, name: str, job: TrialJob, folder: Path, on_epoch: OnEpoch) -> Report:
    from py4j.protocol import Py4JJavaError

    context.setJobGroup(name, f"A trial of the {job.network} network")
    try:
        [(report, epochs, weights)] = context.parallelize([job], 1).map(partial(_execute, name)).collect()
    except Py4JJavaError as error:
        if "stage failure" not in str(error):  # Spark itself has failed: stop the sweep, which can be resumed
            raise
        report = Report()
        report.fail(job, f"Its Spark task failed: {cause(error)}")
        return report
    for epoch in epochs:
        on_epoch(*epoch)
    if weights:
        with doing("keep a trial's weights"), tarfile.open(fileobj=io.BytesIO(weights)) as archive:
            archive.extractall(folder, filter="data")
    return report


def _code(_: object) -> str:
    return code_digest()


def _execute(name: str, job: TrialJob) -> tuple[Report, list[Any], bytes]:
    """Run a job on an executor. Return its report, its epochs and, if it is the best so far, its weights."""
    epochs, weights = list[Any](), io.BytesIO()
    with scratch_folder() as scratch:
        report = run_job(_worker(name), job, scratch, lambda *epoch: epochs.append(epoch))
        if report.leads and not job.folds:
            with tarfile.open(fileobj=weights, mode="w") as archive:
                archive.add(scratch, ".")
    return report, epochs, weights.getvalue()


@lru_cache(maxsize=1)
def _worker(name: str) -> Worker:
    """One worker for each Python process of Spark's, so that TensorFlow is loaded once in each."""
    from pyspark import SparkFiles, TaskContext

    task = TaskContext.get()
    assert task
    return Worker(unpack(Path(SparkFiles.get(name)).absolute()), task.cpus())
