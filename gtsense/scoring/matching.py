"""Match found relations with gold ones in a document, by the letters and digits that their spans cover."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from gtsense.layout.paragraphs import Extent

PARTIAL = 0.7  # the least Dice overlap of each argument
MEASURES = ("connectives", "arguments", "arguments_partial", "relations", "relations_partial")


class Placed(NamedTuple):
    """A relation as positions in its document. Only an Explicit one has a connective here."""

    arg1: frozenset[int]
    arg2: frozenset[int]
    connective: frozenset[int]
    senses: tuple[str, ...]


def letters(text: str, extents: Iterable[Extent]) -> frozenset[int]:
    return frozenset(at for begin, end in extents for at in range(begin, end) if text[at].isalnum())


def _dice(one: frozenset[int], other: frozenset[int]) -> float:
    return 2 * len(one & other) / (len(one) + len(other)) if one or other else 1.0


def match(
    gold: Sequence[Placed],
    found: Sequence[Placed],
    measure: str,
    agrees: Callable[[Placed, Placed], bool] = lambda gold, found: found.senses[0] in gold.senses,
) -> dict[int, int]:
    """The number of the gold relation that each right one of `found` takes: one to one, best overlap first."""
    candidates = []
    for number, one in enumerate(found):
        for gold_number, other in enumerate(gold):
            if measure == "connectives":
                if one.connective and one.connective == other.connective:
                    candidates.append((-1.0, number, gold_number))
            elif not one.arg2.isdisjoint(other.arg2):
                overlaps = _dice(one.arg1, other.arg1), _dice(one.arg2, other.arg2)
                enough = min(overlaps) >= (PARTIAL if measure.endswith("partial") else 1)
                if enough and (measure.startswith("arguments") or agrees(other, one)):
                    candidates.append((-sum(overlaps), number, gold_number))
    matched: dict[int, int] = {}
    taken = set()
    for _, number, gold_number in sorted(candidates):
        if number not in matched and gold_number not in taken:
            matched[number] = gold_number
            taken.add(gold_number)
    return matched
