"""Parquet through Spark's own reader and writer, so that one file is split among the executors."""

import io
import re
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from gtsense.core.storage import file_digest
from gtsense.io.files import InputPath
from gtsense.io.formats.parquet import ROWS_BEFORE, arrow_tables
from gtsense.run.spark_files import escaped, is_uri
from gtsense.run.spark_tasks import CHUNK_SCHEMA, ExecutorJob

CHUNK_BITS = 24  # a chunk's number has its piece's first row above these


def read_parquet(spark: Any, job: ExecutorJob, files: list[InputPath]) -> Any:
    """The files' chunks, as `read_chunks` gives those of other formats."""
    spark.conf.set("spark.sql.execution.arrow.maxRecordsPerBatch", 2000)
    paths = [escaped(it.path if is_uri(it.path) else f"file:{it.path}") for it in files]
    rows = spark.read.option("mergeSchema", True).parquet(*paths)
    placed = rows.select("*", "_metadata.file_path", "_metadata.row_index")
    by_path = {re.sub(r"\A[\w+.-]+:(//[^/]*)?", "", it.path): it for it in files}
    numbered = placed.toDF(*(f"c{at}" for at in range(len(placed.columns))))  # mapInArrow trips on dots
    return numbered.mapInArrow(partial(_chunks, job, by_path, rows.columns), CHUNK_SCHEMA)


def _chunks(
    job: ExecutorJob, files: dict[str, InputPath], columns: list[str], batches: Iterator[Any]
) -> Iterator[Any]:
    """Each run of a file's rows becomes a small file, which the task opens as it would any other."""
    types = pa.string(), pa.int64(), pa.string(), pa.binary(), pa.binary(), pa.list_(pa.string())
    names = [it.split()[0] for it in CHUNK_SCHEMA.split(",")]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "rows.parquet")
        for uri, before, arrays in (run for batch in batches for run in _runs(batch)):
            file = files[unquote(urlsplit(uri).path)]
            pq.write_table(pa.table(arrays, columns, metadata={ROWS_BEFORE: str(before)}), path)
            digest = "" if before or is_uri(file.path) or not job.model else file_digest(Path(file.path))
            for row in job.read_chunks(
                file._replace(path=str(path), original=file.path), digest, before << CHUNK_BITS
            ):
                yield pa.record_batch(
                    [pa.array([it], type) for it, type in zip(row, types, strict=True)], names
                )


def _runs(batch: pa.RecordBatch) -> Iterator[tuple[str, int, list[pa.Array]]]:
    *arrays, files, places = batch.columns
    apart = (np.diff(places.to_numpy()) != 1) | (np.diff(files.dictionary_encode().indices.to_numpy()) != 0)
    starts = [0, *(np.flatnonzero(apart) + 1).tolist()]
    for start, end in zip(starts, [*starts[1:], len(batch)], strict=True):
        yield files[start].as_py(), places[start].as_py(), [array[start:end] for array in arrays]


def write_parquet(spark: Any, header: bytes, outputs: Any, folder: str) -> None:
    from pyspark.sql.pandas.types import from_arrow_schema

    spark.conf.set("spark.sql.parquet.outputTimestampType", "TIMESTAMP_MICROS")
    schema = from_arrow_schema(pa.ipc.open_stream(header).schema, prefer_timestamp_ntz=True)
    streams = spark.createDataFrame(outputs.map(lambda output: (output,)), "streams binary")
    streams.mapInArrow(_rows, schema).write.parquet(folder)


def _rows(batches: Iterator[Any]) -> Iterator[Any]:
    for streams in (it for batch in batches for it in batch.column(0)):
        for table in arrow_tables(io.BufferedReader(io.BytesIO(streams.as_py()))):
            yield from table.to_batches()
