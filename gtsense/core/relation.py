"""What goes into a model and what comes out."""

from collections.abc import Sequence
from typing import Any

from msgspec import Struct, structs

DECIMALS = 4  # of a confidence or a probability in a file

Extent = tuple[int, int]
"""Where a stretch of characters begins, and where the next would."""


PDTB_TYPES = ("Explicit", "Implicit", "AltLex", "EntRel", "Hypophora", "NoRel")
_TYPES = {name.casefold(): name for name in PDTB_TYPES} | {"altlexc": "AltLex"}


def pdtb_type(name: str) -> str | None:
    """A relation's type as we spell it, if PDTB has it."""
    return _TYPES.get(name.strip().casefold())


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
    corpus: str = ""  # its own, where several are joined for training

    @staticmethod
    def from_text(
        arg1: str, arg2: str, connective: str | None = None, *, given_connectives: bool = False
    ) -> "Relation":
        """Make a relation from bare text. Arg2 is the argument that the connective belongs to.

        Without a connective, a model searches the pair for one, unless `given_connectives` says that it has none.
        """
        if isinstance(connective, str):
            connective = connective.strip()
        elif connective is None or str(connective) in ("nan", "<NA>"):  # a DataFrame's empty cell
            connective = ""  # `predict` refuses any other type, with its row
        relation = Relation(Span(arg1), Span(arg2), Span(connective))
        return relation if given_connectives else relation.searched()

    def searched(self) -> "Relation":
        """The same pair, whose connective is still to be found if it has none."""
        if self.connective.text != "" or type(self) is not Relation:
            return self
        return Unmarked(**structs.asdict(self), given=self.arg2.text)

    def as_given(self) -> "Relation":
        """The same pair, in which no connective is looked for."""
        return self

    @property
    def explicit(self) -> bool:
        """Whether a connective stands in the text, which alone decides the network."""
        return bool(self.connective.tokens or self.connective.text)


class Unmarked(Relation, frozen=True, gc=False):
    """A pair that came without a connective, which a model searches for one.

    One that opens Arg2 may have been split off by rule. A finder goes back to `given`, the whole of Arg2.
    """

    given: str = ""

    def as_given(self) -> Relation:
        return structs.replace(self.plain(), arg2=Span(self.given), connective=Span())

    def plain(self) -> Relation:
        return Relation(*structs.astuple(self)[: len(Relation.__struct_fields__)])

    def __eq__(self, other: object) -> bool:
        return self.plain() == (other.plain() if isinstance(other, Unmarked) else other)

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return hash(self.plain())


class PredictedRelation(Relation, frozen=True, gc=False):
    """A relation that was read back from an output which gives the model's confidence."""

    confidence: float | None = None
    given: str | None = None  # as in `Unmarked`


class Prediction(Struct, frozen=True, gc=False):
    """The likeliest sense, its probability, and the probability of every sense.

    A pair in a language that the model can't read gets no label: its `sense` is empty, and its `confidence` 0.
    """

    sense: str
    confidence: float
    probabilities: dict[str, float]

    def values(self) -> tuple[Any, ...]:
        """The three fields for a table, where each is None if there is no label."""
        return (self.sense, self.confidence, self.probabilities) if self.sense else (None, None, None)

    def written(self) -> dict[str, float]:
        """The probabilities as files have them."""
        return {sense: round(chance, DECIMALS) for sense, chance in self.probabilities.items()}


NO_LABEL = Prediction("", 0.0, {})


class Connected(Prediction, frozen=True, gc=False):
    """The prediction for a pair that a finder has read."""

    connective: str  # empty where it found none
