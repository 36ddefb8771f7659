"""A document's plain text, and where its words and sentences stand."""

from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Sequence

from gtsense.core.relation import Extent, Span
from gtsense.text.language_codes import ENGLISH, NONE
from gtsense.text.language_detection import language_of
from gtsense.text.sentences import read_prose, sentences_of
from gtsense.text.words import Rules


class DocumentSpan(Span, frozen=True, gc=False):
    """A span that keeps its characters' places in its document."""

    extents: tuple[Extent, ...] = ()


class Document:
    """A text with its words, of which each punctuation mark is one. Without a `language`, that is detected."""

    def __init__(self, text: str, language: str | None = None, markdown: bool = False) -> None:
        self.text, self.language = text, language_of(text) or NONE if language is None else language
        rules = Rules(self.language or ENGLISH * (language is None))
        self._begins, self._ends = array("L"), array("L")
        self._first_words = []
        self.markdown, (self._prose, lines) = markdown, read_prose(text, markdown)
        for sentence in sentences_of(self._prose, lines, rules):
            self._first_words.append(len(self._begins))
            self._begins.extend(word.begin for word in sentence)
            self._ends.extend(word.end for word in sentence)

    def span(self, extents: Sequence[Extent], words: str = "") -> DocumentSpan:
        """The text of these extents with single spaces, and each word that they touch.

        If a row's `words` for them are not the file's own characters, the text is what a reader sees, as in `parse`.
        """
        text = " ".join(word for begin, end in extents for word in self.text[begin:end].split())
        if words and words.split() != text.split():
            text = " ".join(self._prose.shown(extents).split())
        runs = (
            range(bisect_right(self._ends, begin), bisect_left(self._begins, end)) for begin, end in extents
        )
        tokens = sorted({token for run in runs for token in run})
        numbers = [bisect_right(self._first_words, token) - 1 for token in tokens]
        return DocumentSpan(
            text,
            tuple(tokens),
            tuple(numbers),
            tuple(token - self._first_words[it] for token, it in zip(tokens, numbers, strict=True)),
            tuple(extents),
        )
