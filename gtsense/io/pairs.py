"""Text pairs, whichever file holds them: their fields, their connective, and the columns that are added."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import compress
from typing import Any

from msgspec.structs import asdict

from gtsense.core.relation import DECIMALS, Connected, Prediction, Relation, Span, Unmarked
from gtsense.io.conll import Answer
from gtsense.io.naming import FIELDS, UNNAMED, Named, field_of
from gtsense.io.records import Fault, check_words
from gtsense.text.english_connectives import split_connective

PREDICTED = "predicted_sense"
ADDED = (PREDICTED, "confidence", "probabilities", "predicted_connective")
NO_PREDICTION = f"there is no `{PREDICTED}`. Give the file that `gtsense predict` wrote, after the gold file."

_ADDED_NAME = re.compile(r"(predictedsense|confidence|probabilities|predictedconnective)([0-9]{0,9})")


class Added:
    """Names for the added columns that clash with none of a user's, and where earlier ones stand."""

    def __init__(self, names: Iterable[str]) -> None:
        latest: dict[str, tuple[int, int]] = {}
        for place, field in enumerate(map(field_of, names)):
            if added := _ADDED_NAME.fullmatch(field):
                latest[added[1]] = max(latest.get(added[1], (0, 0)), (int(added[2] or 1), place))
        self.predicted = latest.get(field_of(PREDICTED), (0, None))[1]
        self.confidence = latest.get("confidence", (0, None))[1]
        self.added = tuple(
            f"{name}_{latest[field_of(name)][0] + 1}" if field_of(name) in latest else name for name in ADDED
        )

    def names(self, probabilities: bool, connectives: bool) -> list[str]:
        """Of the columns to add."""
        return [*compress(self.added, (True, True, probabilities, connectives))]

    def row(
        self, relation: Relation, prediction: Prediction, probabilities: bool, connectives: bool
    ) -> dict[str, Any]:
        connective = prediction.connective if isinstance(prediction, Connected) else relation.connective.text
        confidence = round(prediction.confidence, DECIMALS)
        values = prediction.sense, confidence, probabilities and prediction.written(), connective
        return dict(compress(zip(self.added, values, strict=True), (True, True, probabilities, connectives)))


class Columns(Added):
    """Where the fields stand among a user's columns."""

    def __init__(self, names: Sequence[str], named: Named = UNNAMED) -> None:
        super().__init__(names)
        self.places: dict[str, int] = {}
        for place, field in enumerate(named.fields(names)):
            if field in self.places:
                raise Fault(f"`{named.column(field)}` is given twice. Rename or remove one.")
            if field in FIELDS:
                self.places[field] = place

    def fields(self, predicted: bool) -> dict[str, int]:
        """Each field's place. With `predicted`, that of `sense` is the latest prediction's, as is `confidence`."""
        if not predicted:
            return self.places
        if self.predicted is None:
            raise Fault(NO_PREDICTION)
        confidence = {} if self.confidence is None else {"confidence": self.confidence}
        return self.places | {"sense": self.predicted} | confidence


def pair(
    arg1: str,
    arg2: str,
    connective: str | None = None,
    *,
    id: int | str = "",
    doc: str = "",
    type: str = "",
    senses: Iterable[str] = (),
    direction: str = "",
    confidence: object = None,
) -> Relation:
    """A relation of bare text. Where the file has no `connective` field (None), Arg2 may open with one."""
    check_words("arg1", arg1)
    check_words("arg2", arg2)
    given = arg2.strip() if connective is None else None
    if connective is None:
        connective, arg2 = split_connective(arg2)
    check_words("connective", connective)
    relation = Relation(
        Span(arg1.strip()),
        Span(arg2.strip()),
        Span(connective.strip()),
        doc.strip(),
        id,
        type,
        senses=tuple(dict.fromkeys(filter(None, map(str.strip, senses)))),
        direction=direction,
    )
    if confidence is not None:
        with suppress(ValueError):
            if 0 <= (chance := float(str(confidence))) <= 1:
                return Answer(**asdict(relation), confidence=chance, given=given)
    return relation if given is None else Unmarked(**asdict(relation), given=given)
