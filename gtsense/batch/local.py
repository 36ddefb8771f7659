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

from gtsense.batch.chunks import Labelled, Labeller, chunk_size, cut
from gtsense.batch.draft import Draft, Fingerprint, open_draft
from gtsense.batch.job import PIPE, Job, Outcome
from gtsense.batch.places import is_stream, note_missing_parses, parses_file
from gtsense.batch.pool import label_in_workers
from gtsense.batch.progress import with_progress
from gtsense.batch.stream import Stream, open_stream
from gtsense.bundle import bundle_digest
from gtsense.classifier import Classifier
from gtsense.formats import input_file, open_source
from gtsense.formats.parses import Parses
from gtsense.formats.protocol import Record, Source
from gtsense.storage import file_digest

log = logging.getLogger(__name__)

POOL_SECONDS = 0.7  # less work than this doesn't repay the start of workers
SLOW_DIGEST_BYTES = 2**31


def run(job: Job, classifier: Classifier, workers: int | None = None, *, digest: bool = False) -> Outcome:
    """Label IN into OUT. With `digest`, the outcome has the input's even where resuming needs none."""
    file = None if is_stream(job.input) else input_file(job.input)
    with open_source(job.input, encoding=job.encoding, format=job.format) as source:
        name = "standard input" if job.input == PIPE else str(file or job.input)
        parses = _parses(job, file, source) if classifier.wants_parses else None
        labeller = Labeller(name, source.codec, parses, job.probabilities, job.skip)
        classifier.prepare()
        began = time.perf_counter()

        streaming, header = is_stream(job.output), source.codec.header(job.probabilities)
        input_digest = _digest(file) if file and (digest or not streaming) else ""
        fingerprint = (
            _fingerprint(job, classifier, labeller, input_digest) if file and not streaming else None
        )
        records, piped = source.records(), hashlib.sha256()
        if digest and not file:
            records = _hashed(records, source, piped.update)

        sink: Stream | Draft
        with (
            open_stream(job.output, header)
            if streaming
            else open_draft(job.output, fingerprint, header) as sink
        ):
            resumed = sink.tally.read
            for _ in islice(records, resumed):
                pass
            chunks = cut(records, chunk_size(classifier), job.skip)
            start = source.position()
            with closing(_label(chunks, classifier, labeller, workers, piped=not file)) as results:
                for labelled in with_progress(results, source, file, start):
                    sink.write(labelled)
            sink.finish()
    return Outcome(
        sink.tally, time.perf_counter() - began, input_digest or piped.hexdigest(), sink.rejects, resumed
    )


def _parses(job: Job, file: Path | None, source: Source) -> Parses | None:
    path = parses_file(job, file)
    if path is None or source.codec.format != "conll":
        note_missing_parses()
        return None
    log.info("Parses: %s", path)
    return Parses(path)


def _digest(file: Path) -> str:
    if file.stat().st_size > SLOW_DIGEST_BYTES:
        log.info("Reading %s once for its checksum.", file)
    return file_digest(file)


def _hashed(records: Iterator[Record], source: Source, update: Callable[[bytes], None]) -> Iterator[Record]:
    for record in records:
        update(source.codec.quote(record).encode() + b"\n")
        yield record


def _fingerprint(job: Job, classifier: Classifier, labeller: Labeller, input_digest: str) -> Fingerprint:
    name = os.fsencode(labeller.name).hex() if job.skip else ""  # rejects hold it
    return {
        "the input": input_digest + name,
        "the parses": _digest(labeller.parses.path) if labeller.parses else "",
        "the model": bundle_digest(classifier.folder),
        "the flags": repr((job.encoding, labeller.codec.format, job.probabilities, job.skip)),
        "gtsense's version": version("gtsense"),
    }


def _label(
    chunks: Iterator[list[Record]],
    classifier: Classifier,
    labeller: Labeller,
    workers: int | None,
    piped: bool,
) -> Generator[Labelled, None, None]:
    here = partial(labeller.label, classifier)
    few = math.ceil(POOL_SECONDS / (chunk_size(classifier) * classifier.cost))
    if piped:  # looking ahead would hold back a slow pipe's first labels
        yield from map(here, islice(chunks, few))
        few = 0
    ahead = list(islice(chunks, few + 1))
    count = (workers or _cores()) if len(ahead) > few else 1
    chunks = chain(iter(ahead), chunks)
    del ahead
    if count == 1:
        yield from map(here, chunks)
    else:
        yield from label_in_workers(chunks, classifier.folder, labeller, count)


def _cores() -> int:
    from joblib import cpu_count  # it heeds a container's quota as well as affinity

    return cpu_count()
