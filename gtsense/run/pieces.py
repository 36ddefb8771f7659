"""Documents as records: a short one whole, and a long one a passage at a time."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from msgspec import Struct

from gtsense.io.plain import Refused, Text
from gtsense.io.protocol import Record
from gtsense.text.passages import Passage, passages
from gtsense.text.words import Rules

LONG = 20_000  # characters. Cutting all documents here would leave many workers waiting for one reader.
MOST_SHOWN = 20_000  # documents on a page


def room_taken(characters: int, room: int) -> int:
    return max(characters, room // MOST_SHOWN, 1)


class Piece(Struct):
    doc: str
    columns: Mapping[str, Any]
    content: str | Passage
    markdown: bool
    first: bool
    shown_end: int  # how much of the document the page has room for
    shown: str | None  # that much of its text, in its first piece
    length: int  # of the document

    @property
    def text(self) -> str:
        return self.content if isinstance(self.content, str) else self.content.text

    def __len__(self) -> int:
        return len(self.text)

    def passages(self, rules: Rules) -> Iterable[Passage]:
        return (
            passages(self.content, self.markdown, rules) if isinstance(self.content, str) else [self.content]
        )


class Pieces:
    """The first documents, up to `room` characters, bring their text along: a pipe can't be read again."""

    def __init__(self, texts: Iterator[Record], position: Callable[[], int], room: int, rules: Rules) -> None:
        self._rules = rules
        self._texts, self._read, self._room, self._position = texts, position, room, 0

    def position(self) -> int:
        """In the files' bytes, also within a document that has been read whole."""
        return self._position

    def __iter__(self) -> Iterator[Record]:
        before, used = 0, 0
        for line, text in self._texts:
            after = self._read()
            if isinstance(text, Refused):
                yield line, text
            else:
                size = len(text.text)
                fits = self._room and (not used or used + room_taken(size, self._room) <= self._room)
                shown, used = text.text[: self._room] if fits else None, used + room_taken(size, self._room)
                for number, (content, share) in enumerate(_cut(text, self._rules)):
                    self._position = before + round((after - before) * share)
                    page = len(shown or ""), None if number else shown, size
                    yield line, Piece(text.name, text.columns, content, text.markdown, not number, *page)
            before = after


def _cut(text: Text, rules: Rules) -> Iterator[tuple[str | Passage, float]]:
    """Each with the share of the document that it completes."""
    passage = None
    if len(text.text) > LONG:
        for passage in passages(text.text, text.markdown, rules):
            yield passage, passage.ends[-1] / len(text.text)
    if passage is None:
        yield text.text if len(text.text) <= LONG else "", 1
