"""From gold relations and a system's answers to checked pairs."""

import logging
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from gtsense.errors import GtsenseError, UsageError
from gtsense.formats.conll import TYPES
from gtsense.relation import Prediction, Relation
from gtsense.scoring.calibration import expected_calibration_error
from gtsense.scoring.metric import Verdict, is_scored, judge, tally
from gtsense.scoring.pairing import (
    Pairing,
    pair_by_arguments,
    pair_by_order,
    pair_by_text,
    pair_with_gold_types,
)
from gtsense.scoring.scores import Scores
from gtsense.senses import SCHEMES, Scheme, Spelling, fold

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
        outcomes = [
            (confidence, sense in gold.senses)
            for gold, sense, confidence in self.pairing["all"]
            if gold is not None and sense is not None and is_scored(gold, self.scheme)
        ]
        if not outcomes or any(confidence is None for confidence, _ in outcomes):
            return None
        confidences, right = zip(*outcomes, strict=True)
        return expected_calibration_error(confidences, right)


def evaluate(
    gold: Sequence[Relation], predicted: Iterable[Relation | Prediction], scheme: Scheme, mode: str = MODES[0]
) -> Evaluation:
    """Pair the answers with the gold relations, or say why they can't be scored against them."""
    if mode not in MODES:
        raise UsageError(f"Unknown mode {mode!r}. Choose {' or '.join(MODES)}.")
    _require_gold_senses(gold)
    # Text pairs and DISRPT rows are scored each by itself; only CoNLL relations go by their tokens.
    answers, rows = list(predicted), format_of(gold) != "conll"
    spelling = Spelling(scheme)
    gold = [spelling.respell(relation) for relation in gold]
    labels = [_answer(answer, number, mode) for number, answer in enumerate(answers, 1)]
    _require_fit(labels, scheme, scheme.conll and mode == "supplementary" and not rows)
    labels = [spelling.of(label) for label in labels]

    relations = [
        replace(answer, senses=(label,))
        for answer, label in zip(answers, labels, strict=True)
        if isinstance(answer, Relation)
    ]
    if len(relations) < len(answers):
        pairing = pair_by_order(gold, labels)
    elif rows:
        pairing = pair_by_text(gold, relations, complete=mode == "supplementary")
    elif mode == "supplementary":
        _require_valid_types(relations)
        pairing = pair_with_gold_types(gold, relations)
    else:
        pairing = pair_by_arguments(gold, relations)
    _check_gaps(pairing, scheme)
    return Evaluation(pairing, scheme)


def format_of(gold: Sequence[Relation]) -> str:
    """The kind of file that relations like these come from."""
    if any(relation.direction for relation in gold):
        return "rels"
    return "conll" if any(relation.arg1.tokens or relation.arg2.tokens for relation in gold) else "csv"


def _require_gold_senses(gold: Sequence[Relation]) -> None:
    if not gold:
        raise GtsenseError("There are no gold relations. Give a file of labelled relations.")
    if not any(relation.senses for relation in gold):
        raise GtsenseError(
            "The gold relations have no senses. Give the labelled file: relations.json rather than "
            "relations-no-senses.json, or a table with a `sense` column."
        )


def _answer(answer: Relation | Prediction, number: int, mode: str) -> str:
    if isinstance(answer, Prediction):
        return answer.sense
    if not answer.senses or (len(answer.senses) > 1 and mode == "supplementary"):
        raise GtsenseError(
            f"Prediction {number} has {len(answer.senses)} senses, and needs exactly one. "
            "Give the gold file first and the output of `gtsense predict` second."
        )
    return answer.senses[0]


def _require_fit(labels: Sequence[str], scheme: Scheme, must_be_valid: bool) -> None:
    known = set(map(fold, scheme.senses))
    foreign = Counter(label for label in labels if fold(label) not in known)
    if not foreign:
        return
    misfit = (
        f"{foreign.total():,} of {len(labels):,} predictions have a sense that the gold scheme lacks: "
        f"{_some(foreign)}. That scheme ({scheme.name}) has {_some(scheme.senses)}."
    )
    # Two schemes can share a few names, so a model of another one may be right now and then.
    other_scheme = any(set(labels) <= set(other.senses) for other in SCHEMES.values())
    if other_scheme or foreign.total() == len(labels):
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


def _require_valid_types(predicted: Sequence[Relation]) -> None:
    for answer in predicted:
        if answer.type and answer.type not in TYPES:
            raise GtsenseError(
                f"The prediction with ID {answer.id!r} has the Type {answer.type!r}. The supplementary "
                f"mode needs one of {', '.join(TYPES)}. Mend it, or use --mode scorer."
            )


def _check_gaps(pairing: Pairing, scheme: Scheme) -> None:
    pairs = pairing["all"]
    gold = [pair.gold for pair in pairs if pair.gold is not None]
    unscored = [relation.senses for relation in gold if not is_scored(relation, scheme)]
    skipped = Counter(senses[0] if senses else "no sense" for senses in unscored)
    if skipped.total() == len(gold):
        raise GtsenseError(f"No gold relation has a sense of the scheme {scheme.name}. Leave out --senses.")
    if skipped:
        log.warning(
            "Skipped %d gold relations whose first sense is missing, partial or unknown: %s. "
            "With --senses own, every label counts.",
            skipped.total(),
            _some(skipped),
        )
    missing, stray = sum(pair.sense is None for pair in pairs), len(pairs) - len(gold)
    if missing or stray:
        log.warning(
            "%d gold relations have no prediction with the same arguments, and %d predictions no gold "
            "relation. They lower recall and precision.",
            missing,
            stray,
        )


def _some(labels: Iterable[str]) -> str:
    labels = list(labels)
    return ", ".join(map(repr, labels[:4])) + (f" and {len(labels) - 4} more" if len(labels) > 4 else "")
