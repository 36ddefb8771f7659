"""Put a system's labels into the gold's scheme and level, or say why they don't fit."""

import logging
from collections import Counter

from gtsense.core.errors import GtsenseError
from gtsense.core.senses import SCHEMES, Spelling, at_level, depth, fold, listing, translation
from gtsense.scoring.gold import GoldStandard

log = logging.getLogger(__name__)


def counterparts(labels: Counter[str], gold: GoldStandard) -> dict[str, str | None]:
    """What the labels are called in the gold's scheme, if they are those of a finer one."""
    return {
        old: new
        for old, new in translation(labels, gold.schemes).items()
        if old not in gold.view.scheme.senses
    }


def map_labels(
    labels: Counter[str], gold: GoldStandard, must_be_valid: bool, command: str = "predict"
) -> dict[str, str]:
    """The sense that each predicted label is scored as. Messages name the `command` that wrote the labels."""
    mapped = counterparts(labels, gold)
    scored_as = {
        label: gold.view.spell(at_level(mapped.get(label) or label, gold.view.level)) for label in labels
    }
    senses = [
        at_level(sense, gold.view.level) for it in (gold.view.scheme, *gold.schemes) for sense in it.senses
    ]
    known = set(map(fold, senses))
    unknown = Counter(
        {label: count for label, count in labels.items() if fold(scored_as[label]) not in known}
    )
    if lacking := Counter({label: count for label, count in unknown.items() if label in mapped}):
        unknown -= lacking
        log.warning(
            "%d predictions have a sense with no counterpart in %s: %s. They are wrong wherever the gold "
            "relation counts. With `%s --senses %s`, a model gives its best sense of that scheme.",
            lacking.total(),
            gold.schemes[0].name,
            listing(lacking),
            command,
            gold.schemes[0].name,
        )
    if unknown:
        _report_unknown(labels, unknown, gold, must_be_valid, command)
    elif not set(scored_as.values()) <= set(gold.view.scheme.senses):
        _note_unreachable(gold)
    return scored_as


def _note_unreachable(gold: GoldStandard) -> None:
    """Warn of gold labels that count, though the scheme that most of them belong to lacks them."""
    scheme = gold.schemes[-1]
    if scheme == gold.view.scheme:
        return
    spell = Spelling(scheme).known
    firsts = Counter(it.senses[0] for it in gold.relations if it.senses)
    odd = Counter({label: count for label, count in firsts.items() if not scheme.expand(spell(label))})
    if odd:
        log.warning(
            "%d gold relations have a sense that %s lacks: %s. They count; --senses %s leaves them out.",
            odd.total(),
            scheme.name,
            listing(odd),
            scheme.name,
        )


def _report_unknown(
    labels: Counter[str], unknown: Counter[str], gold: GoldStandard, must_be_valid: bool, command: str
) -> None:
    scheme, size = gold.view.scheme, len(gold.view.scheme.senses)
    senses = ", ".join(map(repr, scheme.senses[:4])) + (f" and {size - 4:,} more" if size > 4 else "")
    problem = (
        f"{unknown.total():,} of {labels.total():,} predictions have a sense that the gold scheme lacks: "
        f"{listing(unknown)}. That scheme ({scheme.name}) has {senses}."
    )
    remedy = _remedy(labels, unknown, gold, command)
    # Two schemes can share a few names, so a model of another one may be right now and then.
    other_scheme = any(set(labels) <= set(other.senses) for other in SCHEMES.values())
    # `scorer.py` takes partial senses as they are.
    if (remedy and (gold.by_text or must_be_valid)) or other_scheme or unknown.total() == labels.total():
        remedy = remedy or f"{command.title()} with a model that was trained on the gold file's senses."
        raise GtsenseError(f"The predicted senses don't fit the gold senses. {problem} {remedy}")
    if must_be_valid:
        raise GtsenseError(
            f"{problem} Supplementary mode needs a valid output, and `gtsense validate` gives the lines. "
            "Or use --mode scorer, or --senses own for labels that are not CoNLL's."
        )
    log.warning("%s They count as wrong.", problem)


def _remedy(labels: Counter[str], unknown: Counter[str], gold: GoldStandard, command: str) -> str:
    """Name the flag that would help, if the predictions are coarser than the gold's senses."""
    level = depth(labels)
    for scheme in gold.schemes:
        if level < depth(scheme.senses) and all(map(scheme.expand, unknown)):
            return f"They stop at level {level}: score with --level {level}, or {command} without --level."
        for other in filter(scheme.maps_to, SCHEMES.values()):
            if all(map(other.expand, labels)):
                return f"{command.title()} with --senses {scheme.name}, or score with --senses {other.name}."
    return ""
