"""From gold relations and a system's answers to checked pairs."""

import logging
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from gtsense.errors import GtsenseError, UsageError
from gtsense.formats.conll import TYPES
from gtsense.relation import Prediction, Relation
from gtsense.scoring.metric import Verdict, is_scored, judge, score_pairing
from gtsense.scoring.pairing import (
    Pairing,
    pair_by_arguments,
    pair_by_order,
    pair_by_text,
    pair_with_gold_types,
)
from gtsense.scoring.scores import Scores
from gtsense.scoring.spelling import Spelling
from gtsense.senses import CONLL_SCHEMES, ENGLISH, Scheme, conll_scheme_of, fold, own_scheme

log = logging.getLogger(__name__)

MODES = ("supplementary", "scorer")


@dataclass(frozen=True)
class Evaluation:
    """One system's answers beside the gold relations: what scores, comparisons and reports start from."""

    pairing: Pairing
    scheme: Scheme

    def scores(self) -> Scores:
        return score_pairing(self.pairing, self.scheme)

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
        from gtsense.scoring.calibration import expected_calibration_error  # numpy is slow to import

        confidences, right = zip(*outcomes, strict=True)
        return expected_calibration_error(confidences, right)


def evaluate(
    gold: Iterable[Relation],
    predicted: Iterable[Relation | Prediction],
    mode: str = MODES[0],
    scheme: Scheme | None = None,
) -> Evaluation:
    """Pair the answers with the gold relations, or say why they can't be scored against them."""
    if mode not in MODES:
        raise UsageError(f"Unknown mode {mode!r}. Choose {' or '.join(MODES)}.")
    gold, answers = list(gold), list(predicted)
    _require_gold_senses(gold)
    scheme = scheme or scheme_of(gold)
    spelling = Spelling(scheme)
    gold = [spelling.respell(relation) for relation in gold]
    labels = [_answer(answer, number, mode) for number, answer in enumerate(answers, 1)]
    _require_fit(labels, scheme, scheme.conll and mode == "supplementary" and not _are_rows(gold))
    labels = [spelling.of(label) for label in labels]

    relations = [
        replace(answer, senses=(label,))
        for answer, label in zip(answers, labels, strict=True)
        if isinstance(answer, Relation)
    ]
    if len(relations) < len(answers):
        pairing = pair_by_order(gold, labels)
    elif _are_rows(gold):
        pairing = pair_by_text(gold, relations, complete=mode == "supplementary")
    elif mode == "supplementary":
        _require_valid_types(relations)
        pairing = pair_with_gold_types(gold, relations)
    else:
        pairing = pair_by_arguments(gold, relations)
    _check_gaps(pairing, scheme)
    return Evaluation(pairing, scheme)


def scheme_of(gold: Sequence[Relation]) -> Scheme:
    """A CoNLL scheme if the gold senses are that scheme's, else their own labels."""
    spelling = Spelling(*CONLL_SCHEMES.values())
    firsts = Counter(spelling.of(relation.senses[0]) for relation in gold if relation.senses)
    if _are_rows(gold):
        # Whoever labels rows just `Temporal`, with no full sense below it, means a label of their own.
        english = all(firsts.keys() & ENGLISH.expand(sense) for sense in firsts)
        if english and not any(relation.direction for relation in gold):
            return ENGLISH
    else:
        # A CoNLL file may hold a minority of unknown senses, which the official scorer skips.
        scheme = conll_scheme_of(firsts.elements())
        known = sum(number for sense, number in firsts.items() if scheme.expand(sense))
        if 2 * known >= firsts.total() and firsts.keys() & scheme.senses:
            return scheme
    return own_labels(gold)


def own_labels(gold: Sequence[Relation]) -> Scheme:
    spelling = Spelling()
    return own_scheme(spelling.of(sense) for relation in gold for sense in relation.senses)


def _are_rows(gold: Sequence[Relation]) -> bool:
    """Text pairs and DISRPT rows are scored each by itself; only CoNLL relations go by their tokens."""
    disrpt = any(relation.direction for relation in gold)
    return disrpt or not any(relation.arg1.tokens or relation.arg2.tokens for relation in gold)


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
    other_scheme = any(set(labels) <= set(other.senses) for other in CONLL_SCHEMES.values())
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
    if not any(pair.gold is not None and is_scored(pair.gold, scheme) for pair in pairs):
        raise GtsenseError(f"No gold relation has a sense of the scheme {scheme.name}. Leave out --senses.")
    skipped = Counter(
        pair.gold.senses[0] if pair.gold.senses else "no sense"
        for pair in pairs
        if pair.gold is not None and not is_scored(pair.gold, scheme)
    )
    if skipped:
        log.warning(
            "Skipped %d gold relations whose first sense is missing, partial or unknown: %s. "
            "With --senses own, every label counts.",
            skipped.total(),
            _some(skipped),
        )
    missing, stray = sum(pair.sense is None for pair in pairs), sum(pair.gold is None for pair in pairs)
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
