"""What the importers read, before it is written in either form."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from gtsense.core.relation import Sentence
from gtsense.text.document import Extent


@dataclass(frozen=True)
class Annotation:
    """A relation whose spans are still characters of its document."""

    type: str
    senses: tuple[str, ...]
    arg1: tuple[Extent, ...]
    arg2: tuple[Extent, ...]
    connective: tuple[Extent, ...]
    inserted: str

    @property
    def edges(self) -> list[int]:
        return [edge for extent in self.arg1 + self.arg2 + self.connective for edge in extent]

    def moved(self, move: Callable[[Extent], Extent]) -> "Annotation":
        """The same relation in another form of its text."""
        arg1, arg2, connective = (tuple(map(move, span)) for span in (self.arg1, self.arg2, self.connective))
        return replace(self, arg1=arg1, arg2=arg2, connective=connective)


@dataclass(frozen=True)
class AnnotatedText:
    """A source document with its relations."""

    name: str
    text: str
    annotations: list[Annotation]
    # For CoNLL folders: the extent of each token, in order. None crosses the edge of a span.
    sentences: Sequence[list[Extent]] = ()
    parse: list[Sentence] | None = None
