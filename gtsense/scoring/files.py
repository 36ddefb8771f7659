"""Evaluate files of predictions against a gold file."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import msgspec

from gtsense.corpora.converted import declared_scheme
from gtsense.errors import GtsenseError
from gtsense.formats import input_file, open_source, read_relations
from gtsense.relation import Relation
from gtsense.scoring.evaluation import Evaluation, evaluate, own_labels
from gtsense.scoring.pairing import Answer
from gtsense.senses import CONLL_SCHEMES, OWN


class _Confident(msgspec.Struct):
    Confidence: Any = None


def evaluate_files(
    gold: Path, predicted: Sequence[Path], *, mode: str, senses: str | None, encoding: str
) -> list[Evaluation]:
    """An evaluation of each predicted file. `senses` names the scheme; by default the gold file decides."""
    relations = list(read_relations(gold, encoding=encoding))
    senses = senses or declared_scheme(input_file(gold))
    scheme = own_labels(relations) if senses == OWN else CONLL_SCHEMES[senses] if senses else None
    evaluations = []
    for path in predicted:
        answers = list(_answers(path))
        try:
            evaluations.append(evaluate(relations, answers, mode, scheme))
        except GtsenseError as error:
            raise GtsenseError(f"{path} against {gold}: {error}") from None
    return evaluations


def _answers(path: Path) -> Iterator[Relation]:
    with open_source(path) as source:  # `predict` writes UTF-8, whatever it read
        for record in source.records():
            answer = source.codec.decode_prediction(record)
            if source.codec.format == "conll":
                confidence = msgspec.json.decode(record[1], type=_Confident).Confidence
                if type(confidence) in (int, float) and 0 <= confidence <= 1:
                    answer = Answer(**msgspec.structs.asdict(answer), confidence=confidence)
            yield answer
