"""A system's labels in the gold's scheme and level, or why they can't be."""

import logging
from collections import Counter

from gtsense.core.errors import GtsenseError
from gtsense.core.senses import SCHEMES, Spelling, at_level, depth, fold, listing, translation
from gtsense.scoring.gold import Gold

log = logging.getLogger(__name__)


def counterparts(labels: Counter[str], gold: Gold) -> dict[str, str | None]:
    """What the labels are called in the gold's scheme, if they are those of a finer one."""
    return {
        old: new for old, new in translation(labels, gold.schemes).items() if old not in gold.scheme.senses
    }


def fit_labels(
    labels: Counter[str], gold: Gold, must_be_valid: bool, command: str = "predict"
) -> dict[str, str]:
    """What each predicted label is scored as. The remedies name the `command` that wrote them."""
    mapped = counterparts(labels, gold)
    seen = {label: gold.spelling.of(at_level(mapped.get(label) or label, gold.level)) for label in labels}
    senses = [at_level(sense, gold.level) for it in (gold.scheme, *gold.schemes) for sense in it.senses]
    known = set(map(fold, senses))
    foreign = Counter({label: count for label, count in labels.items() if fold(seen[label]) not in known})
    if lacking := Counter({label: count for label, count in foreign.items() if label in mapped}):
        foreign -= lacking
        log.warning(
            "%d predictions have a sense with no counterpart in %s: %s. They are wrong wherever the gold "
            "relation counts. With `%s --senses %s`, a model gives its best sense of that scheme.",
            lacking.total(),
            gold.schemes[0].name,
            listing(lacking),
            command,
            gold.schemes[0].name,
        )
    if foreign:
        _misfit(labels, foreign, gold, must_be_valid, command)
    elif not set(seen.values()) <= set(gold.scheme.senses):
        _note_unreachable(gold)
    return seen


def _note_unreachable(gold: Gold) -> None:
    """One's own labels all count, even those that a model of their nearest scheme can never give."""
    scheme = gold.schemes[-1]
    if scheme == gold.scheme:
        return
    spell = Spelling(scheme).known
    firsts = Counter(entry.senses[0] for entry in gold.entries if entry.senses)
    odd = Counter({label: count for label, count in firsts.items() if not scheme.expand(spell(label))})
    if odd:
        log.warning(
            "%d gold relations have a sense that %s lacks: %s. They count; --senses %s leaves them out.",
            odd.total(),
            scheme.name,
            listing(odd),
            scheme.name,
        )


def _misfit(
    labels: Counter[str], foreign: Counter[str], gold: Gold, must_be_valid: bool, command: str
) -> None:
    scheme, size = gold.scheme, len(gold.scheme.senses)
    senses = ", ".join(map(repr, scheme.senses[:4])) + (f" and {size - 4:,} more" if size > 4 else "")
    misfit = (
        f"{foreign.total():,} of {labels.total():,} predictions have a sense that the gold scheme lacks: "
        f"{listing(foreign)}. That scheme ({scheme.name}) has {senses}."
    )
    remedy = _remedy(labels, foreign, gold, command)
    # Two schemes can share a few names, so a model of another one may be right now and then.
    other_scheme = any(set(labels) <= set(other.senses) for other in SCHEMES.values())
    # `scorer.py` takes partial senses as they are.
    if (remedy and (gold.rows or must_be_valid)) or other_scheme or foreign.total() == labels.total():
        remedy = remedy or f"{command.title()} with a model that was trained on the gold file's senses."
        raise GtsenseError(f"The predicted senses don't fit the gold senses. {misfit} {remedy}")
    if must_be_valid:
        raise GtsenseError(
            f"{misfit} Supplementary mode needs a valid output, and `gtsense validate` gives the lines. "
            "Or use --mode scorer, or --senses own for labels that are not CoNLL's."
        )
    log.warning("%s They count as wrong.", misfit)


def _remedy(labels: Counter[str], foreign: Counter[str], gold: Gold, command: str) -> str:
    """The flag that would do, where the predictions are a coarser view of the gold's senses."""
    level = depth(labels)
    for scheme in gold.schemes:
        if level < depth(scheme.senses) and all(map(scheme.expand, foreign)):
            return f"They stop at level {level}: score with --level {level}, or {command} without --level."
        for other in filter(scheme.maps_to, SCHEMES.values()):
            if all(map(other.expand, labels)):
                return f"{command.title()} with --senses {scheme.name}, or score with --senses {other.name}."
    return ""
