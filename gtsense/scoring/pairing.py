"""Find the prediction for each gold pair: by order, by text, or by ID and tokens as the official scripts do."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from gtsense.core.errors import GtsenseError
from gtsense.scoring.compact import CompactRelation

Relations = Sequence[CompactRelation]


class Pair(NamedTuple):
    """A gold relation and its prediction. A missing or a stray prediction leaves one side empty."""

    gold: CompactRelation | None
    predicted: CompactRelation | None


Pairing = dict[str, list[Pair]]
"""The pairs of each subset, strays last. Where arguments recur, `all` is not simply the other two together."""

IN_SUBSET: dict[str, Callable[[CompactRelation], bool]] = {
    "all": lambda relation: True,
    "explicit": lambda relation: relation.explicit,
    "non_explicit": lambda relation: not relation.explicit,
}


def pair_up(gold: Relations, predicted: Relations, by_text: bool = False, complete: bool = True) -> Pairing:
    """With `complete`, each gold relation needs a prediction, and each prediction a gold relation."""
    if not all(it.tokens or it.words for it in predicted):  # a classifier's bare predictions
        pairs = _by_order(gold, predicted)
    elif by_text:
        pairs = _by_text(gold, predicted, complete)
    else:  # `scorer.py` splits each side by its own Type before it matches them
        gold, predicted = _with_gold_types(gold, predicted) if complete else (gold, predicted)
        return {
            name: _by_tokens(list(filter(belongs, gold)), list(filter(belongs, predicted)))
            for name, belongs in IN_SUBSET.items()
        }
    return {
        name: [it for it in pairs if (relation := it.gold or it.predicted) and belongs(relation)]
        for name, belongs in IN_SUBSET.items()
    }


def _by_order(gold: Relations, predicted: Relations) -> list[Pair]:
    if len(gold) != len(predicted):
        raise GtsenseError(
            f"There are {len(gold):,} gold relations and {len(predicted):,} predictions. They are paired "
            "by order, so give one prediction for each relation."
        )
    return list(map(Pair, gold, predicted))


def _by_text(gold: Relations, predicted: Relations, complete: bool) -> list[Pair]:
    """Each row has a prediction of its own. Rows may have been sorted; repeated ones pair up in order."""
    waiting = defaultdict(list)
    for it in reversed(predicted):  # to pop from the end: a deque for each text would outweigh all else
        waiting[it.words].append(it)
    pairs = [Pair(it, waiting[it.words].pop() if waiting.get(it.words) else None) for it in gold]
    strays = [Pair(None, it) for unused in waiting.values() for it in unused]
    missing = [number for number, pair in enumerate(pairs, 1) if pair.predicted is None]
    if complete and (missing or strays):
        first = f" (the first is relation {missing[0]})" if missing else ""
        raise GtsenseError(
            f"{len(missing):,} gold relations have no prediction with the same text{first}, and "
            f"{len(strays):,} predictions no gold relation. Predict from the gold file, or score them as "
            "they are with --mode scorer."
        )
    return pairs + strays


def _by_tokens(gold: Relations, predicted: Relations) -> list[Pair]:
    last = {(it.doc, it.tokens): it for it in predicted}
    known = {(it.doc, it.tokens) for it in gold}
    strays = [Pair(None, it) for it in predicted if (it.doc, it.tokens) not in known]
    return [Pair(it, last.get((it.doc, it.tokens))) for it in gold] + strays


def _with_gold_types(*sides: Relations) -> tuple[Relations, Relations]:
    """As the sense-only track does: both sides are sorted by ID, and each prediction takes its gold Type."""
    gold, predicted = (sorted(side, key=lambda it: (isinstance(it.id, str), it.id)) for side in sides)
    if [it.id for it in gold] != [it.id for it in predicted]:
        raise GtsenseError(
            f"Supplementary mode needs the same IDs in both files, but {_id_difference(gold, predicted)}. "
            "Predict every gold relation, or score them as they are with --mode scorer."
        )
    return gold, [replace(it, explicit=other.explicit) for it, other in zip(predicted, gold, strict=True)]


def _id_difference(gold: Relations, predicted: Relations) -> str:
    for ours, theirs, lack in ((gold, predicted, "prediction"), (predicted, gold, "gold relation")):
        present = {relation.id for relation in theirs}
        if absent := [relation.id for relation in ours if relation.id not in present]:
            return f"there is no {lack} for ID {absent[0]!r} ({len(absent):,} in all)"
    return f"an ID is repeated ({len(gold):,} gold relations, {len(predicted):,} predictions)"
