"""The scores of parsed documents."""

from array import array
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from gtsense.core.found import FoundRelation
from gtsense.core.senses import Scheme, Spelling
from gtsense.io.annotated import Annotated
from gtsense.scoring.alignment import Outcome, SenseView, Side, align
from gtsense.scoring.calibration import expected_calibration_error
from gtsense.scoring.matching import MEASURES
from gtsense.scoring.scores import Counts, counts_table

DEFAULT_LEVEL = 2
TITLES = dict(
    zip(
        MEASURES,
        ("Connectives", "Arguments", "Arguments, partial", "Relations", "Relations, partial"),
        strict=True,
    )
)


@dataclass(frozen=True)
class ParseScores:
    measures: dict[str, Counts]
    calibration_error: float | None  # None unless relations were found, each with a confidence

    def as_dict(self) -> dict[str, Any]:
        result: dict[str, Any] = {
            name: counts.as_dict() | {"found": counts.predicted, "right": counts.right}
            for name, counts in self.measures.items()
        }
        if self.calibration_error is not None:
            result["calibration_error"] = round(self.calibration_error, 4)
        return result

    def table(self) -> str:
        table = counts_table({TITLES[name]: counts for name, counts in self.measures.items()})
        if self.calibration_error is None:
            return table
        return f"{table}\n\nExpected calibration error {self.calibration_error:.4f}"


class Tally:
    """What each outcome of one system adds to the measures, and where it stands: some forty bytes each."""

    def __init__(self) -> None:
        self._places, self._adds = array("q"), array("b")
        self._confidences, self._right = array("d"), array("b")
        self.without_confidence = 0

    def add(self, document: int, outcome: Outcome) -> None:
        self._places.extend((document, outcome.side.reach[0]))
        for measure in MEASURES:
            found, gold = _counts(outcome.found, measure), _counts(outcome.gold, measure)
            self._adds.extend((measure in outcome.right, found, gold))
        if outcome.found and outcome.found.confidence is None:
            self.without_confidence += 1
        elif outcome.found and outcome.found.confidence is not None:
            self._confidences.append(outcome.found.confidence)
            self._right.append(outcome.right_as_written)

    @property
    def places(self) -> np.ndarray:
        """The number of each outcome's document, and of its first character."""
        return np.array(self._places).reshape(-1, 2)

    @property
    def adds(self) -> np.ndarray:
        """By outcome and measure: whether it is right, found and gold."""
        return np.array(self._adds).reshape(-1, len(MEASURES), 3)

    def scores(self) -> ParseScores:
        totals = self.adds.sum(axis=0).tolist()
        error = None
        if self._confidences and not self.without_confidence:
            error = expected_calibration_error(self._confidences, list(map(bool, self._right)))
        return ParseScores({name: Counts(*it) for name, it in zip(MEASURES, totals, strict=True)}, error)


def _counts(side: Side | None, measure: str) -> bool:
    return side is not None and (measure != "connectives" or side.type == "Explicit")


def score_documents(
    gold: Iterable[Annotated],
    found: Iterable[Sequence[FoundRelation]],
    scheme: Scheme,
    level: int | None = DEFAULT_LEVEL,
) -> ParseScores:
    """Score each document's found relations, in order, without checks or notices: for use in training."""
    view, tally = SenseView(scheme, level, Spelling(scheme)), Tally()
    for number, (document, relations) in enumerate(zip(gold, found, strict=True)):
        for outcome in align(document, relations, view):
            tally.add(number, outcome)
    return tally.scores()
