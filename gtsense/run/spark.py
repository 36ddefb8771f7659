"""Run a job on Spark: cut each file into chunks, deal them out in order, and let Spark commit the parts."""

import pickle
import tarfile
import time
from functools import partial
from operator import add
from pathlib import Path
from typing import Any

from gtsense.core.cache import cache_root
from gtsense.core.errors import GtsenseError, UsageError
from gtsense.core.outputs import BESIDE, RELATIONS
from gtsense.core.spark_session import check_installed, session
from gtsense.core.storage import scratch_folder
from gtsense.io.files import InputPath, is_stream
from gtsense.io.formats import FORMATS, formats_by_suffix
from gtsense.model.model import Model
from gtsense.run.job import Job, Plan
from gtsense.run.outcome import NOTHING, Outcome, joint_digest
from gtsense.run.spark_files import HadoopFiles, escaped, is_uri
from gtsense.run.spark_tasks import ARCHIVE, BUNDLE, CACHE, CHUNK_SCHEMA, TABLE, ExecutorJob, reported_message

CHUNKS_A_TASK = 50


def check(source: str, output: str) -> None:
    if is_stream(source) or is_stream(output):
        raise UsageError("--spark can't read or write a pipe. Name files for IN and a folder for OUT.")
    check_installed()


def run(job: Job, master: str) -> Outcome:
    with scratch_folder() as scratch, session(master, job.task.terms.command, reported_message) as spark:
        from pyspark import StorageLevel

        context, hadoop = spark.sparkContext, HadoopFiles(spark.sparkContext)
        files = hadoop.inputs(job.input, job.task)
        rejects, probabilities = (f"{job.output.rstrip('/')}.{name}" for name in ("rejects", "probabilities"))
        for folder, kind in ((job.output, RELATIONS), (rejects, BESIDE), (probabilities, BESIDE)):
            hadoop.check_output(folder, [file.path for file in files])
            hadoop.check_unedited(folder, kind, job.force)

        # Without a model, an executor only opens the file, which may be out of the driver's reach.
        sent = ExecutorJob(job._replace(conclude=None), None)
        probes = (_chunks(spark, sent, some, hadoop.empty).first() for some in (files[:1], files))
        if not (opened := next(filter(None, probes), None)):  # Spark's own reader passes over an empty file
            raise GtsenseError(f"{job.input} has no rows. Check the path, or run without --spark.")
        model = job.task.load_model(pickle.loads(opened.plan))
        context.addArchive(str(_packed(model, job.task.prepare(model), scratch)))
        sent = sent._replace(model=model.options)

        began = time.perf_counter()
        chunks = _chunks(spark, sent, files, hadoop.empty).persist(StorageLevel.DISK_ONLY)
        surveys = chunks.groupBy("file", "digest", "plan").count().orderBy("file").collect()
        plans: list[Plan] = [pickle.loads(survey.plan) for survey in surveys]
        _check_alike(plans)
        _check_names(chunks)
        beside = probabilities if any(plan.beside for plan in plans) else ""

        count = sum(survey["count"] for survey in surveys)
        tasks = max(1, min(count, 2 * context.defaultParallelism), count // CHUNKS_A_TASK)
        # Kept, as several actions follow. Counting in one of them stays exact when a task is tried again.
        results = (
            chunks.repartitionByRange(tasks, "file", "number")
            .sortWithinPartitions("file", "number")
            .rdd.mapPartitions(partial(_process, context.broadcast(sent)))
            .persist(StorageLevel.DISK_ONLY)
        )
        tally = results.map(lambda result: result.tally).fold(NOTHING, add)
        with hadoop.replacing(rejects, BESIDE) as new_rejects:
            if tally.rejected:
                _save(results.map(lambda result: result.rejects), new_rejects)
            if not tally.has_failed:
                with (
                    hadoop.replacing(probabilities, BESIDE) as new_beside,
                    hadoop.replacing(job.output, RELATIONS) as new_output,
                ):
                    if beside:
                        _save(results.map(lambda result: result.probabilities), new_beside)
                    _save_output(spark, plans, results.map(lambda result: result.output), new_output)
        tally.check(job.task.terms, rejects)
        if job.conclude:
            job.conclude(model, results.flatMap(lambda result: result.notes.splitlines()).toLocalIterator)
        seconds, digest = (
            time.perf_counter() - began,
            joint_digest([it.digest for it in surveys if it.digest]),
        )
        return Outcome(job.task.terms, model, tally, seconds, digest, rejects, NOTHING, beside)


def _packed(model: Model, built: list[Path], scratch: Path) -> Path:
    """The bundle, with its encoder's built graph laid out as a cache, so that no executor downloads that."""
    root = model.options.cache or cache_root()
    with tarfile.open(scratch / ARCHIVE, "w", dereference=True) as archive:
        archive.add(model.folder, BUNDLE)
        if model.options.connective_table:
            archive.add(model.options.connective_table, TABLE)
        for folder in built:
            archive.add(folder, f"{CACHE}/{folder.relative_to(root).as_posix()}")
    return scratch / ARCHIVE


def _chunks(spark: Any, job: ExecutorJob, files: list[InputPath], empty: set[str]) -> Any:
    """A DataFrame with a row for each chunk."""
    if split := [
        it for it in files if any(format.split_by_spark for format in formats_by_suffix(it.path, FORMATS))
    ]:
        if other := next((file for file in files if file not in split), None):
            raise _unlike(split[0].path, other.path)
        from gtsense.run.spark_parquet import read_parquet

        return read_parquet(spark, job, files)
    by_path = {file.path: file for file in files}
    if is_uri(files[0].path):
        contents = (
            spark.read.format("binaryFile").load(list(map(escaped, by_path))).select("path", "content").rdd
        )
        if passed_over := [(path, b"") for path in by_path if path in empty]:  # by Spark's reader
            contents = contents.filter(lambda it: it.content) + spark.sparkContext.parallelize(passed_over, 1)
        found = contents.map(lambda it: (by_path[it[0]], it[1]))
    else:
        found = spark.sparkContext.parallelize([(file, None) for file in files], min(len(files), 1000))
    return spark.createDataFrame(found.flatMap(lambda it: job.read_file(*it)), CHUNK_SCHEMA)


def _process(broadcast: Any, rows: Any) -> Any:
    return broadcast.value.process(rows)


def _check_alike(plans: list[Plan]) -> None:
    for plan in plans:
        if (plan.reader.format, plan.writer.header()) != (plans[0].reader.format, plans[0].writer.header()):
            raise _unlike(plans[0].reader.name, plan.reader.name)


def _unlike(one: str, other: str) -> GtsenseError:
    return GtsenseError(
        f"{one} and {other} differ in format or columns, so they can't share an output. "
        "Choose files of one kind with a glob."
    )


def _check_names(chunks: Any) -> None:
    """A reader keeps its own documents' names apart, but can't know those of another file or part of one."""
    names = chunks.selectExpr("explode(documents) AS name").groupBy("name").count()
    if shared := names.where("count > 1").first():
        raise GtsenseError(
            f"{shared['count']:,} documents are named {shared.name!r}. Give each its own `doc` or `id`, "
            "or name a column that tells them apart with --columns doc=NAME."
        )


def _save_output(spark: Any, plans: list[Plan], outputs: Any, folder: str) -> None:
    if plans and not plans[0].writer.is_appendable:
        from gtsense.run.spark_parquet import write_parquet

        write_parquet(spark, plans[0].writer.header(), outputs, folder)
    else:
        _save(outputs, folder)


def _save(texts: Any, folder: str) -> None:
    texts.filter(bool).map(lambda text: text.removesuffix(b"\n")).saveAsTextFile(folder)  # it adds one
