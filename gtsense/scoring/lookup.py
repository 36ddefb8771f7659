"""The baseline that every model must beat: the commonest sense of each connective."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from gtsense.core.errors import GtsenseError
from gtsense.core.relation import Relation


def connective_lookup(train: Iterable[Relation], relations: Iterable[Relation]) -> list[str]:
    """Label each relation with the commonest first sense of its connective in `train`.

    Relations with no connective in the text count as one more connective. An unseen connective gets the
    commonest sense of all that have one.
    """
    by_connective: defaultdict[str, Counter[str]] = defaultdict(Counter)
    by_kind: dict[bool, Counter[str]] = {True: Counter(), False: Counter()}
    for relation in train:
        if relation.senses:
            by_connective[plain_connective(relation.connective.text)][relation.senses[0]] += 1
            by_kind[relation.explicit][relation.senses[0]] += 1
    if not by_connective:
        raise GtsenseError("The connective lookup needs training relations that have senses.")

    def commonest(relation: Relation) -> str:
        kind = relation.explicit
        counts = (
            by_connective.get(plain_connective(relation.connective.text))
            or by_kind[kind]
            or by_kind[not kind]
        )
        return counts.most_common(1)[0][0]

    return [commonest(relation) for relation in relations]


def plain_connective(text: str) -> str:
    """A connective whatever its case and spacing."""
    return " ".join(text.lower().split())
