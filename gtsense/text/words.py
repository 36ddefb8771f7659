"""Split a text in any script into words, with quotes and spaces in a plain form."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple
from unicodedata import normalize

GLUED, SPACE, SENTENCE, PARAGRAPH = range(4)  # the gap before a word
SHORTEST_STEM = 2

# Thai, Lao, Burmese, Khmer, Japanese and Chinese
_UNSPACED = "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\U00020000-\U000323af]"
UNSPACED = re.compile(_UNSPACED)
# Whatever is neither space nor punctuation, since `\w` would cut a word at each combining mark.
_MARKS = "¡«»¿\u0589\u060c\u061b\u061f\u06d4\u0964\u0965\u104a\u104b\u1362\u1363\u17d4\u2010-\u205e"
_LETTER = rf"[^\s!-/:-@\[-`{{-~{_MARKS}\u3001-\u3004\u3008-\u303f\uff01-\uff0f\uff1a-\uff1f]"
_LETTERS = (
    rf"{_LETTER}{{1,60}}+(?:(?<={_UNSPACED}){_LETTER}{{1,2000}})?"  # a run without spaces has many words
)
_OTHERS = r"--+|\.\.\.|[^\s*_`>]"  # Markdown's emphasis and quoting are no words
WORD = re.compile(rf"(?<=\w)['’]{_LETTERS}|{_LETTERS}|{_OTHERS}")
_ELIDING_WORD = re.compile(rf"{_LETTERS}(?:['’](?=\w))?|{_OTHERS}")  # l'homme
_ELIDING = ("ca", "fr", "it")
_NOT_16_BITS = re.compile("[\ud800-\udfff\U00010000-\U0010ffff]")
_SPACE = re.compile(r"\s")
_TYPOGRAPHY = str.maketrans(
    dict.fromkeys("‘’‚ʼ", "'")
    | dict.fromkeys("“”„«»", '"')
    | dict.fromkeys("\xad\u200b\u200e\u200f\ufeff", "")
)


class Rules(NamedTuple):
    """What a language changes in the splitting of a text."""

    language: str = "en"  # empty for none
    suffixes: tuple[str, ...] = ()  # connectives that end a word and count as one of their own


ENGLISH_RULES = Rules()


class Word(NamedTuple):
    """A word or a punctuation mark, with its place in the text and the kind of gap before it."""

    form: str  # with plain quotes
    begin: int
    end: int
    gap: int


@lru_cache(maxsize=4096)
def _plain(word: str) -> str:
    return normalize("NFKC", word.translate(_TYPOGRAPHY)).encode(errors="replace").decode().strip()


def lower(text: str, language: str) -> str:
    """Lower case, with Turkish's dotted and dotless i."""
    return (text.replace("I", "ı") if language == "tr" else text).replace("İ", "i").lower()


def _cuts(word: str, rules: Rules) -> list[int]:
    """Where further words begin in a run of letters: in a script without spaces, or at a listed suffix."""
    if UNSPACED.search(word):
        from icu4py.breakers import WordBreaker

        # ICU counts UTF-16's units, so each character is given as one of its kind that takes just one.
        narrow = _NOT_16_BITS.sub(lambda it: "\u3400" if it[0].isalpha() else "☺", word)
        return [begin for begin, _ in WordBreaker(narrow, "und").segments()][1:]
    word, suffixes = lower(word, rules.language) if word.isupper() else word, rules.suffixes
    if not normalize("NFC", word).endswith(suffixes):
        return []
    places = range(SHORTEST_STEM, len(word))
    return [at for at in places if normalize("NFC", word[at:]) in suffixes][:1]


def words_of(text: str, begin: int, end: int, rules: Rules = ENGLISH_RULES) -> Iterator[Word]:
    """The words of `text[begin:end]`. The first has the gap PARAGRAPH."""
    last, suffixes = -1, rules.suffixes
    for found in (_ELIDING_WORD if rules.language in _ELIDING else WORD).finditer(text, begin, end):
        whole = found[0]
        pieces: Iterable[tuple[str, tuple[int, int]]] = ((whole, found.span()),)
        if suffixes or not whole.isascii():
            extents = pairwise(found.start() + at for at in (0, *_cuts(whole, rules), len(whole)))
            pieces = [(_plain(text[start:stop]), (start, stop)) for start, stop in extents]
        for form, (start, stop) in pieces:
            if form:
                spaced = start > last >= 0 and (text[last] == " " or _SPACE.search(text, last, start))
                gap = PARAGRAPH if last < 0 else SPACE if spaced else GLUED
                yield Word("—" if form[:2] == "--" else form, start, last := stop, gap)
