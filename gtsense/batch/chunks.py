"""The unit of work: a run of records, cut alike on every attempt and labelled alike on every engine."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import msgspec

from gtsense.batch.job import BadInput, Tally
from gtsense.classifier import Classifier
from gtsense.errors import GtsenseError
from gtsense.formats.parses import Parses
from gtsense.formats.protocol import Codec, Oversized, Record
from gtsense.relation import Relation

CHUNK_SECONDS = 1.0  # the most that a kill should cost each worker
CHUNK_RELATIONS = 2000
CHUNK_CHARACTERS = 4 * 2**20


class Labelled(NamedTuple):
    output: bytes
    rejects: bytes
    tally: Tally


def chunk_size(classifier: Classifier) -> int:
    return max(1, min(CHUNK_RELATIONS, round(CHUNK_SECONDS / classifier.cost)))


def cut(records: Iterable[Record], size: int, skip: bool) -> Iterator[list[Record]]:
    chunk, characters = [], 0
    try:
        for record in records:
            chunk.append(record)
            if type(record[1]) is Oversized and not skip:
                break  # the job will fail here, and the rest of that line may be endless
            characters += len(record[1])
            if len(chunk) == size or characters > CHUNK_CHARACTERS:
                yield chunk
                chunk, characters = [], 0
    except GtsenseError as error:
        raise BadInput(str(error)) from error
    if chunk:
        yield chunk


@dataclass(frozen=True)
class Labeller:
    """All that a worker needs, beside the model, to turn one file's chunks into output."""

    name: str
    codec: Codec
    parses: Parses | None
    probabilities: bool
    skip: bool

    def label(self, classifier: Classifier, chunk: list[Record]) -> Labelled:
        records, relations, rejects = [], [], []
        for record in chunk:
            try:
                relations.append(self._decode(record))
                records.append(record)
            except GtsenseError as error:
                if not self.skip:
                    raise BadInput(f"{error}\nWith --on-error skip, the rest would be labelled.") from None
                rejects.append(self._reject(record, error))
        predictions = list(classifier.predict(relations))
        encode, probabilities = self.codec.encode, self.probabilities
        lines = [encode(*one, probabilities) for one in zip(records, relations, predictions, strict=True)]
        senses = Counter([prediction.sense for prediction in predictions])
        return Labelled(b"".join(lines), b"".join(rejects), Tally(senses, len(rejects)))

    def _decode(self, record: Record) -> Relation:
        relation = self.codec.decode(record)
        if self.parses is None:
            return relation
        try:
            return self.parses.attach(relation)
        except GtsenseError as error:
            raise GtsenseError(f"{self.name}, line {record[0]}: {error}") from None

    def _reject(self, record: Record, error: GtsenseError) -> bytes:
        reason = str(error).encode(errors="backslashreplace").decode()  # a file's name may be any bytes
        reject = {"line": record[0], "reason": reason, "text": self.codec.quote(record)}
        return msgspec.json.encode(reject) + b"\n"
