"""Set the relations that were found in a document beside its gold ones."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

from gtsense.core.found import Extents
from gtsense.core.senses import at_level, depth, fold
from gtsense.scoring.gold import SenseView
from gtsense.scoring.matching import MEASURES, LetterSpans, letters, match


class LocatedRelation(NamedTuple):
    """A gold or a found relation by its place in the text, with its senses in the scheme that is scored."""

    type: str
    senses: tuple[str, ...]  # none for a gold relation that is skipped
    spans: tuple[Extents, ...]  # of Arg1, the connective and Arg2
    confidence: float | None = None

    @property
    def reach(self) -> tuple[int, int]:
        """The stretch of text that holds Arg2 and the connective. That of any match overlaps it."""
        extents = self.spans[1] + self.spans[2] or self.spans[0] or ((0, 0),)
        return min(begin for begin, _ in extents), max(end for _, end in extents)

    def letters(self, text: str) -> LetterSpans:
        arg1, connective, arg2 = (letters(text, extents) for extents in self.spans)
        return LetterSpans(arg1, arg2, connective if self.type == "Explicit" else frozenset(), self.senses)


class Alignment(NamedTuple):
    """A gold relation and the one that was found for it, or either one alone."""

    gold: LocatedRelation | None
    found: LocatedRelation | None
    right: frozenset[str] = frozenset()  # the measures by which `found` is right
    right_as_written: bool = False  # at the level of its own sense, which its confidence is the chance of
    same_sense: bool = False
    misplaced: bool = False  # the two overlap, but too little for a partial match

    @property
    def start(self) -> int:
        return next(it.reach[0] for it in (self.gold, self.found) if it)


Located = Sequence[LocatedRelation]


def align(text: str, gold: Located, found: Located, view: SenseView, finest: int) -> Iterator[Alignment]:
    """The alignments in the order of the text. `finest` is the level of the system's finest sense."""
    for group in _groups(gold, found):
        yield from sorted(_align_group(text, *group, view, finest), key=lambda it: it.start)


def _groups(*sides: Located) -> Iterator[tuple[Located, Located]]:
    """Gold and found relations in groups that no match crosses. A book's sets of letters would take gigabytes."""
    group: tuple[list[LocatedRelation], list[LocatedRelation]] = [], []
    reached = 0
    for side, it in sorted(((n, it) for n in (0, 1) for it in sides[n]), key=lambda it: it[1].reach[0]):
        begin, end = it.reach
        if begin >= reached:
            yield group
            group = [], []
        group[side].append(it)
        reached = max(reached, end)
    yield group


def _align_group(
    text: str, gold: Located, found: Located, view: SenseView, finest: int
) -> Iterator[Alignment]:
    def agrees(gold: LetterSpans, found: LetterSpans, as_written: bool = False) -> bool:
        """Any gold sense will do, and a partial one is met by every sense below it."""
        level, sense = max(depth(found.senses), finest) if as_written else view.level, found.senses[0]
        return any(
            fold(at_level(sense, level)) == fold(at_level(it, level))
            or (sense.startswith(f"{it}.") and view.scheme.expand(it) not in ((), (it,)))
            for it in gold.senses
        )

    if not all(it.senses for it in gold):
        gold, found = _without_skipped(text, gold, found)
    ours, theirs = [it.letters(text) for it in gold], [it.letters(text) for it in found]
    matches = {measure: match(ours, theirs, measure, agrees) for measure in MEASURES}
    as_written = match(ours, theirs, "relations_partial", partial(agrees, as_written=True))
    close = match(ours, theirs, "arguments_partial", earlier=matches["relations_partial"])
    pairs = match(ours, theirs, "any_overlap", earlier=close)
    for number, it in enumerate(found):
        right = frozenset(measure for measure in MEASURES if number in matches[measure])
        if (other := pairs.get(number)) is None:
            yield Alignment(None, it, right, number in as_written)
        else:
            same_sense = agrees(ours[other], theirs[number])
            yield Alignment(gold[other], it, right, number in as_written, same_sense, number not in close)
    yield from (Alignment(gold[it], None) for it in sorted(set(range(len(gold))) - set(pairs.values())))


def _without_skipped(text: str, gold: Located, found: Located) -> tuple[Located, Located]:
    """A gold relation that has no sense in the scheme is skipped with the relation that was found for it."""
    gold = sorted(gold, key=lambda it: not it.senses)  # a tie goes to one that counts
    pairs = match([it.letters(text) for it in gold], [it.letters(text) for it in found], "arguments_partial")
    kept = [it for number, it in enumerate(found) if number not in pairs or gold[pairs[number]].senses]
    return [it for it in gold if it.senses], kept
