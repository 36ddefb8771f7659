"""Run a job on Spark: cut each file into chunks, deal them out in order, and let Spark commit the parts."""

import pickle
import tarfile
import time
from functools import partial
from operator import add
from pathlib import Path
from typing import Any

from gtsense.core.errors import GtsenseError, UsageError
from gtsense.core.spark_session import check_installed, session
from gtsense.core.storage import scratch_folder
from gtsense.io.found_rows import format_in_name
from gtsense.run.job import Input, Job
from gtsense.run.outcome import NOTHING, Outcome, joint_digest
from gtsense.run.places import is_stream
from gtsense.run.spark_files import Files, escaped, is_uri
from gtsense.run.spark_tasks import ARCHIVE, CHUNK_SCHEMA, process_chunks, read_chunks, reported_message

CHUNKS_A_TASK = 50


def check(source: str, output: str) -> None:
    if is_stream(source) or is_stream(output):
        raise UsageError("--spark can't read or write a pipe. Name files for IN and a folder for OUT.")
    check_installed()


def run(job: Job, master: str) -> Outcome:
    with scratch_folder() as scratch, session(master, job.task.wording.command, reported_message) as spark:
        from pyspark import StorageLevel

        context, files = spark.sparkContext, Files(spark.sparkContext)
        root, folder_named = files.root(job.input)
        names = job.task.select(root, files.inputs(job.input, job.task), folder_named)
        rejects, probabilities = (f"{job.output.rstrip('/')}.{name}" for name in ("rejects", "probabilities"))
        for folder in (job.output, rejects, probabilities):
            files.check_output(folder, names)
        with tarfile.open(Path(scratch, ARCHIVE), "w", dereference=True) as archive:
            for place, path in job.task.shipment().items():
                archive.add(path, place)
        context.addArchive(str(Path(scratch, ARCHIVE)))
        began = time.perf_counter()

        chunks = _chunks(spark, job, names, files.empty).persist(StorageLevel.DISK_ONLY)
        surveys = chunks.groupBy("file", "digest", "input").count().orderBy("file").collect()
        inputs = [pickle.loads(survey.input) for survey in surveys]
        _check_alike(inputs)
        job.task.prepare(inputs)
        beside = probabilities if any(input.probabilities_beside for input in inputs) else ""
        count = sum(survey["count"] for survey in surveys)
        tasks = max(1, min(count, 2 * context.defaultParallelism), count // CHUNKS_A_TASK)
        # Kept, as several actions follow. Counting in one of them stays exact when a task is tried again.
        results = (
            chunks.repartitionByRange(tasks, "file", "number")
            .sortWithinPartitions("file", "number")
            .rdd.mapPartitions(partial(process_chunks, context.broadcast(job)))
            .persist(StorageLevel.DISK_ONLY)
        )
        tally = results.map(lambda result: result.tally).fold(NOTHING, add)
        with files.replacing(rejects) as new_rejects:
            if tally.rejected:
                _save(results.map(lambda result: result.rejects), new_rejects)
            if tally.done or not tally.read:
                with files.replacing(probabilities) as new_beside, files.replacing(job.output) as new_output:
                    if beside:
                        _save(results.map(lambda result: result.probabilities), new_beside)
                    _save_output(spark, inputs, results.map(lambda result: result.output), new_output)
        tally.check(job.task.wording, rejects)
        if job.conclude:
            job.conclude(results.flatMap(lambda result: result.notes.splitlines()).toLocalIterator)
        digest = joint_digest([survey.digest for survey in surveys if survey.digest])
        return Outcome(job.task.wording, tally, time.perf_counter() - began, digest, rejects, NOTHING, beside)


def _chunks(spark: Any, job: Job, names: list[str], empty: set[str]) -> Any:
    if parquet := [name for name in names if format_in_name(name) == "parquet"]:
        if other := next((name for name in names if name not in parquet), None):
            raise _unlike(parquet[0], other)
        from gtsense.run.spark_parquet import read_parquet

        return read_parquet(spark, job, names)
    if is_uri(job.input):
        files = spark.read.format("binaryFile").load(list(map(escaped, names))).select("path", "content").rdd
        if passed_over := [(name, b"") for name in names if name in empty]:  # by Spark's reader
            files = files.filter(lambda file: file.content) + spark.sparkContext.parallelize(passed_over, 1)
    else:
        files = spark.sparkContext.parallelize([(name, None) for name in names], min(len(names), 1000))
    return spark.createDataFrame(files.flatMap(partial(read_chunks, job)), CHUNK_SCHEMA)


def _check_alike(inputs: list[Input]) -> None:
    for input in inputs:
        if (input.format, input.header) != (inputs[0].format, inputs[0].header):
            raise _unlike(inputs[0].name, input.name)


def _unlike(one: str, other: str) -> GtsenseError:
    return GtsenseError(
        f"{one} and {other} differ in format or columns, so they can't share an output. "
        "Choose files of one kind with a glob."
    )


def _save_output(spark: Any, inputs: list[Input], outputs: Any, folder: str) -> None:
    if inputs and inputs[0].parquet:
        from gtsense.run.spark_parquet import write_parquet

        write_parquet(spark, inputs[0].header, outputs, folder)
    else:
        _save(outputs, folder)


def _save(texts: Any, folder: str) -> None:
    texts.filter(bool).map(lambda text: text.removesuffix(b"\n")).saveAsTextFile(folder)  # it adds one
