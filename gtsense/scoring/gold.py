"""Choose the scheme and level in which senses are compared, and check the gold relations against them."""

import logging
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from msgspec.structs import replace

from gtsense.core.errors import GtsenseError, UsageError
from gtsense.core.senses import LEVELS, OWN, Scheme, Spelling, at_level, check_level, depth, fold, listing
from gtsense.core.senses.choosing import choose_scheme, schemes_of, translation
from gtsense.scoring.compact import CompactRelation, format_of

log = logging.getLogger(__name__)


@dataclass
class SenseView:
    """The scheme and level in which gold and predicted senses are compared."""

    scheme: Scheme
    level: int | None
    counterparts: Mapping[str, str | None] = field(default_factory=dict)  # of gold labels of a finer scheme
    partial: frozenset[str] = frozenset()  # the partial senses that count, met by any sense below them

    def __post_init__(self) -> None:
        self.spell = Spelling(self.scheme).of

    def knows(self, sense: str) -> bool:
        return self.scheme.name == OWN or bool(self.scheme.expand(sense))

    def is_scored(self, senses: Sequence[str]) -> bool:
        """A pair is skipped if its first sense is unknown, or partial without being among those that count."""
        return bool(senses) and (self.scheme.name == OWN or senses[0] in (*self.scheme.senses, *self.partial))

    def gold_senses(self, labels: Iterable[str], level: int | None) -> tuple[str, ...]:
        """One relation's labels mapped, spelt and cut to `level`. An unknown sense stays whole."""
        spelt = [sense for label in labels if (sense := self.spell(self.counterparts.get(label) or label))]
        known = list(filter(self.knows, spelt))
        # Only the official rule lets an unknown first sense decide.
        if known and (self.counterparts or not self.scheme.conll):
            spelt = known
        return tuple(dict.fromkeys(self.spell(at_level(it, level)) if it in known else it for it in spelt))

    def apply(self, gold: list[CompactRelation]) -> list[CompactRelation]:
        new = {it: self.gold_senses(it, self.level) for it in dict.fromkeys(it.senses for it in gold)}
        return [it if new[it.senses] == it.senses else replace(it, senses=new[it.senses]) for it in gold]


class GoldStandard(NamedTuple):
    """The gold relations, checked once for all the systems that are scored against them."""

    relations: list[CompactRelation]
    view: SenseView
    by_text: bool  # text pairs and DISRPT rows are scored each by itself; CoNLL relations go by their tokens
    schemes: list[Scheme]  # whose senses a prediction may have: the view's, or those of one's own labels


def check_gold(
    relations: list[CompactRelation],
    senses: str | None = None,
    format: str | None = None,
    declared: str | None = None,
    level: int | None = None,
) -> GoldStandard:
    """Choose the scheme and level, put the senses into them, and name those that won't count."""
    check_level(level)
    kind = format_of(relations)
    scheme = choose_scheme(relations, format or kind, senses, declared)
    if not relations:
        raise GtsenseError("There are no gold relations. Give a file of labelled relations.")
    if not (labels := count_labels(relations)):
        raise GtsenseError(
            "The gold relations have no senses. Give the labelled file: relations.json rather than "
            "relations-no-senses.json, or a table with a `sense` column, or name that with --columns sense=NAME."
        )
    found = schemes_of(labels)
    if senses and scheme not in found and (coarser := next(filter(scheme.maps_to, found), None)):
        raise UsageError(
            f"--senses {scheme.name}: the gold senses are {coarser.name}, which can't be made finer. Use "
            f"--senses {coarser.name}, to which predictions in {scheme.name} are mapped."
        )
    view = SenseView(scheme, level, translation(labels, [scheme]) if senses else {})
    relations = view.apply(relations)
    labels = count_labels(relations)

    # A CoNLL file keeps the official rule, and --senses own takes labels as they stand.
    lenient = kind != "conll" and senses != OWN
    schemes = [scheme]
    if scheme.name == OWN and (lenient or level == depth(labels)):
        schemes = schemes_of(labels) or schemes
    view.partial = partial_senses(labels, schemes, level, lenient)
    if view.partial and lenient and depth(labels) < (level or max(LEVELS)):
        view.level = depth(labels)
    _note_skipped(relations, view)
    return GoldStandard(relations, view, kind != "conll", schemes)


def partial_senses(
    labels: Iterable[str], schemes: Sequence[Scheme], level: int | None, lenient: bool
) -> frozenset[str]:
    """The labels that stop above a full sense of one of the schemes: if not `lenient`, only those at the level."""
    spell = Spelling(*schemes).known
    counted = (label for label in labels if lenient or depth([label]) == level)
    return frozenset(
        label for label in counted for it in schemes if it.expand(spell(label)) not in ((), (spell(label),))
    )


def count_labels(relations: list[CompactRelation]) -> Counter[str]:
    return Counter(sense for it in relations for sense in it.senses)


def _note_skipped(relations: list[CompactRelation], view: SenseView) -> None:
    scheme = view.scheme
    skipped = Counter((*it.senses, "no sense")[0] for it in relations if not view.is_scored(it.senses))
    if skipped.total() == len(relations):
        raise GtsenseError(f"No gold relation has a sense of the scheme {scheme.name}. Leave out --senses.")
    lacking = {fold(label) for label, counterpart in view.counterparts.items() if counterpart is None}
    if outside := Counter({label: count for label, count in skipped.items() if fold(label) in lacking}):
        skipped -= outside
        log.warning(
            "Skipped %d gold relations whose sense has no counterpart in %s: %s.",
            outside.total(),
            scheme.name,
            listing(outside),
        )
    if skipped:
        log.warning(
            "Skipped %d gold relations whose first sense is missing, partial or unknown: %s. "
            "With --senses own, every label counts.",
            skipped.total(),
            listing(skipped),
        )
    further = (sense for it in relations for sense in it.senses[1:])
    if scheme.conll and (unknown := Counter(sense for sense in further if not scheme.expand(sense))):
        log.warning("Gold relations have a further sense that %s lacks: %s.", scheme.name, listing(unknown))
