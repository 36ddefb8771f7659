"""A text's sentences and words, the same whichever quotes, spaces and line ends it has."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from functools import lru_cache
from itertools import accumulate, islice, pairwise
from typing import NamedTuple
from unicodedata import normalize

from gtsense.layout.paragraphs import paragraphs

GLUED, SPACE, SENTENCE, PARAGRAPH = range(4)  # what lies before a word
LONGEST_SENTENCE = 150  # words; a longer one is cut
AT_ONCE = 4 * LONGEST_SENTENCE  # words that the splitter sees

# Whatever is neither space nor punctuation, since `\w` would cut a word at each combining mark.
_LETTERS = r"[^\s!-/:-@\[-`{-~¡«»¿\u0964\u2010-\u205e\u3001-\u303f\uff01-\uff0f\uff1a-\uff1f]{1,60}"
# Markdown's emphasis and quoting are no words.
WORD = re.compile(rf"(?<=\w)['’]{_LETTERS}|{_LETTERS}|--+|\.\.\.|[^\s*_`>]")
_SPACE = re.compile(r"\s")
_TYPOGRAPHY = str.maketrans(
    dict.fromkeys("‘’‚ʼ", "'") | dict.fromkeys("“”„«»", '"') | dict.fromkeys("\xad\u200b\ufeff", "")
)

_UNQUOTED = str.maketrans('"', " ")


class Word(NamedTuple):
    form: str  # with plain quotes
    begin: int
    end: int
    gap: int


@lru_cache(maxsize=4096)
def _plain(word: str) -> str:
    return normalize("NFKC", word.translate(_TYPOGRAPHY)).encode(errors="replace").decode().strip()


def _words(text: str, begin: int, end: int) -> Iterator[Word]:
    last = -1
    for found in WORD.finditer(text, begin, end):
        form, (start, stop) = found[0], found.span()
        if form := (form if form.isascii() else _plain(form)):
            gap = (
                PARAGRAPH
                if last < 0
                else SPACE
                if start > last and _SPACE.search(text, last, start)
                else GLUED
            )
            yield Word("—" if form.startswith("--") else form, start, last := stop, gap)


def _split(words: list[Word]) -> Iterator[list[Word]]:
    from sentencex import get_sentence_boundaries

    pieces = [word.form if word.gap == GLUED else f" {word.form}" for word in words]
    starts = list(accumulate(map(len, pieces), initial=0))
    # The splitter would keep all that is quoted together, so it sees no quotes.
    found = get_sentence_boundaries("en", "".join(pieces).translate(_UNQUOTED))
    firsts = {_at_space(words, bisect_left(starts, it["start_index"] - 1)) for it in found}
    firsts -= {
        at for at in firsts if 0 < at < len(words) and words[at - 1].form == '"' and words[at].form.islower()
    }
    for first, end in pairwise(sorted({0, *firsts, len(words)})):
        while end - first > LONGEST_SENTENCE:
            places = range(first + LONGEST_SENTENCE, first + LONGEST_SENTENCE // 3, -1)
            cut = max(places, key=lambda at: (words[at].gap > GLUED, not words[at - 1].form.isalnum()))
            yield words[first:cut]
            first = cut
        yield words[first:end]


def _at_space(words: list[Word], at: int) -> int:
    """Move a boundary, so that opening and closing marks stay with their sentence."""
    if 0 < at < len(words) and words[at].gap == GLUED and words[at - 1].form == '"' and words[at - 1].gap:
        return at - 1
    if (
        at + 1 < len(words)
        and words[at].form == '"'
        and words[at + 1].gap
        and '"' in (it.form for it in words[:at])
    ):
        at += 1  # tokenised text has a space before it
    while at < len(words) and words[at].gap == GLUED and not words[at].form[0].isalnum():
        at += 1
    return at


def sentences(text: str, markdown: bool = False) -> Iterator[list[Word]]:
    """The memory that this takes depends on neither the text's length nor a paragraph's."""
    for begin, end in paragraphs(text, markdown):
        stream, rest = _words(text, begin, end), list[Word]()
        while words := rest + list(islice(stream, AT_ONCE - len(rest))):
            found = list(_split(words))
            rest = found.pop() if len(words) == AT_ONCE else []  # it may go on
            for first, *others in found:
                yield [first._replace(gap=max(first.gap, SENTENCE)), *others]
