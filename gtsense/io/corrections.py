"""Read what people type into a corrected table: short names of senses, and words without their spans."""

import re
from collections.abc import Iterator
from difflib import get_close_matches
from functools import cache

from gtsense.core.relation import Extent
from gtsense.core.senses import LEVELS, PDTB3, SCHEMES, Scheme, Spelling, at_level, fold
from gtsense.io.columns import Fault
from gtsense.text.words import UNSPACED

_LETTERS = re.compile(r"[^\W_]+")
_LETTER = rf"(?!{UNSPACED.pattern})[^\W_]"  # of a script in which spaces part the words


@cache
def _senses_by_ending(scheme: Scheme) -> dict[str, set[str]]:
    """`reason`, `cause.reason` and the whole name all lead to Contingency.Cause.Reason."""
    endings: dict[str, set[str]] = {}
    for sense in {at_level(full, level) for full in scheme.senses for level in LEVELS}:
        parts = fold(sense).split(".")
        for start in range(len(parts)):
            endings.setdefault(".".join(parts[start:]), set()).add(sense)
    return endings


@cache
def full_sense(label: str, scheme_name: str | None) -> str:
    """The sense that a label stands for, in the named scheme or else in pdtb3. Raises Fault if there is none."""
    scheme = SCHEMES.get(scheme_name or "", PDTB3)
    for known in (scheme, PDTB3):
        spelt = Spelling(known).of(label)
        if known.expand(spelt):
            return label
        senses = sorted(_senses_by_ending(known).get(fold(spelt), ()))
        if len(senses) > 1:
            raise Fault(f"the sense {label!r} may be {' or '.join(senses)}. Write more of its name.")
        if senses:
            return senses[0]
    endings = _senses_by_ending(scheme)
    close = get_close_matches(fold(label), endings, 1)
    raise Fault(
        f"the sense {label!r} is not in {scheme.name}. "
        + (f"Is it {min(endings[close[0]])}? " if close else "")
        + f"Choose from `gtsense senses --senses {scheme.name}`, or name the table's scheme with --senses: "
        "own keeps every label as it stands."
    )


def occurrences(words: str, text: str) -> list[Extent]:
    """Where the text has these words: as they are typed, or else in another case and punctuation."""
    typed = r"\s+".join(map(re.escape, words.split()))
    letters = r"[\W_]+".join(_LETTERS.findall(words))
    return list(_matches(typed, text)) or list(_matches(letters and f"(?i:{letters})", text))


def _matches(pattern: str, text: str) -> Iterator[Extent]:
    """Those that overlap too, but none that begins or ends within a word."""
    edge = rf"(?!(?<={_LETTER}){_LETTER})"
    if pattern:
        yield from (found.span(1) for found in re.finditer(rf"(?=({pattern}){edge}){edge}", text))


def touches(extent: Extent, others: list[Extent], text: str) -> bool:
    """Whether no word stands between the extent and one of the others."""
    return any(not _LETTERS.search(text, min(extent[1], end), max(extent[0], begin)) for begin, end in others)
