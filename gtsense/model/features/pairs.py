"""Pairs of an item from each argument, and the parsed words that several groups pair."""

from collections.abc import Iterable, Iterator
from itertools import islice

from gtsense.core.relation import Relation, Sentence, Span

MAX_ITEMS = 100


def pairs(first: Iterable[object], second: Iterable[object]) -> list[str]:
    """The cross product of the distinct items, capped so that two long arguments can't explode."""
    left, right = (list(map(str, islice(dict.fromkeys(items), MAX_ITEMS))) for items in (first, second))
    return [f"{one}|{other}" for one in left for other in right]


def parsed(relation: Relation, span: Span) -> Iterator[tuple[Sentence, int]]:
    """Each token's sentence and its place there; nothing if the relation has no parse."""
    if relation.parse is not None:
        for sentence, position in zip(span.sentences, span.positions, strict=True):
            yield relation.parse[sentence], position
