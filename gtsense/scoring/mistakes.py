"""What a report keeps of parsed documents: counts by kind and type, and each mistake in its text."""

from collections import Counter, defaultdict
from itertools import pairwise
from typing import NamedTuple

from gtsense.io.annotated import Annotated
from gtsense.scoring.alignment import Alignment, LocatedRelation

KINDS = {
    "missed": "a gold relation for which none was found",
    "spurious": "a found relation that overlaps no gold one that is left",
    "misplaced": "the two share a connective or part of each argument, but the arguments overlap too little",
    "mislabelled": "the arguments overlap enough, but the sense is wrong",
    "inexact": "the sense is right and the arguments overlap enough, but their edges or the connective differ",
}
MOST_QUOTED = 5000  # a browser slows down with more
CONTEXT = 80  # characters
LONGEST_PIECE = 1000
ROLES = ("arg1", "connective", "arg2")

MarkedText = tuple[str, str]  # its role, or none, and its text


class Mistake(NamedTuple):
    kind: str
    doc: str
    alignment: Alignment
    gold: str  # the senses that it counts under
    predicted: str
    types: list[str]  # it is listed under that of each side
    passages: dict[str, list[MarkedText]]  # by whose spans are marked


class Mistakes:
    def __init__(self) -> None:
        self.kinds: Counter[str] = Counter()
        self.types: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self.quoted: list[Mistake] = []

    def add(self, document: Annotated, alignment: Alignment, sense: str, predicted: str) -> None:
        gold, found, right = alignment.gold, alignment.found, "relations_partial" in alignment.right
        if gold:
            self.types[gold.type].update(gold=1, gold_right=right)
        if found:
            self.types[found.type].update(found=1, found_right=right)
        if kind := _kind(alignment):
            self.kinds[kind] += 1
            types = sorted({it.type for it in (gold, found) if it})
            for name in types:
                self.types[name]["errors"] += 1
            if len(self.quoted) < MOST_QUOTED:
                passages = _passages(document.text, gold, found)
                self.quoted.append(Mistake(kind, document.doc, alignment, sense, predicted, types, passages))


def _kind(it: Alignment) -> str | None:
    if not it.found or not it.gold:
        return "missed" if it.gold else "spurious"
    if "relations_partial" not in it.right:
        return "misplaced" if it.misplaced else "mislabelled"
    explicit = "Explicit" in (it.gold.type, it.found.type)
    return None if "relations" in it.right and ("connectives" in it.right or not explicit) else "inexact"


def _passages(
    text: str, gold: LocatedRelation | None, found: LocatedRelation | None
) -> dict[str, list[MarkedText]]:
    """The same stretch of text for both sides, or once if their spans are the same."""
    sides = {name: side for name, side in (("Gold", gold), ("Found", found)) if side}
    if gold and found and gold.spans == found.spans:
        sides = {"Both": gold}
    edges = [at for side in sides.values() for extents in side.spans for extent in extents for at in extent]
    begin, end = max(min(edges, default=0) - CONTEXT, 0), min(max(edges, default=0) + CONTEXT, len(text))
    if begin:  # to whole words, where the script has spaces
        begin = max(begin, text.find(" ", begin, begin + CONTEXT // 2))
    if end < len(text):
        end = space if (space := text.rfind(" ", end - CONTEXT // 2, end)) > 0 else end
    return {name: _pieces(text, side, begin, end) for name, side in sides.items()}


def _pieces(text: str, side: LocatedRelation, begin: int, end: int) -> list[MarkedText]:
    marks = [(role, *extent) for role, extents in zip(ROLES, side.spans, strict=True) for extent in extents]
    pieces = []
    for start, stop in pairwise(sorted({begin, end, *(at for _, *extent in marks for at in extent)})):
        roles = " ".join(role for role, first, last in marks if first <= start < last)
        if stop - start > (LONGEST_PIECE if roles else 4 * CONTEXT):
            pieces.append(
                (roles, f"{text[start : start + 2 * CONTEXT]} […] {text[stop - 2 * CONTEXT : stop]}")
            )
        else:
            pieces.append((roles, text[start:stop]))
    return [("", "…" * (begin > 0)), *pieces, ("", " …" * (end < len(text)))]
