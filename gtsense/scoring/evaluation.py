"""One system's results, counted in the same way whether its relations were matched as pairs or by their spans."""

import logging
from array import array
from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from gtsense.core.senses import Scheme
from gtsense.scoring.calibration import expected_calibration_error
from gtsense.scoring.scores import Counts, ParseScores, Scores, SubsetScores

log = logging.getLogger(__name__)

PARSE = "parse"  # the mode of parsed documents


class Judgement(NamedTuple):
    """How a gold relation and its prediction, or either one alone, count towards a score."""

    gold: str  # the sense that it counts under
    predicted: str
    right: bool
    in_precision: bool
    in_recall: bool
    first_sense: str  # of the gold relation: it has a row in the scores even if a later sense was predicted


class Measure:
    """The judgements behind one score: that of a subset of pairs, or of one way to match parsed relations."""

    def __init__(self) -> None:
        self.judgements: Counter[Judgement] = Counter()
        self._rows = array("i")

    def add(self, judgement: Judgement, document: int, character: int = 0) -> None:
        self.judgements[judgement] += 1
        self._rows.extend((document, character, judgement.right, judgement.in_precision, judgement.in_recall))

    def rows(self) -> np.ndarray:
        """Each judgement's place and counts, for resampling. The columns are those of `RelationCounts`."""
        return np.array(self._rows).reshape(-1, 5)

    def scores(self) -> SubsetScores:
        right, predicted, gold = Counter[str](), Counter[str](), Counter[str]()
        confusion: Counter[tuple[str, str]] = Counter()
        senses = set()
        for it, count in self.judgements.items():
            confusion[it.gold, it.predicted] += count
            right[it.gold] += count * it.right
            if it.in_precision:
                predicted[it.predicted] += count
            if it.in_recall:
                gold[it.gold] += count
                senses.add(it.first_sense)
        by_sense = {
            it: Counts(right[it], predicted[it], gold[it]) for it in sorted({*senses, *gold, *predicted})
        }
        return SubsetScores(right.total(), predicted.total(), gold.total(), by_sense, confusion)


@dataclass
class Evaluation:
    """What scores, comparisons and reports start from."""

    scheme: Scheme
    level: int | None
    mode: str
    measures: dict[str, Measure]
    documents: int = 0  # that were parsed
    main_track: dict[str, dict[str, Counts]] = field(default_factory=dict)  # by subset and name
    # For a report: each gold pair with its judgement, or the `Mistakes` of a parse.
    quoted: Any = None
    _confidences: "array[float]" = field(default_factory=lambda: array("d"))
    _hits: list[bool] = field(default_factory=list)
    _without_confidence: int = 0

    @property
    def view_name(self) -> str:
        return self.scheme.name + (f" at level {self.level}" if self.level else "")

    def add_confidence(self, confidence: float | None, right: bool) -> None:
        if confidence is None:
            self._without_confidence += 1
        else:
            self._confidences.append(confidence)
            self._hits.append(right)

    @cached_property
    def calibration_error(self) -> float | None:
        """None unless every scored prediction has a confidence."""
        if not self._hits:
            return None
        if lacking := self._without_confidence:
            log.warning("No calibration error: %d predictions have no confidence from 0 to 1.", lacking)
            return None
        return expected_calibration_error(self._confidences, self._hits)

    def by_measure(self) -> dict[str, SubsetScores]:
        return {name: measure.scores() for name, measure in self.measures.items()}

    def as_dict(self) -> dict[str, Any]:
        """What `score --json` prints."""
        if self.mode == PARSE:
            result = ParseScores(self.by_measure(), self.calibration_error).as_dict()
            return result | {"scheme": self.scheme.name, "level": self.level, "documents": self.documents}
        result = Scores(**self.by_measure()).as_dict()
        for subset, figures in self.main_track.items():
            result[subset] |= {name: counts.figures() for name, counts in figures.items()}
        result |= {"mode": self.mode, "scheme": self.scheme.name}
        if self.level:
            result["level"] = self.level
        if self.calibration_error is not None:
            result["calibration_error"] = round(self.calibration_error, 4)
        return result
