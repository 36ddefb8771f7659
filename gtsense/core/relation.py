"""What goes into a model and what comes out."""

from collections.abc import Sequence
from typing import Self

from msgspec import Struct, structs

DECIMALS = 4  # of a confidence or a probability in a file

Extent = tuple[int, int]
"""Where a stretch of characters begins, and where the next would."""


class Span(Struct, frozen=True, gc=False):
    """A stretch of text, perhaps discontinuous. The token fields are empty where the source has none."""

    text: str = ""
    tokens: tuple[int, ...] = ()  # each token's index in its document
    sentences: tuple[int, ...] = ()  # each token's sentence
    positions: tuple[int, ...] = ()  # each token's index in its sentence


class Sentence(Struct, frozen=True, gc=False):
    """One parsed sentence. The tree is in brackets; it may be empty or disagree with the words."""

    words: tuple[str, ...]
    tags: tuple[str, ...]
    tree: str


class Relation(Struct, frozen=True, gc=False):
    """Two arguments and, if the text has one, their connective."""

    arg1: Span
    arg2: Span
    connective: Span = Span()
    doc: str = ""
    id: int | str = ""
    type: str = ""
    senses: tuple[str, ...] = ()
    inserted: str = ""  # the annotator's connective: it gives the sense away, so it is never an input
    direction: str = ""  # DISRPT's `dir`
    parse: Sequence[Sentence] | None = None  # the whole document, which its relations share
    language: str = ""  # its ISO 639 code, where that is known

    @classmethod
    def from_text(cls, arg1: str, arg2: str, connective: str | None = None) -> Self:
        """Make a relation from bare text. Arg2 is the argument that the connective belongs to."""
        if isinstance(connective, str):
            return cls(Span(arg1), Span(arg2), Span(connective.strip()))
        # A DataFrame has NaN for an empty cell. `predict` refuses any other type, with its row.
        other = Span() if connective is None or str(connective) in ("nan", "<NA>") else Span(connective)
        return cls(Span(arg1), Span(arg2), other)

    @property
    def explicit(self) -> bool:
        """Whether a connective stands in the text, which alone decides the network."""
        return bool(self.connective.tokens or self.connective.text)


class Unmarked(Relation, frozen=True, gc=False):
    """A pair from a table without a `connective` field. One that opens its Arg2 has been split off by rule.

    A model with a finder goes back to `given`, the whole of Arg2. To all else it is a plain relation.
    """

    given: str = ""

    def plain(self) -> Relation:
        return Relation(*structs.astuple(self)[:-1])

    def __eq__(self, other: object) -> bool:
        return self.plain() == (other.plain() if isinstance(other, Unmarked) else other)

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return hash(self.plain())


class Prediction(Struct, frozen=True, gc=False):
    """The likeliest sense, its probability, and the probability of every sense."""

    sense: str
    confidence: float
    probabilities: dict[str, float]

    def written(self) -> dict[str, float]:
        """The probabilities as files have them."""
        return {sense: round(chance, DECIMALS) for sense, chance in self.probabilities.items()}


class Connected(Prediction, frozen=True, gc=False):
    """The prediction for a pair that a finder has read."""

    connective: str  # empty where it found none
