"""Which prediction belongs to which gold relation."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from gtsense.core.errors import GtsenseError
from gtsense.scoring.entries import Entry


class Pair(NamedTuple):
    """A gold relation and its predicted sense. A missing or a stray prediction leaves one side empty."""

    gold: Entry | None
    sense: str | None
    confidence: float | None = None


Pairing = dict[str, list[Pair]]
"""The pairs of each subset. Where arguments recur, those of `all` are not simply the other two together."""


MEMBERSHIP: dict[str, Callable[[Entry], bool]] = {
    "all": lambda relation: True,
    "explicit": lambda relation: relation.explicit,
    "non_explicit": lambda relation: not relation.explicit,
}


def pair_by_order(gold: Sequence[Entry], senses: Sequence[str]) -> Pairing:
    if len(gold) != len(senses):
        raise GtsenseError(
            f"There are {len(gold):,} gold relations and {len(senses):,} predictions. They are paired "
            "by order, so give one prediction for each relation."
        )
    return _subsets([Pair(relation, sense) for relation, sense in zip(gold, senses, strict=True)], [])


def pair_by_text(gold: Sequence[Entry], predicted: Sequence[Entry], *, complete: bool) -> Pairing:
    """Each row has a prediction of its own. Rows may have been sorted; repeated ones pair up in order."""
    waiting: defaultdict[bytes, list[Entry]] = defaultdict(list)
    for answer in predicted:
        waiting[answer.words].append(answer)
    for queue in waiting.values():
        queue.reverse()  # to pop from the end: a deque for each text would outweigh all else
    rows = [_pair(row, waiting[row.words].pop() if waiting.get(row.words) else None) for row in gold]
    strays = [answer for queue in waiting.values() for answer in reversed(queue)]
    missing = [number for number, pair in enumerate(rows, 1) if pair.sense is None]
    if complete and (missing or strays):
        first = f" (the first is relation {missing[0]})" if missing else ""
        raise GtsenseError(
            f"{len(missing):,} gold relations have no prediction with the same text{first}, and "
            f"{len(strays):,} predictions no gold relation. Predict from the gold file, or score them as "
            "they are with --mode scorer."
        )
    return _subsets(rows, strays)


def pair_by_arguments(gold: Sequence[Entry], predicted: Sequence[Entry]) -> Pairing:
    """As `scorer.py` does: each side is split by its own Type, then matched on document and tokens."""
    return {
        name: _link(list(filter(belongs, gold)), list(filter(belongs, predicted)))
        for name, belongs in MEMBERSHIP.items()
    }


def pair_with_gold_types(gold: Sequence[Entry], predicted: Sequence[Entry]) -> Pairing:
    """As the sense-only track does: both sides are sorted by ID, and each prediction takes its gold Type."""
    gold, predicted = sorted(gold, key=_id_order), sorted(predicted, key=_id_order)
    if [relation.id for relation in gold] != [relation.id for relation in predicted]:
        raise GtsenseError(
            f"Supplementary mode needs the same IDs in both files, but {_id_difference(gold, predicted)}. "
            "Predict every gold relation, or score them as they are with --mode scorer."
        )
    retyped = [
        replace(answer, explicit=relation.explicit) for relation, answer in zip(gold, predicted, strict=True)
    ]
    return pair_by_arguments(gold, retyped)


def _subsets(pairs: list[Pair], strays: list[Entry]) -> Pairing:
    return {
        name: [pair for pair in pairs if pair.gold and belongs(pair.gold)]
        + [_pair(None, answer) for answer in strays if belongs(answer)]
        for name, belongs in MEMBERSHIP.items()
    }


def _link(gold: list[Entry], predicted: list[Entry]) -> list[Pair]:
    last = {_arguments(answer): answer for answer in predicted}
    known = {_arguments(relation) for relation in gold}
    strays = [_pair(None, answer) for answer in predicted if _arguments(answer) not in known]
    return [_pair(relation, last.get(_arguments(relation))) for relation in gold] + strays


def _pair(gold: Entry | None, answer: Entry | None) -> Pair:
    if answer is None:
        return Pair(gold, None)
    return Pair(gold, answer.senses[0], answer.confidence)


def _arguments(relation: Entry) -> tuple[str, bytes]:
    return relation.doc, relation.tokens


def _id_order(relation: Entry) -> tuple[bool, int | str]:
    return isinstance(relation.id, str), relation.id


def _id_difference(gold: Sequence[Entry], predicted: Sequence[Entry]) -> str:
    for ours, theirs, lack in ((gold, predicted, "prediction"), (predicted, gold, "gold relation")):
        present = {relation.id for relation in theirs}
        absent = [relation.id for relation in ours if relation.id not in present]
        if absent:
            return f"there is no {lack} for ID {absent[0]!r} ({len(absent):,} in all)"
    return f"an ID is repeated ({len(gold):,} gold relations, {len(predicted):,} predictions)"
