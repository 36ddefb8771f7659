"""Run a job on this machine."""

import hashlib
import logging
import math
import os
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from functools import partial
from importlib.metadata import version
from itertools import chain, islice
from pathlib import Path

from tqdm import tqdm

from gtsense.core.errors import UsageError
from gtsense.core.processes import cores, map_in_workers
from gtsense.core.storage import file_digest
from gtsense.io.files import InputPath, is_stream
from gtsense.io.folders import paths_in
from gtsense.io.records import Record
from gtsense.model.model import Model
from gtsense.run.chunks import CHUNK_CHARACTERS, ChunkOutput, chunk_size, cut, process
from gtsense.run.job import Job, Terms, Work
from gtsense.run.journal import open_partial
from gtsense.run.outcome import NOTHING, Outcome, joint_digest
from gtsense.run.places import probabilities_file
from gtsense.run.stream import open_stream

POOL_SECONDS = 0.7  # less work than this doesn't repay the start of workers
SLOW_DIGEST_BYTES = 2**31

log = logging.getLogger(__name__)


def files_of(job: Job) -> list[InputPath]:
    if not os.path.isdir(job.input) or is_stream(job.input):
        return [InputPath(job.input)]
    return job.task.choose_files(str(Path(job.input)), list(paths_in(Path(job.input))), named=False)


def run(
    job: Job, workers: int | None = None, *, files: list[InputPath] | None = None, digest: bool = False
) -> Outcome:
    """With `digest`, the outcome has the input's even where resuming needs none."""
    task, files, piped = job.task, files or files_of(job), hashlib.sha256()
    on_disk = [Path(it.path) for it in files if not is_stream(it.path) and os.access(it.path, os.R_OK)]
    with task.open(files) as source:
        model = task.load_model(source.reader)
        work, streaming = task.begin(model, source, files), is_stream(job.output)
        plan = work.plan
        if plan.beside and streaming:
            raise UsageError(
                f"--probabilities: a .{plan.reader.format} file has no room for them, so they go to a file beside "
                "OUT, which can't be a pipe. Name a file as OUT."
            )
        task.prepare(model)
        began, input_digest, fingerprint = time.perf_counter(), "", {}
        if on_disk and (digest or not streaming):
            input_digest = joint_digest(list(map(_checksum, on_disk)))
            name = os.fsencode(plan.reader.name).hex() * job.skip  # the rejects hold it
            own = task.fingerprint(model, plan, files, job.skip)
            fingerprint = {"the input": input_digest + name, **own, "gtsense's version": version("gtsense")}
        elif digest:
            work = work._replace(records=_hashed(work.records, piped.update))
        with open_stream(job, model) if streaming else open_partial(job, model, plan, fingerprint) as sink:
            earlier, header = sink.tally, plan.writer.header()
            for _ in islice(work.records, earlier.records):
                pass
            with closing(_outputs(job, model, work, workers, bool(on_disk))) as outputs:
                for it in _with_progress(
                    outputs, work, task.terms, sum(file.stat().st_size for file in on_disk)
                ):
                    sink.write(it if sink.tally.read else it._replace(output=header + it.output))
            if not sink.tally.read:
                sink.write(ChunkOutput(header, b"", b"", NOTHING))
    seconds, input_digest = time.perf_counter() - began, input_digest or piped.hexdigest()
    beside = str(probabilities_file(job.output)) if plan.beside else ""
    return Outcome(task.terms, model, sink.tally, seconds, input_digest, sink.rejects, earlier, beside)


def _checksum(file: Path) -> str:
    if file.stat().st_size > SLOW_DIGEST_BYTES:
        log.info("Reading %s once for its checksum.", file)
    return file_digest(file)


def _hashed(records: Iterator[Record], update: Callable[[bytes], None]) -> Iterator[Record]:
    for record in records:
        update((record[1] if type(record[1]) is str else repr(record[1])).encode())
        yield record


def _outputs(
    job: Job, model: Model, work: Work, workers: int | None, on_disk: bool
) -> Generator[ChunkOutput, None, None]:
    """Workers are started only for more than a few chunks."""
    plan, chunks = work.plan, cut(job, work)
    do = partial(process, job._replace(conclude=None), model, plan)
    few = math.ceil(
        POOL_SECONDS / (chunk_size(plan) * plan.record_cost + CHUNK_CHARACTERS * plan.character_cost)
    )
    if not on_disk:  # looking ahead would hold back a slow pipe's first rows
        yield from map(do, islice(chunks, few))
        few = 0
    ahead = list(islice(chunks, few + 1))
    count = (workers or cores()) if len(ahead) > few else 1
    chunks = chain(iter(ahead), chunks)
    del ahead
    yield from map(do, chunks) if count == 1 else map_in_workers(do, chunks, count)


def _with_progress(
    outputs: Iterator[ChunkOutput], work: Work, terms: Terms, size: int
) -> Iterator[ChunkOutput]:
    """A bar, on a terminal only. Time left goes by the files' bytes, as records aren't counted in advance."""
    layout = "{percentage:3.0f}%|{bar}| {desc}, {remaining} left" if size else "{desc}, {elapsed}"
    began, start, count = time.perf_counter(), work.position(), 0
    with tqdm(
        desc="starting",
        total=size or None,
        initial=start,
        bar_format=layout,
        miniters=0,
        leave=False,
        disable=None,
    ) as bar:
        for output in outputs:
            yield output
            amount, unit = output.tally.progress(terms)
            count += amount
            rate = count / (time.perf_counter() - began)
            bar.set_description_str(f"{count:,} {unit}, {rate:,.0f}/s", refresh=False)
            bar.update(work.position() - bar.n)
