"""An error analysis of predicted senses or of parsed documents, as one self-contained page."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

from gtsense.pages import TEMPLATES
from gtsense.scoring.compact import CompactRelation, unpack
from gtsense.scoring.evaluation import PARSE, Evaluation, Judgement
from gtsense.scoring.lookup import plain_connective
from gtsense.scoring.mistakes import KINDS
from gtsense.scoring.scores import NOTHING, TITLES, commonest_labels

MOST_LABELS = 50  # of the matrix, which grows with their square
MOST_CONFUSIONS = 20


def report_page(evaluation: Evaluation, gold_name: str, predicted_name: str) -> Iterator[str]:
    """The page, piece by piece. The evaluation must have been made with `quoted`."""
    scores, parsed = evaluation.by_measure(), evaluation.mode == PARSE
    confusion = scores["relations_partial" if parsed else "all"].confusion
    confused = [(*cell, count) for cell, count in confusion.most_common() if len({*cell, NOTHING}) == 3]
    context = {"kinds": KINDS} if parsed else _pairs_context(evaluation.quoted, confusion)
    return TEMPLATES.get_template("report/parsed.html" if parsed else "report/pairs.html").generate(
        context,
        gold_name=gold_name,
        predicted_name=predicted_name,
        evaluation=evaluation,
        titles=TITLES,
        scores=scores,
        confusion=confusion,
        confused=confused[:MOST_CONFUSIONS],
    )


def _pairs_context(
    judged: list[tuple[CompactRelation, Judgement]], confusion: Counter[tuple[str, str]]
) -> dict[str, Any]:
    errors = [it for it in judged if not it[1].right]
    connectives = Counter(_connective(relation) for relation, _ in judged)
    mistakes: defaultdict[str, Counter[tuple[str, str]]] = defaultdict(Counter)
    for relation, judgement in errors:
        mistakes[_connective(relation)][judgement.gold, judgement.predicted] += 1
    labels = commonest_labels(confusion)
    return {
        "labels": sorted(labels[:MOST_LABELS], key=lambda label: (label == NOTHING, label)),
        "all_labels": len(labels),
        "row_totals": Counter(gold for gold, _ in confusion.elements()),
        "connectives": sorted(connectives.items(), key=lambda counted: (-counted[1], counted[0])),
        "mistakes": dict(mistakes),
        "errors": errors,
        "nothing": NOTHING,
        "connective_group": _connective,
        "unpack": unpack,
    }


def _connective(relation: CompactRelation) -> str:
    return plain_connective(unpack(relation.packed).connective) or "(no connective)"
