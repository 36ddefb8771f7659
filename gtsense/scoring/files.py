"""Evaluate files of predictions against a gold file."""

from collections.abc import Sequence
from pathlib import Path

from gtsense.corpora.converted import declared_scheme
from gtsense.errors import GtsenseError
from gtsense.formats import input_file, numbered_relations, open_source
from gtsense.scoring.evaluation import Evaluation, evaluate
from gtsense.senses import choose_scheme


def evaluate_files(
    gold: Path, predicted: Sequence[Path], *, mode: str, senses: str | None, encoding: str
) -> list[Evaluation]:
    """An evaluation of each predicted file. `senses` names the scheme; by default the gold file decides."""
    with open_source(gold, encoding=encoding) as source:
        relations = [relation for _, relation in numbered_relations(source)]
    scheme = choose_scheme(relations, source.codec.format, senses, declared_scheme(input_file(gold)))
    evaluations = []
    for path in predicted:
        with open_source(path) as source:  # `predict` writes UTF-8, whatever it read
            answers = [answer for _, answer in numbered_relations(source, predicted=True)]
        try:
            evaluations.append(evaluate(relations, answers, scheme, mode))
        except GtsenseError as error:
            raise GtsenseError(f"{path} against {gold}: {error}") from None
    return evaluations
