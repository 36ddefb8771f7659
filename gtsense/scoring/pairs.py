"""Score the senses of given pairs: by the official CoNLL-2016 metric, quirks included, or else by accuracy."""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache

from msgspec.structs import replace

from gtsense.core.errors import GtsenseError, UsageError
from gtsense.core.senses import fold
from gtsense.io.formats.conll import TYPES
from gtsense.scoring.compact import CompactRelation
from gtsense.scoring.evaluation import Evaluation, Judgement, Measure
from gtsense.scoring.gold import GoldStandard, SenseView
from gtsense.scoring.pairing import Pair, Pairing, pair_up
from gtsense.scoring.predicted_labels import map_labels
from gtsense.scoring.scores import NOTHING, SUBSETS

log = logging.getLogger(__name__)

MODES = ("supplementary", "scorer")
NO_LABEL = "(no label)"


def evaluate_pairs(
    gold: GoldStandard, predicted: Sequence[CompactRelation], mode: str = MODES[0], quoted: bool = False
) -> Evaluation:
    """Check the predictions, pair them with the gold relations and count. `quoted` is for a report."""
    if mode not in MODES:
        raise UsageError(f"Unknown mode {mode!r}. Choose {' or '.join(MODES)}.")
    complete = mode == "supplementary"
    official = complete and not gold.by_text
    labels = Counter(_label(it, number, complete) for number, it in enumerate(predicted, 1))
    if unlabelled := labels.pop("", 0):
        log.warning("%d of %d rows have no label. They count as wrong.", unlabelled, len(predicted))
    senses = map_labels(labels, gold, must_be_valid=official and gold.view.scheme.conll)
    if official:
        _require_valid_types(predicted)
    pairing = pair_up(gold.relations, _relabelled(predicted, senses), gold.by_text, complete)
    missing = sum(it.predicted is None for it in pairing["all"])
    stray = sum(it.gold is None for it in pairing["all"])
    if missing or stray:
        log.warning(
            "%d gold relations have no prediction with the same arguments, and %d predictions no gold "
            "relation. They lower recall and precision.",
            missing,
            stray,
        )
    return count_pairs(pairing, gold.view, mode, quoted)


def count_pairs(pairing: Pairing, view: SenseView, mode: str = MODES[0], quoted: bool = False) -> Evaluation:
    evaluation = Evaluation(view.scheme, view.level, mode, {it: Measure() for it in SUBSETS}, quoted=[])
    for subset, pairs in pairing.items():
        for number, ((gold, predicted), judgement) in enumerate(_judged(pairs, view)):
            evaluation.measures[subset].add(judgement, number)
            if subset == "all" and gold and predicted and predicted.senses != (NO_LABEL,):
                evaluation.add_confidence(predicted.confidence, judgement.right)
            if subset == "all" and gold and quoted:
                evaluation.quoted.append((gold, judgement))
    return evaluation


def _judged(pairs: Sequence[Pair], view: SenseView) -> Iterator[tuple[Pair, Judgement]]:
    """The pairs of one subset, but for those whose gold relation is skipped."""
    pairs = [it for it in pairs if it.gold is None or view.is_scored(it.gold.senses)]
    first_senses = {it.gold.senses[0] for it in pairs if it.gold}

    @cache
    def judge(gold: tuple[str, ...], sense: str) -> Judgement:
        # The official scorer leaves a sense that no gold relation has first out of precision.
        counted = sense != NOTHING and (sense in first_senses or sense == NO_LABEL or not view.scheme.conll)
        if not gold:  # it files such a stray under "none, none", which lies on its diagonal
            return Judgement(NOTHING, sense, not counted, counted, False, NOTHING)
        above = (it for it in gold if it in view.partial and fold(sense).startswith(fold(it) + "."))
        if hit := sense if sense in gold else next(above, None):
            return Judgement(hit, hit, True, True, True, gold[0])
        return Judgement(gold[0], sense, False, counted, True, gold[0])

    for it in pairs:
        yield (
            it,
            judge(it.gold.senses if it.gold else (), it.predicted.senses[0] if it.predicted else NOTHING),
        )


def _label(predicted: CompactRelation, number: int, complete: bool) -> str:
    """The empty string for a row that got no label. A CoNLL relation must have one."""
    count = len(predicted.senses)
    if (count > 1 and complete) or (not count and predicted.tokens):
        raise GtsenseError(
            f"Prediction {number} has {count} senses, and needs exactly one. "
            "Give the gold file first and the output of `gtsense predict` second."
        )
    return predicted.senses[0] if count else ""


def _relabelled(predicted: Sequence[CompactRelation], senses: dict[str, str]) -> list[CompactRelation]:
    # A confidence is the chance of the sense that was given, and too low for a coarser one.
    changed = any(fold(label) != fold(sense) for label, sense in senses.items())
    scored_as = {label: (sense,) for label, sense in senses.items()}

    def relabelled(it: CompactRelation) -> CompactRelation:
        new = scored_as[it.senses[0]] if any(it.senses[:1]) else (NO_LABEL,)
        if changed:
            return replace(it, senses=new, confidence=None)
        return it if new == it.senses else replace(it, senses=new)

    return list(map(relabelled, predicted))


def _require_valid_types(predicted: Sequence[CompactRelation]) -> None:
    for it in predicted:
        if it.type and it.type not in (*TYPES, *it.senses):  # NoRel and Hypophora are types and senses
            raise GtsenseError(
                f"The prediction with ID {it.id!r} has the Type {it.type!r}. The supplementary "
                f"mode needs one of {', '.join(TYPES)}. Mend it, or use --mode scorer."
            )
