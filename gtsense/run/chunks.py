"""The unit of work: a run of records, which every runner cuts and processes alike."""

from collections.abc import Iterator
from typing import NamedTuple

import msgspec

from gtsense.core.errors import GtsenseError
from gtsense.io.records import BadRecord, Record
from gtsense.model.model import Model
from gtsense.run.job import Job, Plan, Work
from gtsense.run.outcome import BadInput, Tally

CHUNK_SECONDS = 1.0  # the most that a kill should cost each worker
CHUNK_RECORDS = 2000
CHUNK_CHARACTERS = 4 * 2**20


class ChunkOutput(NamedTuple):
    output: bytes
    rejects: bytes
    probabilities: bytes
    tally: Tally
    notes: bytes = b""


def chunk_size(plan: Plan) -> int:
    return max(1, min(CHUNK_RECORDS, round(CHUNK_SECONDS / plan.record_cost)))


def cut(job: Job, work: Work) -> Iterator[list[Record]]:
    size, cost, size_of = chunk_size(work.plan), work.plan.character_cost, work.plan.size_of
    chunk, characters = [], 0
    try:
        for record in work.records:
            chunk.append(record)
            if (bad := type(record[1]) is BadRecord) and not job.skip:
                break  # the job will fail here, and the rest of that line may be endless
            characters += len(record[1].quote) if bad else size_of(record[1])
            if len(chunk) == size or characters > CHUNK_CHARACTERS or characters * cost > CHUNK_SECONDS:
                yield chunk
                chunk, characters = [], 0
    except GtsenseError as error:
        raise BadInput(str(error)) from error
    if chunk:
        yield chunk


def process(job: Job, model: Model, plan: Plan, chunk: list[Record]) -> ChunkOutput:
    """Decode the records, have the model label them, and write the rows."""
    task, decoded, rejects = job.task, [], []
    for record in chunk:
        try:
            decoded.append(task.decode(plan, record))
        except GtsenseError as error:
            if not job.skip:
                raise BadInput(
                    f"{error}\nWith --on-error skip, the rest would be {task.terms.verb}."
                ) from None
            reason = str(error).encode(errors="backslashreplace").decode()  # a file's name may be any bytes
            rejects.append({"line": record[0], "reason": reason, "text": plan.reader.quote(record[1])})
    done = task.process(model, plan, decoded)
    surplus = sum(done.counts.values()) - (len(decoded) - done.masked - done.unlabelled)
    tally = Tally(
        dict(done.counts),
        len(rejects),
        surplus,
        done.masked,
        done.outside,
        done.parts,
        dict(done.amounts),
        done.unlabelled,
    )
    beside = plan.beside.chunk(done.rows) if plan.beside else b""
    return ChunkOutput(
        plan.writer.chunk(done.rows), msgspec.json.Encoder().encode_lines(rejects), beside, tally, done.notes
    )
