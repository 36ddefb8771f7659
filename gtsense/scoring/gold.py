"""The gold relations, checked once for all the systems that are scored against them."""

import logging
from collections import Counter
from dataclasses import dataclass

from gtsense.errors import GtsenseError
from gtsense.scoring.entries import Entry, format_of
from gtsense.scoring.metric import is_scored
from gtsense.senses import Scheme, Spelling, choose_scheme, listing

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Gold:
    entries: list[Entry]
    scheme: Scheme
    spelling: Spelling
    rows: bool  # text pairs and DISRPT rows are scored each by itself; CoNLL relations go by their tokens


def check_gold(
    entries: list[Entry], senses: str | None = None, format: str | None = None, declared: str | None = None
) -> Gold:
    """Choose the scheme, spell the senses as it does, and name those that won't count."""
    kind = format_of(entries)
    scheme = choose_scheme(entries, format or kind, senses, declared, scoring=True)
    if not entries:
        raise GtsenseError("There are no gold relations. Give a file of labelled relations.")
    if not any(entry.senses for entry in entries):
        raise GtsenseError(
            "The gold relations have no senses. Give the labelled file: relations.json rather than "
            "relations-no-senses.json, or a table with a `sense` column."
        )
    spelling = Spelling(scheme)
    entries = list(map(spelling.respell, entries))
    _check_senses(entries, scheme)
    return Gold(entries, scheme, spelling, kind != "conll")


def _check_senses(entries: list[Entry], scheme: Scheme) -> None:
    unscored = (entry.senses for entry in entries if not is_scored(entry, scheme))
    skipped = Counter(senses[0] if senses else "no sense" for senses in unscored)
    if skipped.total() == len(entries):
        raise GtsenseError(f"No gold relation has a sense of the scheme {scheme.name}. Leave out --senses.")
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
