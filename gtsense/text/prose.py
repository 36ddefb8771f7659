"""A document's text as a reader sees it, with the way back to places in the document."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, Self

from msgspec import Struct

from gtsense.core.relation import Extent

SOFT_HYPHEN = "\xad"

_VISIBLE = re.compile(r"[^\s\xad](?:.*[^\s\xad])?", re.DOTALL)


class Omission(NamedTuple):
    """A part of a document that is no prose. Its replacement is never longer than the part."""

    begin: int
    end: int
    replacement: str = ""


class Prose(Struct, frozen=True):
    """Pieces of a document, joined. Piece i begins at `starts[i]` in `text` and at `sources[i]` in the document."""

    text: str
    starts: Sequence[int] = (0,)
    sources: Sequence[int] = (0,)

    @classmethod
    def of(cls, document: str, omissions: Iterable[Omission]) -> Self:
        """Of two omissions that overlap, the earlier counts, or else the longer."""
        pieces, starts, sources = [], [0], [0]
        for begin, end, replacement in sorted(omissions, key=lambda it: (it.begin, -it.end)):
            if begin >= sources[-1]:
                pieces.append(document[sources[-1] : begin] + replacement)
                starts.append(starts[-1] + len(pieces[-1]))
                sources.append(end)
        return cls("".join([*pieces, document[sources[-1] :]]), starts, sources)

    def source(self, at: int) -> int:
        """The place in the document of the character `text[at]`."""
        piece = bisect_right(self.starts, at) - 1
        return self.sources[piece] + at - self.starts[piece]

    def shown(self, extents: Iterable[Extent]) -> str:
        """What a reader sees at these extents of the document. A space stands for any prose between two."""
        parts, last = [], 0
        for begin, end in (map(self._place, extent) for extent in extents):
            parts += [" " * (begin != last), self.text[begin:end]]
            last = end
        return "".join(parts).replace(SOFT_HYPHEN, "")

    def _place(self, source: int) -> int:
        """The place in `text` of a place in the document, or of what follows it if it is omitted."""
        piece = bisect_right(self.sources, source) - 1
        end = self.starts[piece + 1] if piece + 1 < len(self.starts) else len(self.text)
        return min(self.starts[piece] + source - self.sources[piece], end)

    def part(self, begin: int, end: int) -> "Prose":
        """The prose from one word's beginning to another's end, both given as places in the document."""
        first, stop = bisect_right(self.sources, begin) - 1, bisect_left(self.sources, end)
        start = self.starts[first] + begin - self.sources[first]
        return Prose(
            self.text[start : self.starts[stop - 1] + end - self.sources[stop - 1]],
            [0, *(at - start for at in self.starts[first + 1 : stop])],
            [begin, *self.sources[first + 1 : stop]],
        )

    def extents(self) -> Iterator[Extent]:
        """Where the pieces stand in the document, without the spaces at their edges."""
        for start, end, source in zip(
            self.starts, [*self.starts[1:], len(self.text)], self.sources, strict=True
        ):
            if found := _VISIBLE.search(self.text, start, end):
                yield source + found.start() - start, source + found.end() - start
