"""Which prediction belongs to which gold relation."""

import re
from collections import defaultdict, deque
from collections.abc import Callable, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from gtsense.errors import GtsenseError
from gtsense.formats.conll import Answer
from gtsense.relation import Relation


class Pair(NamedTuple):
    """A gold relation and its predicted sense. A missing or a stray prediction leaves one side empty."""

    gold: Relation | None
    sense: str | None
    confidence: float | None = None


Pairing = dict[str, list[Pair]]
"""The pairs of each subset. Where arguments recur, those of `all` are not simply the other two together."""


def is_explicit(relation: Relation) -> bool:
    """The official subsets go by Type, under which an AltLex with a connective is not explicit."""
    return relation.type == "Explicit" if relation.type else relation.explicit


MEMBERSHIP: dict[str, Callable[[Relation], bool]] = {
    "all": lambda relation: True,
    "explicit": is_explicit,
    "non_explicit": lambda relation: not is_explicit(relation),
}


def pair_by_order(gold: Sequence[Relation], senses: Sequence[str]) -> Pairing:
    if len(gold) != len(senses):
        raise GtsenseError(
            f"There are {len(gold):,} gold relations and {len(senses):,} predictions. They are paired "
            "by order, so give one prediction for each relation."
        )
    pairs = list(zip(gold, senses, strict=True))
    return {
        name: [Pair(relation, sense) for relation, sense in pairs if belongs(relation)]
        for name, belongs in MEMBERSHIP.items()
    }


def pair_by_text(gold: Sequence[Relation], predicted: Sequence[Relation], *, complete: bool) -> Pairing:
    """Each row has a prediction of its own. Rows may have been sorted; repeated ones pair up in order."""
    waiting: defaultdict[tuple[str, ...], deque[Relation]] = defaultdict(deque)
    for answer in predicted:
        waiting[_words(answer)].append(answer)
    rows = [(row, queue.popleft() if (queue := waiting[_words(row)]) else None) for row in gold]
    strays = [answer for queue in waiting.values() for answer in queue]
    missing = [number for number, (_, answer) in enumerate(rows, 1) if answer is None]
    if complete and (missing or strays):
        first = f" (the first is relation {missing[0]})" if missing else ""
        raise GtsenseError(
            f"{len(missing):,} gold relations have no prediction with the same text{first}, and "
            f"{len(strays):,} predictions no gold relation. Predict from the gold file, or score them as "
            "they are with --mode scorer."
        )
    return {
        name: [_pair(row, answer) for row, answer in rows if belongs(row)]
        + [_pair(None, answer) for answer in strays if belongs(answer)]
        for name, belongs in MEMBERSHIP.items()
    }


def pair_by_arguments(gold: Sequence[Relation], predicted: Sequence[Relation]) -> Pairing:
    """As `scorer.py` does: each side is split by its own Type, then matched on document and tokens."""
    return {
        name: _link(list(filter(belongs, gold)), list(filter(belongs, predicted)))
        for name, belongs in MEMBERSHIP.items()
    }


def pair_with_gold_types(gold: Sequence[Relation], predicted: Sequence[Relation]) -> Pairing:
    """As the sense-only track does: both sides are sorted by ID, and each prediction takes its gold Type."""
    gold, predicted = sorted(gold, key=_id_order), sorted(predicted, key=_id_order)
    if [relation.id for relation in gold] != [relation.id for relation in predicted]:
        raise GtsenseError(
            f"Supplementary mode needs the same IDs in both files, but {_id_difference(gold, predicted)}. "
            "Predict every gold relation, or score them as they are with --mode scorer."
        )
    retyped = [
        replace(answer, type="Explicit" if is_explicit(relation) else "Implicit")
        for relation, answer in zip(gold, predicted, strict=True)
    ]
    return pair_by_arguments(gold, retyped)


def _link(gold: list[Relation], predicted: list[Relation]) -> list[Pair]:
    last = {_arguments(answer): answer for answer in predicted}
    known = {_arguments(relation) for relation in gold}
    strays = [_pair(None, answer) for answer in predicted if _arguments(answer) not in known]
    return [_pair(relation, last.get(_arguments(relation))) for relation in gold] + strays


def _pair(gold: Relation | None, answer: Relation | None) -> Pair:
    if answer is None:
        return Pair(gold, None)
    return Pair(gold, answer.senses[0], answer.confidence if isinstance(answer, Answer) else None)


def _arguments(relation: Relation) -> tuple[str, tuple[int, ...], tuple[int, ...]]:
    return relation.doc, relation.arg1.tokens, relation.arg2.tokens


def _words(relation: Relation) -> tuple[str, ...]:
    # Without punctuation, since a table's output guards formulas with an apostrophe.
    texts = relation.arg1.text, relation.connective.text + relation.arg2.text
    return relation.direction, *(re.sub(r"\W+", "", text) for text in texts)


def _id_order(relation: Relation) -> tuple[bool, int | str]:
    return isinstance(relation.id, str), relation.id


def _id_difference(gold: Sequence[Relation], predicted: Sequence[Relation]) -> str:
    for ours, theirs, lack in ((gold, predicted, "prediction"), (predicted, gold, "gold relation")):
        present = {relation.id for relation in theirs}
        absent = [relation.id for relation in ours if relation.id not in present]
        if absent:
            return f"there is no {lack} for ID {absent[0]!r} ({len(absent):,} in all)"
    return f"an ID is repeated ({len(gold):,} gold relations, {len(predicted):,} predictions)"
