"""The official metric of the CoNLL-2016 shared task, quirks included; plain accuracy for other labels."""

from collections import Counter
from collections.abc import Sequence, Set
from typing import NamedTuple

from gtsense.core.senses import OWN, Scheme, fold
from gtsense.scoring.entries import Entry
from gtsense.scoring.pairing import Pair
from gtsense.scoring.scores import NOTHING, Counts, SubsetScores


class Verdict(NamedTuple):
    """One pair as the metric sees it, and what it adds to the three counts."""

    relation: Entry | None
    gold: str  # the sense that it counts under
    predicted: str
    right: bool
    in_precision: bool

    @property
    def in_recall(self) -> bool:
        return self.relation is not None


def is_scored(relation: Entry, scheme: Scheme, partial: Set[str]) -> bool:
    """A relation is skipped if its first sense is unknown, or partial without being among those that count."""
    if not relation.senses:
        return False
    return scheme.name == OWN or relation.senses[0] in scheme.senses or relation.senses[0] in partial


def matched(relation: Entry, sense: str | None, partial: Set[str]) -> str | None:
    """The gold sense that a prediction gets right: itself, or one of the `partial` ones above it."""
    if sense is None or sense in relation.senses:
        return sense
    return next(
        (it for it in relation.senses if it in partial and fold(sense).startswith(fold(it) + ".")), None
    )


def judge(pairs: Sequence[Pair], scheme: Scheme, partial: Set[str]) -> list[Verdict]:
    """A verdict for each pair of one subset that is not skipped, in their order."""
    pairs = [pair for pair in pairs if pair.gold is None or is_scored(pair.gold, scheme, partial)]
    first_senses = {pair.gold.senses[0] for pair in pairs if pair.gold is not None}
    verdicts = []
    for relation, sense, _ in pairs:
        counted = sense is not None and (sense in first_senses or not scheme.conll)
        predicted = NOTHING if sense is None else sense
        if relation is None:
            # The official scorer files an uncounted stray under "none, none", which lies on its diagonal.
            verdicts.append(Verdict(None, NOTHING, predicted, not counted, counted))
        elif hit := matched(relation, sense, partial):
            verdicts.append(Verdict(relation, hit, hit, True, True))
        else:
            verdicts.append(Verdict(relation, relation.senses[0], predicted, False, counted))
    return verdicts


def tally(verdicts: Sequence[Verdict]) -> SubsetScores:
    gold = Counter(verdict.gold for verdict in verdicts if verdict.in_recall)
    predicted = Counter(verdict.predicted for verdict in verdicts if verdict.in_precision)
    confusion = Counter((verdict.gold, verdict.predicted) for verdict in verdicts)
    first_senses = {verdict.relation.senses[0] for verdict in verdicts if verdict.relation is not None}
    senses = {
        sense: Counts(confusion[sense, sense], predicted[sense], gold[sense])
        for sense in sorted(first_senses.union(gold, predicted))
    }
    right = sum(verdict.right for verdict in verdicts)
    return SubsetScores(right, predicted.total(), gold.total(), senses, confusion)
