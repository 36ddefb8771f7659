"""Cut a document into overlapping passages, each of which can be parsed by itself."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from typing import Self

from msgspec import Struct

from gtsense.text.prose import Prose
from gtsense.text.sentences import read_prose, sentences_of
from gtsense.text.words import ENGLISH_RULES, GLUED, SENTENCE, UNSPACED, Rules, Word

OWN_WORDS = 2000
WORDS_BEFORE, WORDS_AFTER = 120, 50  # at least; an argument may lie there


class Passage(Struct, frozen=True):
    """A run of whole sentences.

    Parsing it gives the relations whose connective, or else Arg2, begins in the range of words `own`.
    The words before and after that range are context, shared with the neighbouring passages.
    """

    prose: Prose  # from the first word to the last
    forms: Sequence[str]
    begins: Sequence[int]  # in the document
    ends: Sequence[int]
    gaps: Sequence[int]
    own: tuple[int, int]
    language: str = "en"

    @classmethod
    def of(
        cls,
        text: str | Prose,
        words: Sequence[Word],
        own: tuple[int, int] | None = None,
        language: str = "en",
    ) -> Self:
        forms, begins, ends, gaps = zip(*words, strict=True)
        prose = (Prose(text) if isinstance(text, str) else text).part(begins[0], ends[-1])
        return cls(prose, forms, begins, ends, gaps, own or (0, len(words)), language)

    @property
    def text(self) -> str:
        return self.prose.text

    def within(self, extents: Iterable[tuple[int, int]]) -> list[int]:
        """The numbers of the words that overlap these extents of the document."""
        runs = (
            range(bisect_right(self.ends, begin), bisect_left(self.begins, end)) for begin, end in extents
        )
        return sorted({at for run in runs for at in run})

    def word_count(self) -> int:
        """Count its own words as people do: what stands between spaces, if it has a letter or digit."""
        count, counted = 0, False
        for at in range(*self.own):
            counted = counted and self.gaps[at] == GLUED and not UNSPACED.match(self.forms[at])
            if not counted and any(map(str.isalnum, self.forms[at])):
                count, counted = count + 1, True
        return count

    def sentence_count(self) -> int:
        return sum(gap >= SENTENCE for gap in self.gaps[slice(*self.own)])


def passages(
    text: str, markdown: bool = False, rules: Rules = ENGLISH_RULES, sentence_lines: bool = False
) -> Iterator[Passage]:
    """The passages of a document. Each word is in the `own` range of exactly one.

    With `sentence_lines`, each line is a sentence, as a treebank gives them.
    """
    prose, lines = (Prose(text), text) if sentence_lines else read_prose(text, markdown)
    words: list[Word] = []
    start = end = 0  # of the own words
    for sentence in sentences_of(prose, lines, rules, sentence_lines):
        if end and len(words) - end >= WORDS_AFTER:
            yield Passage.of(prose, words, (start, end), rules.language)
            first = _sentence_start(words, range(end - WORDS_BEFORE, 0, -1))
            words, start, end = words[first:], end - first, 0
        words += sentence
        if not end and len(words) - start >= OWN_WORDS:
            end = len(words)
    if words:
        yield Passage.of(prose, words, (start, len(words)), rules.language)


def _sentence_start(words: list[Word], places: Iterable[int]) -> int:
    return next((at for at in places if words[at].gap >= SENTENCE), 0)
