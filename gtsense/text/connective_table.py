"""A language's connectives, with their usual senses and English counterparts. docs/parsing.md gives the format."""

import re
import tomllib
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import accumulate
from pathlib import Path
from typing import Annotated, NamedTuple, Self
from unicodedata import normalize

import msgspec
from msgspec import Meta, Struct

from gtsense.core.errors import GtsenseError, UsageError, doing
from gtsense.core.senses import PDTB3
from gtsense.text.language_codes import code_of
from gtsense.text.words import GLUED, SENTENCE, UNSPACED, Rules, words_of

TABLE_FORMAT = 1
LONGEST_PHRASE = 6  # words
SUFFIX = "-"

_GAP = re.compile(r"…|\.\.\.")
_ALIKE = str.maketrans({"ı": "i", "\u0307": "", "ё": "е", "'": ""})  # Turkish capitals lose or gain a dot
_COLUMNS = [sense.rpartition(".")[2] for sense in PDTB3.senses]


class Entry(Struct, frozen=True, forbid_unknown_fields=True):
    english: str = ""
    links: Annotated[float, Meta(ge=0, le=10)] = 9  # of ten uses of its words, those as a connective
    senses: dict[str, Annotated[float, Meta(gt=0, le=1e9)]] = {}  # by the last level's name in pdtb3

    def shares(self) -> tuple[float, ...]:
        """The share of each sense of pdtb3 among its uses. Empty if the entry lists no senses."""
        total = sum(self.senses.values())
        return tuple(self.senses.get(name, 0) / total for name in _COLUMNS) if total else ()


class _File(Struct, forbid_unknown_fields=True):
    language: str
    connectives: dict[str, object]


class Match(NamedTuple):
    """A listed connective in running text, or one part of a two-part connective such as `if … then`."""

    at: int
    length: int
    key: str
    entry: Entry
    part: int = 0  # 1 or 2 where there are two


@lru_cache(maxsize=2**14)
def _folded(form: str) -> str:
    return form.lower().translate(_ALIKE) if any(map(str.isalnum, form)) else ""


def _joined(key: str, word: str) -> str:
    return f"{key} {word}" if key and word and not UNSPACED.match(word) else key + word


def key_of(text: str, language: str) -> str:
    """A connective's words without case and punctuation."""
    key = ""
    for word in words_of(text, 0, len(text), Rules(language)):
        key = _joined(key, _folded(word.form))
    return key


class ConnectiveTable:
    def __init__(self, language: str, entries: dict[str, Entry]) -> None:
        """`entries` has a key for each spelling of each connective."""
        self.language, self.entries = language, entries
        suffixes = (normalize("NFC", it[1:]) for it in entries if it.startswith(SUFFIX) and it[1:].isalpha())
        self.rules = Rules(language, tuple(suffixes))
        self._whole: dict[str, Entry] = {}
        self._parted: dict[str, dict[str, Entry]] = {}  # by the first part, then by the second
        in_capitals = {it.replace("ß", "ss"): entry for it, entry in entries.items() if "ß" in it}
        for spelling, entry in (in_capitals | entries).items():
            first, *later = (self._key(part.strip()) for part in _GAP.split(spelling))
            if later:
                self._parted.setdefault(first, {})[later[-1]] = entry
            else:
                self._whole[first] = entry
        self._given = {
            _joined(a, b.lstrip(SUFFIX)): it for a in self._parted for b, it in self._parted[a].items()
        }
        self._given |= {key[1:]: entry for key, entry in self._whole.items() if key.startswith(SUFFIX)}
        self._given |= self._whole
        self._keys = {*self._whole, *self._parted, *(second for it in self._parted.values() for second in it)}
        self._beginnings = {start for key in self._keys for start in accumulate(key)}

    def _key(self, spelling: str) -> str:
        return SUFFIX * spelling.startswith(SUFFIX) + key_of(spelling, self.language)

    @classmethod
    def read(cls, path: Path) -> Self:
        remedy = "docs/parsing.md shows a table of connectives."
        try:
            with doing(f"read {path}"):
                tree = tomllib.loads(path.read_text("utf-8-sig"))
            if (version := msgspec.convert(tree.pop("format", 1), int, strict=False)) > TABLE_FORMAT:
                raise GtsenseError(f"{path}: format {version} is newer than {TABLE_FORMAT}. Upgrade gtsense.")
            file = msgspec.convert(tree, _File)
            if not (language := code_of(file.language)):
                raise ValueError("`language` must name one language")
        except (ValueError, msgspec.ValidationError, UsageError) as error:
            raise GtsenseError(f"{path}: {str(error).removeprefix('--').rstrip('.')}. {remedy}") from error
        entries: dict[str, Entry] = {}
        for spellings, fields in file.connectives.items():
            try:
                entry = msgspec.convert(fields, Entry)
            except msgspec.ValidationError as error:
                raise GtsenseError(f"{path}, at {spellings!r}: {error}. {remedy}") from error
            if unknown := entry.senses.keys() - _COLUMNS:
                raise GtsenseError(
                    f"{path}, at {spellings!r}: {min(unknown)!r} is no sense. Choose from {', '.join(_COLUMNS)}."
                )
            entries |= dict.fromkeys(filter(None, map(str.strip, re.split("[,，]", spellings))), entry)
        return cls(language, entries)

    def entry(self, connective: str) -> Entry | None:
        """Look up a connective. If it is not listed, take the longest listed phrase or suffix in it."""
        if (key := key_of(connective, self.language)) in self._given:
            return self._given[key]
        if words := list(words_of(connective[:200], 0, len(connective), self.rules)):
            forms, _, _, gaps = zip(*words, strict=True)
            found = max(self.matches(forms, gaps), key=lambda it: (it.length, it.entry.links), default=None)
            return found and found.entry
        return None

    def _phrases(self, forms: Sequence[str], gaps: Sequence[int], at: int) -> Iterator[tuple[int, str]]:
        """The length and key of each listed phrase that begins at a word, shortest first."""
        key = SUFFIX if gaps[at] == GLUED and forms[at] in self.rules.suffixes else ""
        for end in range(at, min(at + LONGEST_PHRASE, len(forms))):
            word = _folded(forms[end])
            if (end == at and not word) or (end > at and gaps[end] >= SENTENCE):
                return
            glued = key == SUFFIX or (gaps[end] == GLUED and forms[end] in self.rules.suffixes)
            if (key := key + word if glued else _joined(key, word)) not in self._beginnings:
                return
            if word and key in self._keys:
                yield end - at + 1, key

    def matches(self, forms: Sequence[str], gaps: Sequence[int]) -> list[Match]:
        """Find the listed connectives among these words. At most one begins at each word, but they may overlap."""
        phrases = {at: found for at in range(len(forms)) if (found := [*self._phrases(forms, gaps, at)])}
        sentence = list(accumulate(gap >= SENTENCE for gap in gaps))
        matches = {
            at: Match(at, length, key, self._whole[key])
            for at, found in phrases.items()
            for length, key in found
            if key in self._whole
        }
        for at, length, key in ((at, *it) for at, found in phrases.items() for it in found):
            seconds = (
                Match(later, size, second, self._parted[key][second], 2)
                for later in range(at + length + 1, bisect_right(sentence, sentence[at]))
                for size, second in reversed(phrases.get(later, ()))
                if second in self._parted[key]
            )
            longest = length >= matches[at].length if at in matches else True
            if key in self._parted and longest and (closing := next(seconds, None)):
                matches |= {at: Match(at, length, key, closing.entry, 1), closing.at: closing}
        return sorted(matches.values(), key=lambda it: it.at)
