"""From gold relations and a system's answers to checked pairs."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from gtsense.errors import GtsenseError, UsageError
from gtsense.formats.conll import TYPES
from gtsense.scoring.calibration import expected_calibration_error
from gtsense.scoring.entries import Entry
from gtsense.scoring.gold import Gold
from gtsense.scoring.metric import Verdict, is_scored, judge, tally
from gtsense.scoring.pairing import (
    Pairing,
    pair_by_arguments,
    pair_by_order,
    pair_by_text,
    pair_with_gold_types,
)
from gtsense.scoring.scores import Scores
from gtsense.senses import SCHEMES, Scheme, fold, listing

log = logging.getLogger(__name__)

MODES = ("supplementary", "scorer")


@dataclass(frozen=True)
class Evaluation:
    """One system's answers beside the gold relations: what scores, comparisons and reports start from."""

    pairing: Pairing
    scheme: Scheme

    def scores(self) -> Scores:
        return Scores(**{subset: tally(self.verdicts(subset)) for subset in self.pairing})

    def verdicts(self, subset: str = "all") -> list[Verdict]:
        return judge(self.pairing[subset], self.scheme)

    def calibration_error(self) -> float | None:
        """Over the scored relations that have a prediction, if each of those has a confidence."""
        confidences, right, lacking = [], [], 0
        for gold, sense, confidence in self.pairing["all"]:
            if gold is None or sense is None or not is_scored(gold, self.scheme):
                continue
            if confidence is None:
                lacking += 1
            else:
                confidences.append(confidence)
                right.append(sense in gold.senses)
        if confidences and lacking:
            log.warning("No calibration error: %d predictions have no Confidence from 0 to 1.", lacking)
        return expected_calibration_error(confidences, right) if confidences and not lacking else None


def evaluate(gold: Gold, answers: Sequence[Entry], mode: str = MODES[0]) -> Evaluation:
    """Pair the answers with the gold relations, or say why they can't be scored against them."""
    if mode not in MODES:
        raise UsageError(f"Unknown mode {mode!r}. Choose {' or '.join(MODES)}.")
    scheme, complete = gold.scheme, mode == "supplementary"
    labels = Counter(_answer(answer, number, mode) for number, answer in enumerate(answers, 1))
    _require_fit(labels, scheme, scheme.conll and complete and not gold.rows)
    spelt = {label: (gold.spelling.of(label),) for label in labels}
    answers = [
        answer if answer.senses == (senses := spelt[answer.senses[0]]) else replace(answer, senses=senses)
        for answer in answers
    ]
    if not all(answer.tokens or answer.words for answer in answers):  # a classifier's bare predictions
        pairing = pair_by_order(gold.entries, [answer.senses[0] for answer in answers])
    elif gold.rows:
        pairing = pair_by_text(gold.entries, answers, complete=complete)
    elif complete:
        _require_valid_types(answers)
        pairing = pair_with_gold_types(gold.entries, answers)
    else:
        pairing = pair_by_arguments(gold.entries, answers)
    _note_gaps(pairing)
    return Evaluation(pairing, scheme)


def _answer(answer: Entry, number: int, mode: str) -> str:
    if not answer.senses or (len(answer.senses) > 1 and mode == "supplementary"):
        raise GtsenseError(
            f"Prediction {number} has {len(answer.senses)} senses, and needs exactly one. "
            "Give the gold file first and the output of `gtsense predict` second."
        )
    return answer.senses[0]


def _require_fit(labels: Counter[str], scheme: Scheme, must_be_valid: bool) -> None:
    known = set(map(fold, scheme.senses))
    foreign = Counter({label: count for label, count in labels.items() if fold(label) not in known})
    if not foreign:
        return
    senses = ", ".join(map(repr, scheme.senses[:4])) + (
        f" and {len(known) - 4:,} more" if len(known) > 4 else ""
    )
    misfit = (
        f"{foreign.total():,} of {labels.total():,} predictions have a sense that the gold scheme lacks: "
        f"{listing(foreign)}. That scheme ({scheme.name}) has {senses}."
    )
    # Two schemes can share a few names, so a model of another one may be right now and then.
    other_scheme = any(set(labels) <= set(other.senses) for other in SCHEMES.values())
    if other_scheme or foreign.total() == labels.total():
        raise GtsenseError(
            f"The predicted senses don't fit the gold senses. {misfit} "
            "Predict with a model that was trained on the gold file's senses."
        )
    if must_be_valid:
        raise GtsenseError(
            f"{misfit} Supplementary mode needs a valid output, and `gtsense validate` gives the lines. "
            "Or use --mode scorer, or --senses own for labels that are not CoNLL's."
        )
    log.warning("%s They count as wrong.", misfit)


def _require_valid_types(predicted: Sequence[Entry]) -> None:
    for answer in predicted:
        if answer.type and answer.type not in TYPES:
            raise GtsenseError(
                f"The prediction with ID {answer.id!r} has the Type {answer.type!r}. The supplementary "
                f"mode needs one of {', '.join(TYPES)}. Mend it, or use --mode scorer."
            )


def _note_gaps(pairing: Pairing) -> None:
    missing = sum(pair.sense is None for pair in pairing["all"])
    stray = sum(pair.gold is None for pair in pairing["all"])
    if missing or stray:
        log.warning(
            "%d gold relations have no prediction with the same arguments, and %d predictions no gold "
            "relation. They lower recall and precision.",
            missing,
            stray,
        )
