"""What a finder reads of each word. Finders store the hashes of these names, so they never change."""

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
    names = (
        f"word={lower}",
        f"end3={lower[-3:]}",
        f"end2={lower[-2:]}",
        f"start={lower[:4]}",
        f"shape={shape}",
    )
    return tuple(map(_hash, names))


class Lexicon:
    """Known English connectives, by which a finder can tell one that its corpus lacks."""

    def __init__(self, phrases: Iterable[str]) -> None:
        self._phrases = {tuple(phrase.split()) for phrase in phrases}
        self._openings = {phrase[0] for phrase in self._phrases}

    def lengths(self, passage: Passage) -> list[int]:
        """For each word, that of the longest phrase which it begins, or 0."""
        words = [form.lower() for form in passage.forms]
        return [
            next(
                (
                    n
                    for n in range(min(LONGEST_PHRASE, len(words) - at), 0, -1)
                    if tuple(words[at : at + n]) in self._phrases
                ),
                0,
            )
            if word in self._openings
            else 0
            for at, word in enumerate(words)
        ]

    def first_parts(self, passage: Passage) -> set[int]:
        """The words that may begin a connective with a gap."""
        return {at for at, form in enumerate(passage.forms) if form.lower() in _FIRST_PARTS}

    def hashes(self, passage: Passage) -> np.ndarray:
        """Words by features."""
        parts, end = [], 0
        for at, length in enumerate(self.lengths(passage)):
            parts.append(3 if at < end else min(length, 2))
            end = end if at < end else at + length
        rows = zip(passage.forms, passage.gaps, parts, strict=True)
        return np.array([(*of_form(form), _GAPS[gap], _PHRASES[part]) for form, gap, part in rows], np.uint32)
