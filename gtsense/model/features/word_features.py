"""The finder's word features for English. Finders store the hashes of these names, so they never change."""

import re
from collections.abc import Iterable
from functools import lru_cache
from zlib import crc32

import numpy as np

from gtsense.text.passages import Passage

LONGEST_PHRASE = 5
_SHAPES = [
    (re.compile(pattern), name) for pattern, name in (("[a-z]+", "a"), ("[A-Z]{2,}", "AA"), (r"\d+", "0"))
]


def _hash(name: str) -> int:
    return crc32(name.encode())


_GAPS = [_hash(f"gap={gap}") for gap in range(4)]
_PHRASES = [_hash(f"phrase={part}") for part in ("none", "whole", "first", "later")]
_FIRST_PARTS = ("if", "not", "either", "neither", "both", "whether")


@lru_cache(maxsize=2**14)
def of_form(form: str) -> tuple[int, ...]:
    lower, shape = form.lower(), form
    for pattern, name in _SHAPES:
        shape = pattern.sub(name, shape)
    shape = "".join("A" if letter.isupper() else "a" if letter.isalpha() else letter for letter in shape[:3])
    names = {"word": lower, "end3": lower[-3:], "end2": lower[-2:], "start": lower[:4], "shape": shape}
    return tuple(_hash(f"{name}={value}") for name, value in names.items())


class EnglishWordFeatures:
    """Marks known English connectives too, so that a finder can recognise one that its corpus lacks."""

    def __init__(self, phrases: Iterable[str]) -> None:
        self._phrases = {tuple(phrase.split()) for phrase in phrases}
        self._openings = {phrase[0] for phrase in self._phrases}

    def lengths(self, passage: Passage) -> list[int]:
        """For each word, the length of the longest known connective that starts there, or 0."""
        words = [form.lower() for form in passage.forms]
        lengths = [0] * len(words)
        for at in (at for at, word in enumerate(words) if word in self._openings):
            sizes = range(1, min(LONGEST_PHRASE, len(words) - at) + 1)
            lengths[at] = max((n for n in sizes if tuple(words[at : at + n]) in self._phrases), default=0)
        return lengths

    def first_parts(self, passage: Passage) -> set[int]:
        """The words that may start a discontinuous connective, such as `if … then`."""
        return {at for at, form in enumerate(passage.forms) if form.lower() in _FIRST_PARTS}

    def hashes(self, passage: Passage) -> np.ndarray:
        """A matrix with a row of feature hashes for each word."""
        parts, end = [], 0
        for at, length in enumerate(self.lengths(passage)):
            parts.append(3 if at < end else min(length, 2))
            end = end if at < end else at + length
        rows = zip(passage.forms, passage.gaps, parts, strict=True)
        return np.array([(*of_form(form), _GAPS[gap], _PHRASES[part]) for form, gap, part in rows], np.uint32)
