"""Documents as records of a job: a short one whole, and a long one a passage at a time."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from msgspec import Struct

from gtsense.io.records import BadRecord, Record, Source
from gtsense.io.texts import Text
from gtsense.model.model import Model
from gtsense.text.passages import Passage, passages

LONG = 20_000  # characters. Cutting all documents here would leave many workers waiting for one reader.
MOST_SHOWN = 20_000  # documents on a page


def room_taken(characters: int, room: int) -> int:
    """How much of a page's room a document takes. Even the shortest takes some."""
    return max(characters, room // MOST_SHOWN, 1)


class Piece(Struct):
    doc: str
    copied: Mapping[str, Any]
    content: str | Passage
    markdown: bool
    language: str  # empty until it has been detected
    first: bool
    shown_end: int  # how much of the document the page has room for
    shown: str | None  # that much of its text, in its first piece
    length: int  # of the document
    sentence_lines: bool = False
    whole: str | None = None  # all its text, in its first piece, if that is to be written

    @property
    def text(self) -> str:
        return self.content if isinstance(self.content, str) else self.content.text

    @property
    def begins_document(self) -> str:
        return self.doc * self.first

    def __len__(self) -> int:
        return len(self.text)

    def passages(self, model: Model, language: str) -> Iterable[Passage]:
        if isinstance(self.content, Passage):
            return [self.content]
        return passages(self.content, self.markdown, model.rules(language), self.sentence_lines)


class Pieces:
    """The first documents, up to `room` characters, bring their text along: a pipe can't be read again."""

    def __init__(self, source: Source, model: Model, room: int, with_texts: bool = False) -> None:
        self._with_texts = with_texts
        self._source, self._model, self._room, self._position = source, model, room, 0

    def position(self) -> int:
        """In the files' bytes, also within a document that has been read whole."""
        return self._position

    def __iter__(self) -> Iterator[Record]:
        before, used = 0, 0
        for line, text in self._source.records:
            after = self._source.position()
            if isinstance(text, BadRecord):
                yield line, text
            else:
                size = len(text.text)
                fits = self._room and (not used or used + room_taken(size, self._room) <= self._room)
                shown, used = text.text[: self._room] if fits else None, used + room_taken(size, self._room)
                for number, (content, language, share) in enumerate(self._cut(text)):
                    self._position = before + round((after - before) * share)
                    page = len(shown or ""), None if number else shown, size
                    whole = text.text if self._with_texts and not number else None
                    own = text.name, text.copied, content, text.markdown, language, not number
                    yield line, Piece(*own, *page, text.sentence_lines, whole)
            before = after

    def _cut(self, text: Text) -> Iterator[tuple[str | Passage, str, float]]:
        """Each piece with its language, and the share of the document that it completes."""
        if len(text.text) <= LONG:
            yield text.text, "", 1
            return
        (model, language), passage = self._model.route(text.text, parsing=True), None
        cut = passages(text.text, text.markdown, model.rules(language), text.sentence_lines) if model else ()
        for passage in cut:
            yield passage, language, passage.ends[-1] / len(text.text)
        if passage is None:
            yield "", language, 1
