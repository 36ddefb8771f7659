"""A document in passages, each of which can be parsed by itself."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from typing import Self

from msgspec import Struct

from gtsense.text.sentences import sentences
from gtsense.text.words import ENGLISH_RULES, GLUED, SENTENCE, UNSPACED, Rules, Word

OWN_WORDS = 2000
WORDS_BEFORE, WORDS_AFTER = 120, 50  # at least; an argument may lie there


class Passage(Struct, frozen=True):
    """Whole sentences. It finds the relations that are anchored in its `own` words; the others are context."""

    text: str  # from the first word to the last
    offset: int  # of `text` in the document
    forms: Sequence[str]
    begins: Sequence[int]  # in the document
    ends: Sequence[int]
    gaps: Sequence[int]
    own: tuple[int, int]
    language: str = "en"

    @classmethod
    def of(
        cls, text: str, words: Sequence[Word], own: tuple[int, int] | None = None, language: str = "en"
    ) -> Self:
        forms, begins, ends, gaps = zip(*words, strict=True)
        return cls(
            text[begins[0] : ends[-1]], begins[0], forms, begins, ends, gaps, own or (0, len(words)), language
        )

    def within(self, extents: Iterable[tuple[int, int]]) -> list[int]:
        """The words that these stretches of the document touch."""
        runs = (
            range(bisect_right(self.ends, begin), bisect_left(self.begins, end)) for begin, end in extents
        )
        return sorted({at for run in runs for at in run})

    def word_count(self) -> int:
        """Of its own words, as people count them: what stands between spaces, if it has a letter or digit."""
        count, counted = 0, False
        for at in range(*self.own):
            counted = counted and self.gaps[at] == GLUED and not UNSPACED.match(self.forms[at])
            if not counted and any(map(str.isalnum, self.forms[at])):
                count, counted = count + 1, True
        return count

    def sentence_count(self) -> int:
        return sum(gap >= SENTENCE for gap in self.gaps[slice(*self.own)])


def passages(text: str, markdown: bool = False, rules: Rules = ENGLISH_RULES) -> Iterator[Passage]:
    """Every word is the own word of exactly one. A text without words has none."""
    words: list[Word] = []
    start = end = 0  # of the own words
    for sentence in sentences(text, markdown, rules):
        if end and len(words) - end >= WORDS_AFTER:
            yield Passage.of(text, words, (start, end), rules.language)
            first = _sentence_start(words, range(end - WORDS_BEFORE, 0, -1))
            words, start, end = words[first:], end - first, 0
        words += sentence
        if not end and len(words) - start >= OWN_WORDS:
            end = len(words)
    if words:
        yield Passage.of(text, words, (start, len(words)), rules.language)


def _sentence_start(words: list[Word], places: Iterable[int]) -> int:
    return next((at for at in places if words[at].gap >= SENTENCE), 0)
