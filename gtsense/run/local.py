"""Run a job on this machine."""

import hashlib
import math
import os
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from functools import partial
from importlib.metadata import version
from itertools import chain, islice

from tqdm import tqdm

from gtsense.core.errors import UsageError
from gtsense.core.processes import cores, map_in_workers
from gtsense.io.protocol import Record
from gtsense.run.chunks import CHUNK_CHARACTERS, Result, chunk_size, cut, process
from gtsense.run.job import Input, Job, Source, Wording
from gtsense.run.journal import PartialOutput, open_partial
from gtsense.run.outcome import NOTHING, Outcome, joint_digest
from gtsense.run.places import checksum, is_stream, probabilities_file
from gtsense.run.stream import Stream, open_stream

POOL_SECONDS = 0.7  # less work than this doesn't repay the start of workers


def run(job: Job, workers: int | None = None, *, digest: bool = False) -> Outcome:
    """With `digest`, the outcome has the input's even where resuming needs none."""
    with job.task.open(job.input) as source:
        input, records, piped = source.input, source.records, hashlib.sha256()
        if input.probabilities_beside and is_stream(job.output):
            raise UsageError(
                f"--probabilities: a .{input.format} file has no room for them, so they go to a file beside "
                "OUT, which can't be a pipe. Name a file as OUT."
            )
        job.task.prepare([input])
        began, streaming, input_digest = time.perf_counter(), is_stream(job.output), ""
        if input.files and (digest or not streaming):
            input_digest = joint_digest([checksum(file) for file in input.files])
        elif digest:
            records = _hashed(job, source, piped.update)

        sink: Stream | PartialOutput
        with (
            open_stream(job)
            if streaming
            else open_partial(job, _fingerprint(job, input, input_digest), input) as sink
        ):
            earlier = sink.tally
            for _ in islice(records, earlier.records):
                pass
            with closing(_results(job, input, cut(job, records), workers)) as results:
                for result in _with_progress(results, source, job.task.wording):
                    sink.write(
                        result if sink.tally.read else result._replace(output=input.header + result.output)
                    )
            if not sink.tally.read:
                sink.write(Result(input.header, b"", b"", NOTHING))
    seconds, input_digest = time.perf_counter() - began, input_digest or piped.hexdigest()
    beside = str(probabilities_file(job.output)) if input.probabilities_beside else ""
    return Outcome(job.task.wording, sink.tally, seconds, input_digest, sink.rejects, earlier, beside)


def _hashed(job: Job, source: Source, update: Callable[[bytes], None]) -> Iterator[Record]:
    for record in source.records:
        update(job.task.quote(source.input, record).encode() + b"\n")
        yield record


def _fingerprint(job: Job, input: Input, digest: str) -> dict[str, str]:
    """All that decides the output's bytes. A pipe has none."""
    if not input.files:
        return {}
    name = os.fsencode(input.name).hex() if job.skip else ""  # rejects hold it
    task = job.task.fingerprint(input, job.skip)
    return {"the input": digest + name, **task, "gtsense's version": version("gtsense")}


def _results(
    job: Job, input: Input, chunks: Iterator[list[Record]], workers: int | None
) -> Generator[Result, None, None]:
    work, task = partial(process, job, input), job.task
    few = math.ceil(
        POOL_SECONDS / (chunk_size(task) * task.record_cost + CHUNK_CHARACTERS * task.character_cost)
    )
    if not input.files:  # looking ahead would hold back a slow pipe's first rows
        yield from map(work, islice(chunks, few))
        few = 0
    ahead = list(islice(chunks, few + 1))
    count = (workers or cores()) if len(ahead) > few else 1
    chunks = chain(iter(ahead), chunks)
    del ahead
    yield from map(work, chunks) if count == 1 else map_in_workers(work, chunks, count)


def _with_progress(results: Iterator[Result], source: Source, wording: Wording) -> Iterator[Result]:
    """A bar, on a terminal only. Time left goes by the files' bytes, as records aren't counted in advance."""
    size = sum(file.stat().st_size for file in source.input.files) or None
    layout = "{percentage:3.0f}%|{bar}| {desc}, {remaining} left" if size else "{desc}, {elapsed}"
    began, start, count = time.perf_counter(), source.position(), 0
    with tqdm(
        desc="starting", total=size, initial=start, bar_format=layout, miniters=0, leave=False, disable=None
    ) as bar:
        for result in results:
            yield result
            amount, unit = result.tally.progress(wording)
            count += amount
            rate = count / (time.perf_counter() - began)
            bar.set_description_str(f"{count:,} {unit}, {rate:,.0f}/s", refresh=False)
            bar.update(source.position() - bar.n)
