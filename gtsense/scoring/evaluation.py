"""From gold relations and a system's answers to checked pairs."""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

from msgspec.structs import replace

from gtsense.core.errors import GtsenseError, UsageError
from gtsense.core.senses import Scheme, fold
from gtsense.io.formats.conll import TYPES
from gtsense.scoring.calibration import expected_calibration_error
from gtsense.scoring.entries import Entry
from gtsense.scoring.fit import fit_labels
from gtsense.scoring.gold import Gold
from gtsense.scoring.metric import Verdict, is_scored, judge, matched, tally
from gtsense.scoring.pairing import (
    Pairing,
    pair_by_arguments,
    pair_by_order,
    pair_by_text,
    pair_with_gold_types,
)
from gtsense.scoring.scores import Counts, Scores

log = logging.getLogger(__name__)

MODES = ("supplementary", "scorer")


@dataclass(frozen=True)
class Evaluation:
    """One system's answers beside the gold relations: what scores, comparisons and reports start from."""

    pairing: Pairing
    scheme: Scheme
    level: int | None = None
    partial: frozenset[str] = frozenset()
    spans: dict[str, dict[str, Counts]] = field(default_factory=dict)  # the main track's figures, by subset

    @property
    def view_name(self) -> str:
        return self.scheme.name + (f" at level {self.level}" if self.level else "")

    def scores(self) -> Scores:
        return Scores(**{subset: tally(self.verdicts(subset)) for subset in self.pairing})

    def verdicts(self, subset: str = "all") -> list[Verdict]:
        return judge(self.pairing[subset], self.scheme, self.partial)

    def calibration_error(self) -> float | None:
        """Over the scored relations that have a prediction, if each of those has a confidence."""
        confidences, right, lacking = [], [], 0
        for gold, sense, confidence in self.pairing["all"]:
            if gold is None or sense is None or not is_scored(gold, self.scheme, self.partial):
                continue
            if confidence is None:
                lacking += 1
            else:
                confidences.append(confidence)
                right.append(bool(matched(gold, sense, self.partial)))
        if confidences and lacking:
            log.warning("No calibration error: %d predictions have no Confidence from 0 to 1.", lacking)
        return expected_calibration_error(confidences, right) if confidences and not lacking else None


def evaluate(gold: Gold, answers: Sequence[Entry], mode: str = MODES[0]) -> Evaluation:
    """Pair the answers with the gold relations, or say why they can't be scored against them."""
    if mode not in MODES:
        raise UsageError(f"Unknown mode {mode!r}. Choose {' or '.join(MODES)}.")
    complete = mode == "supplementary"
    labels = Counter(_answer(answer, number, mode) for number, answer in enumerate(answers, 1))
    seen = fit_labels(labels, gold, gold.scheme.conll and complete and not gold.rows)
    if complete and not gold.rows:
        _require_valid_types(answers)
    answers = _relabelled(answers, seen)
    if not all(answer.tokens or answer.words for answer in answers):  # a classifier's bare predictions
        pairing = pair_by_order(gold.entries, [answer.senses[0] for answer in answers])
    elif gold.rows:
        pairing = pair_by_text(gold.entries, answers, complete=complete)
    elif complete:
        pairing = pair_with_gold_types(gold.entries, answers)
    else:
        pairing = pair_by_arguments(gold.entries, answers)
    _note_gaps(pairing)
    return Evaluation(pairing, gold.scheme, gold.level, gold.partial)


@contextmanager
def naming(files: str) -> Iterator[None]:
    try:
        yield
    except UsageError:
        raise
    except GtsenseError as error:
        raise GtsenseError(f"{files}: {error}") from None


def _relabelled(answers: Sequence[Entry], seen: dict[str, str]) -> list[Entry]:
    spelt = {label: (sense,) for label, sense in seen.items()}
    if any(fold(label) != fold(sense) for label, sense in seen.items()):
        # A confidence is the chance of the sense that was given, and too low for a coarser one.
        return [replace(answer, senses=spelt[answer.senses[0]], confidence=None) for answer in answers]
    return [
        answer if answer.senses == (senses := spelt[answer.senses[0]]) else replace(answer, senses=senses)
        for answer in answers
    ]


def _answer(answer: Entry, number: int, mode: str) -> str:
    if not answer.senses or (len(answer.senses) > 1 and mode == "supplementary"):
        raise GtsenseError(
            f"Prediction {number} has {len(answer.senses)} senses, and needs exactly one. "
            "Give the gold file first and the output of `gtsense predict` second."
        )
    return answer.senses[0]


def _require_valid_types(predicted: Sequence[Entry]) -> None:
    for answer in predicted:
        # NoRel and Hypophora are types as well as senses.
        if answer.type and answer.type not in (*TYPES, *answer.senses):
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
