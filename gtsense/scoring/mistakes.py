"""What a report keeps of parsed documents: counts by sense and type, and each mistake in its text."""

from collections import Counter, defaultdict
from itertools import pairwise
from typing import NamedTuple

from gtsense.core.senses import at_level
from gtsense.io.annotated import Annotated
from gtsense.scoring.alignment import Outcome, Side
from gtsense.scoring.scores import NOTHING, Counts

KINDS = {
    "missed": "a gold relation for which none was found",
    "spurious": "a found relation whose arguments are no gold one's",
    "mislabelled": "the arguments overlap enough, but the sense is wrong",
    "inexact": "the sense is right and the arguments overlap enough, but their edges or the connective differ",
}
MOST_QUOTED = 5000  # a browser slows down with more
CONTEXT = 80  # characters
LONGEST_PIECE = 1000
ROLES = ("arg1", "connective", "arg2")

Piece = tuple[str, str]  # its role, or none, and its text


class Mistake(NamedTuple):
    kind: str
    doc: str
    outcome: Outcome
    gold: str  # the senses that it counts under
    predicted: str
    passages: dict[str, list[Piece]]  # by whose spans are marked


class Mistakes:
    def __init__(self) -> None:
        self.kinds: Counter[str] = Counter()
        self.quoted: list[Mistake] = []
        self._senses: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self._types: defaultdict[str, Counter[str]] = defaultdict(Counter)

    def add(self, document: Annotated, outcome: Outcome, level: int | None) -> None:
        gold, found, right = outcome.gold, outcome.found, "relations_partial" in outcome.right
        predicted = at_level(found.senses[0], level) if found else NOTHING
        sense = predicted if right else at_level(gold.senses[0], level) if gold else NOTHING
        if gold:
            self._senses[sense]["gold"] += 1
            self._types[gold.type].update(gold=1, right=right)
        if found:
            self._senses[predicted].update(predicted=1, right=right)
            self._types[gold.type if gold and right else found.type]["predicted"] += 1
        if kind := _kind(outcome):
            self.kinds[kind] += 1
            if len(self.quoted) < MOST_QUOTED:
                passages = _passages(document.text, gold, found)
                self.quoted.append(Mistake(kind, document.doc, outcome, sense, predicted, passages))

    def tables(self) -> dict[str, dict[str, Counts]]:
        """`relations_partial` by sense and by type. A right relation counts under its gold type."""
        return {
            title: {
                name: Counts(it["right"], it["predicted"], it["gold"]) for name, it in sorted(counts.items())
            }
            for title, counts in (("sense", self._senses), ("type", self._types))
        }


def _kind(outcome: Outcome) -> str | None:
    if not outcome.found or not outcome.gold:
        return "missed" if outcome.gold else "spurious"
    if "relations_partial" not in outcome.right:
        return "mislabelled"
    explicit = "Explicit" in (outcome.gold.type, outcome.found.type)
    exact = "relations" in outcome.right and ("connectives" in outcome.right or not explicit)
    return None if exact else "inexact"


def _passages(text: str, gold: Side | None, found: Side | None) -> dict[str, list[Piece]]:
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


def _pieces(text: str, side: Side, begin: int, end: int) -> list[Piece]:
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
