"""The unit of work: a run of records, cut alike on every attempt and processed alike on every engine."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import msgspec

from gtsense.core.errors import GtsenseError
from gtsense.io.protocol import Oversized, Record
from gtsense.run.job import Input, Job, Task
from gtsense.run.outcome import BadInput, Tally

CHUNK_SECONDS = 1.0  # the most that a kill should cost each worker
CHUNK_RECORDS = 2000
CHUNK_CHARACTERS = 4 * 2**20


class Result(NamedTuple):
    output: bytes
    rejects: bytes
    probabilities: bytes
    tally: Tally
    notes: bytes = b""


def chunk_size(task: Task) -> int:
    return max(1, min(CHUNK_RECORDS, round(CHUNK_SECONDS / task.record_cost)))


def cut(job: Job, records: Iterable[Record]) -> Iterator[list[Record]]:
    size, cost = chunk_size(job.task), job.task.character_cost
    chunk, characters = [], 0
    try:
        for record in records:
            chunk.append(record)
            if isinstance(record[1], Oversized) and not job.skip:
                break  # the job will fail here, and the rest of that line may be endless
            characters += len(record[1])
            if len(chunk) == size or characters > CHUNK_CHARACTERS or characters * cost > CHUNK_SECONDS:
                yield chunk
                chunk, characters = [], 0
    except GtsenseError as error:
        raise BadInput(str(error)) from error
    if chunk:
        yield chunk


def process(job: Job, input: Input, chunk: list[Record]) -> Result:
    task, decoded, rejects = job.task, [], []
    for record in chunk:
        try:
            decoded.append(task.decode(input, record))
        except GtsenseError as error:
            if not job.skip:
                remedy = f"With --on-error skip, the rest would be {task.wording.verb}."
                raise BadInput(f"{error}\n{remedy}") from None
            reason = str(error).encode(errors="backslashreplace").decode()  # a file's name may be any bytes
            rejects.append({"line": record[0], "reason": reason, "text": task.quote(input, record)})
    rows = task.process(input, decoded)
    surplus = sum(rows.counts.values()) - (len(decoded) - rows.masked)
    further = rows.masked, rows.outside, rows.parts, dict(rows.amounts), rows.suspect
    tally = Tally(dict(rows.counts), len(rejects), surplus, *further)
    rejected = msgspec.json.Encoder().encode_lines(rejects)
    return Result(rows.output, rejected, rows.probabilities, tally, rows.notes)
