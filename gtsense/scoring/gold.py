"""The gold relations, checked once for all the systems that are scored against them."""

import logging
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache

from msgspec.structs import replace

from gtsense.core.errors import GtsenseError, UsageError
from gtsense.core.senses import (
    LEVELS,
    OWN,
    Scheme,
    Spelling,
    at_level,
    check_level,
    choose_scheme,
    depth,
    fold,
    listing,
    schemes_of,
    translation,
)
from gtsense.scoring.entries import Entry, format_of
from gtsense.scoring.metric import is_scored

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Gold:
    entries: list[Entry]
    scheme: Scheme
    spelling: Spelling
    rows: bool  # text pairs and DISRPT rows are scored each by itself; CoNLL relations go by their tokens
    schemes: list[
        Scheme
    ]  # whose senses a prediction may have: `scheme`, or those that its own labels are from
    level: int | None  # to which predictions are cut
    partial: frozenset[str]  # the partial senses that count, and are met by any sense below them
    mapped: Mapping[str, str | None]  # the counterpart of each label, if `--senses` names a coarser scheme


def check_gold(
    entries: list[Entry],
    senses: str | None = None,
    format: str | None = None,
    declared: str | None = None,
    level: int | None = None,
) -> Gold:
    """Choose the scheme and level, put the senses into them, and name those that won't count."""
    check_level(level)
    kind = format_of(entries)
    scheme = choose_scheme(entries, format or kind, senses, declared, scoring=True)
    if not entries:
        raise GtsenseError("There are no gold relations. Give a file of labelled relations.")
    if not any(entry.senses for entry in entries):
        raise GtsenseError(
            "The gold relations have no senses. Give the labelled file: relations.json rather than "
            "relations-no-senses.json, or a table with a `sense` column, or name that with --columns sense=NAME."
        )
    rows, spelling = kind != "conll", Spelling(scheme)
    labels = _labels(entries)
    if senses:
        _require_view(labels, scheme)
    mapped = translation(labels, [scheme]) if senses else {}
    entries = in_view(entries, scheme, spelling, level, mapped)
    labels = _labels(entries)

    # A CoNLL file keeps the official rule, and --senses own takes labels as they stand.
    lenient = rows and senses != OWN
    schemes = [scheme]
    if scheme.name == OWN and (lenient or level == depth(labels)):
        schemes = schemes_of(labels) or schemes
    partial = partial_senses(labels, schemes, level, lenient)
    if partial and lenient and depth(labels) < (level or max(LEVELS)):
        level = depth(labels)
    gold = Gold(entries, scheme, spelling, rows, schemes, level, partial, mapped)
    _check_senses(gold)
    return gold


def in_view(
    entries: list[Entry],
    scheme: Scheme,
    spelling: Spelling,
    level: int | None,
    mapped: Mapping[str, str | None],
) -> list[Entry]:
    """The entries with their senses mapped, spelt and cut to the level. An unknown sense stays whole."""

    @cache
    def seen(labels: tuple[str, ...]) -> tuple[str, ...]:
        spelt = [sense for label in labels if (sense := spelling.of(mapped.get(label) or label))]
        known = [sense for sense in spelt if scheme.name == OWN or scheme.expand(sense)]
        if known and (
            mapped or not scheme.conll
        ):  # only the official rule lets an unknown first sense decide
            spelt = known
        return tuple(dict.fromkeys(spelling.of(at_level(it, level)) if it in known else it for it in spelt))

    return [it if (senses := seen(it.senses)) == it.senses else replace(it, senses=senses) for it in entries]


def partial_senses(
    labels: Iterable[str], schemes: Sequence[Scheme], level: int | None, lenient: bool
) -> frozenset[str]:
    """The labels that stop above a full sense of one of the schemes: if not `lenient`, only those at the level."""
    spell = Spelling(*schemes).known
    counted = (label for label in labels if lenient or depth([label]) == level)
    return frozenset(
        label for label in counted for it in schemes if it.expand(spell(label)) not in ((), (spell(label),))
    )


def _labels(entries: list[Entry]) -> Counter[str]:
    return Counter(sense for entry in entries for sense in entry.senses)


def _require_view(labels: Counter[str], scheme: Scheme) -> None:
    found = schemes_of(labels)
    if scheme not in found and (coarser := next(filter(scheme.maps_to, found), None)):
        raise UsageError(
            f"--senses {scheme.name}: the gold senses are {coarser.name}, which can't be made finer. Use "
            f"--senses {coarser.name}, to which predictions in {scheme.name} are mapped."
        )


def _check_senses(gold: Gold) -> None:
    entries, scheme = gold.entries, gold.scheme
    unscored = (entry.senses for entry in entries if not is_scored(entry, scheme, gold.partial))
    skipped = Counter(senses[0] if senses else "no sense" for senses in unscored)
    if skipped.total() == len(entries):
        raise GtsenseError(f"No gold relation has a sense of the scheme {scheme.name}. Leave out --senses.")
    lacking = {fold(label) for label, counterpart in gold.mapped.items() if counterpart is None}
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
    further = (sense for entry in entries for sense in entry.senses[1:])
    if scheme.conll and (unknown := Counter(sense for sense in further if not scheme.expand(sense))):
        log.warning("Gold relations have a further sense that %s lacks: %s.", scheme.name, listing(unknown))
