"""What parsing finds in a text."""

from typing import Any

from msgspec import Struct

from gtsense.core.relation import DECIMALS, Extent, Prediction

Extents = tuple[Extent, ...]


class FoundRelation(Struct, frozen=True, gc=False):
    """A relation in a text. Arg2 is the argument that the connective belongs to, or else the later one.

    Each probability of the prediction is the chance that the relation is there and has that sense.
    """

    type: str  # Explicit, Implicit, AltLex, EntRel or Hypophora
    prediction: Prediction
    arg1: str
    connective: str
    arg2: str
    arg1_spans: Extents
    connective_spans: Extents
    arg2_spans: Extents
    arg1_role: str = ""  # such as cause or effect; empty for a sense without a direction
    arg2_role: str = ""

    @property
    def sense(self) -> str:
        return self.prediction.sense

    @property
    def confidence(self) -> float:
        return self.prediction.confidence

    @property
    def anchor(self) -> int:
        """Its place in the text, by which relations are ordered: that of the connective, or else of Arg2."""
        return (self.connective_spans or self.arg2_spans)[0][0]

    def row(self) -> dict[str, Any]:
        """The fields that `gtsense parse` writes after `doc`."""
        return {
            "type": self.type,
            "predicted_sense": self.sense,
            "confidence": round(self.confidence, DECIMALS),
            "arg1": self.arg1,
            "connective": self.connective,
            "arg2": self.arg2,
            "arg1_spans": self.arg1_spans,
            "connective_spans": self.connective_spans,
            "arg2_spans": self.arg2_spans,
            "arg1_role": self.arg1_role,
            "arg2_role": self.arg2_role,
        }


ROW_FIELDS = tuple(FoundRelation("", Prediction("", 0, {}), "", "", "", (), (), ()).row())
