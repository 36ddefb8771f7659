"""Match found relations with gold ones in a document, by the letters and digits that their spans cover."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

from gtsense.core.relation import Extent
from gtsense.scoring.scores import PARSE_MEASURES

PARTIAL = 0.7  # the least Dice overlap of each argument
MEASURES = tuple(PARSE_MEASURES)
_BLOCK = 64  # characters


class LetterSpans(NamedTuple):
    """A relation as positions in its document. Only an Explicit one has a connective here."""

    arg1: frozenset[int]
    arg2: frozenset[int]
    connective: frozenset[int]
    senses: tuple[str, ...]


def letters(text: str, extents: Iterable[Extent]) -> frozenset[int]:
    return frozenset(at for begin, end in extents for at in range(begin, end) if text[at].isalnum())


def _dice(one: frozenset[int], other: frozenset[int]) -> float:
    return 2 * len(one & other) / (len(one) + len(other)) if one or other else 1.0


def _blocks(relation: LetterSpans, measure: str) -> set[int]:
    """Relations that match share one of these parts of the text, so no others need comparing."""
    places = (
        relation.connective
        if measure == "connectives"
        else relation.arg2 | relation.connective or relation.arg1
    )
    return {at // _BLOCK for at in places}


def match(
    gold: Sequence[LetterSpans],
    found: Sequence[LetterSpans],
    measure: str,
    agrees: Callable[[LetterSpans, LetterSpans], bool] = lambda gold, found: found.senses[0] in gold.senses,
    earlier: Mapping[int, int] | None = None,
) -> dict[int, int]:
    """The number of the gold relation that each right one of `found` takes: one to one, best overlap first.

    `measure` is one of `MEASURES`, or `any_overlap`. The `earlier` matches are kept.
    """
    near = defaultdict(list)
    for gold_number, other in enumerate(gold):
        for block in _blocks(other, measure):
            near[block].append(gold_number)
    candidates = []
    for number, one in enumerate(found):
        for gold_number in {it for block in _blocks(one, measure) for it in near.get(block, ())}:
            other = gold[gold_number]
            if measure == "connectives":
                if one.connective == other.connective:
                    candidates.append((-1.0, number, gold_number))
                continue
            overlaps = _dice(one.arg1, other.arg1), _dice(one.arg2, other.arg2)
            if measure == "any_overlap":
                enough = min(overlaps) > 0 or bool(one.connective & other.connective)
            else:
                enough = min(overlaps) >= (PARTIAL if measure.endswith("partial") else 1)
            if enough and (not measure.startswith("relations") or agrees(other, one)):
                candidates.append((-sum(overlaps), number, gold_number))
    matched = dict(earlier or {})
    taken = set(matched.values())
    for _, number, gold_number in sorted(candidates):
        if number not in matched and gold_number not in taken:
            matched[number] = gold_number
            taken.add(gold_number)
    return matched
