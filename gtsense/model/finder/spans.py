"""Convert a link's word indices to a `Relation` for the sense networks, and to character offsets for output."""

from collections.abc import Iterator, Sequence
from itertools import accumulate

from gtsense.core.found import Extents
from gtsense.core.relation import Relation, Span
from gtsense.model.finder.finder import Link
from gtsense.text.passages import Passage
from gtsense.text.prose import SOFT_HYPHEN, Prose
from gtsense.text.words import GLUED, PARAGRAPH, SENTENCE

_OPENERS = {")": "(", "]": "[", "}": "{"}
_SIGNS = frozenset("$€£¥#%°+")  # they belong to the word that they touch


class PassageSpans:
    def __init__(self, passage: Passage) -> None:
        self._passage = passage
        self._sentences = list(accumulate(int(gap >= SENTENCE) for gap in passage.gaps))
        self._starts = list(accumulate((at * (gap >= SENTENCE) for at, gap in enumerate(passage.gaps)), max))

    def span(self, words: Sequence[int]) -> Span:
        """The words as a `Span`, in plain typography and with single spaces."""
        forms, gaps = self._passage.forms, self._passage.gaps
        spaced = (
            gaps[at] > GLUED or at - 1 != before for before, at in zip([-2, *words], words, strict=False)
        )
        return Span(
            "".join(" " * space + forms[at] for space, at in zip(spaced, words, strict=True)).lstrip(),
            tuple(words),
            tuple(self._sentences[at] for at in words),
            tuple(at - self._starts[at] for at in words),
        )

    def relation(self, link: Link) -> Relation:
        return Relation(
            self.span(link.arg1),
            self.span(link.arg2),
            self.span(link.connective),
            language=self._passage.language,
        )

    def extents(self, words: Sequence[int]) -> Extents:
        """Where the words stand in the document. Markup, citation numbers and page margins are skipped."""
        return tuple(extent for run in self._runs(words) for extent in self._prose(run).extents())

    def text(self, words: Sequence[int]) -> str:
        """The words as a reader sees them."""
        return " ".join(self._prose(run).text for run in self._runs(words)).replace(SOFT_HYPHEN, "")

    def argument(self, words: Sequence[int], punctuation: bool) -> list[int]:
        """Adjust an argument's edges to include their punctuation, or to leave it out."""
        fit = self._punctuated if punctuation else self._bare
        return [at for run in self._runs(words) for at in fit(run[0], run[-1])]

    def _prose(self, run: Sequence[int]) -> Prose:
        return self._passage.prose.part(self._passage.begins[run[0]], self._passage.ends[run[-1]])

    def _runs(self, words: Sequence[int]) -> Iterator[list[int]]:
        """Split words into contiguous runs. A paragraph break ends one, as code or a list marker may lie in it."""
        run: list[int] = []
        for at in words:
            if run and (at != run[-1] + 1 or self._passage.gaps[at] == PARAGRAPH):
                yield run
                run = []
            run.append(at)
        if run:
            yield run

    def _is_mark(self, at: int) -> bool:
        return not any(map(str.isalnum, self._passage.forms[at]))

    def _opens(self, at: int) -> bool:
        """Whether this is a punctuation mark that attaches to the next word."""
        forms, gaps = self._passage.forms, self._passage.gaps
        if at < 0 or at + 1 == len(forms) or not self._is_mark(at) or gaps[at + 1] >= SENTENCE:
            return False
        written = self._prose([at]).text[0]
        leading = all(map(self._is_mark, range(self._starts[at], at)))
        return leading or written in "([{“‘" or (gaps[at] > GLUED and gaps[at + 1] == GLUED)

    def _punctuated(self, first: int, last: int) -> range:
        while self._opens(first - 1):
            first -= 1
        while last >= first and self._opens(last):
            last -= 1
        return range(first, last + 1)

    def _bare(self, first: int, last: int) -> range:
        forms, gaps = self._passage.forms, self._passage.gaps
        if not (lettered := [at for at in range(first, last + 1) if not self._is_mark(at)]):
            return range(0)
        begin, end = lettered[0], lettered[-1] + 1
        begin -= begin > 0 and gaps[begin] == GLUED and forms[begin - 1] in _SIGNS
        # Brackets and quotes that open inside it close inside it.
        for at in range(end, last + 1):
            inner, mark = forms[begin:end], forms[at]
            if (
                (at == end and gaps[at] == GLUED and mark in _SIGNS)
                or (mark in _OPENERS and inner.count(_OPENERS[mark]) > inner.count(mark))
                or (mark == '"' and gaps[at] == GLUED and inner.count(mark) % 2 and self._quotes(begin, end))
            ):
                end = at + 1
        return range(begin, end)

    def _quotes(self, begin: int, end: int) -> bool:
        """Whether the last quotation mark among these words opens a quotation."""
        last = max(at for at in range(begin, end) if self._passage.forms[at] == '"')
        return self._passage.gaps[last] > GLUED
