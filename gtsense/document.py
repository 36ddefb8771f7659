"""A document's plain text, and where its words and sentences stand."""

import re
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence

from gtsense.relation import Span

Extent = tuple[int, int]
"""Where a stretch of characters begins, and where the next would."""

# Whatever is neither space nor punctuation, since `\w` would cut a word at each combining mark.
_LETTERS = r"[^\s!-/:-@\[-`{-~¡«»¿\u0964\u2010-\u205e\u3001-\u303f\uff01-\uff0f\uff1a-\uff1f]+"
_WORD = rf"(?<=\w)['’]{_LETTERS}|{_LETTERS}|\S"
_PARAGRAPH = r"\S[^\r\n]*(?:(?:\r\n?|\n)[^\S\r\n]*\S[^\r\n]*)*"


class DocumentSpan(Span, frozen=True, gc=False):
    """A span that keeps its characters' places in its document."""

    extents: tuple[Extent, ...] = ()


def sentence_starts(text: str) -> Iterator[int]:
    from sentencex import get_sentence_boundaries

    for paragraph in re.finditer(_PARAGRAPH, text):
        # Single spaces, so that no way of wrapping or ending lines moves a boundary.
        words = list(re.finditer(r"\S+", paragraph[0]))
        places = [paragraph.start() + at for word in words for at in range(word.start(), word.end() + 1)]
        for sentence in get_sentence_boundaries("en", " ".join(word[0] for word in words)):
            yield places[sentence["start_index"]]


class Document:
    """A text with its words, of which each punctuation mark is one."""

    def __init__(self, text: str) -> None:
        self.text = text
        self._begins, self._ends = array("L"), array("L")
        for word in re.finditer(_WORD, text):
            self._begins.append(word.start())
            self._ends.append(word.end())
        self._first_words = sorted({0, *(bisect_left(self._begins, at) for at in sentence_starts(text))})

    def span(self, extents: Sequence[Extent]) -> DocumentSpan:
        """The text of these extents with single spaces, and each word that they touch."""
        runs = (
            range(bisect_right(self._ends, begin), bisect_left(self._begins, end)) for begin, end in extents
        )
        tokens = sorted({token for run in runs for token in run})
        sentences = [bisect_right(self._first_words, token) - 1 for token in tokens]
        return DocumentSpan(
            " ".join(word for begin, end in extents for word in self.text[begin:end].split()),
            tuple(tokens),
            tuple(sentences),
            tuple(token - self._first_words[it] for token, it in zip(tokens, sentences, strict=True)),
            tuple(extents),
        )
