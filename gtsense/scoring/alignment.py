"""A document's found relations beside its gold ones: what became of each."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from gtsense.core.found import Extents, FoundRelation
from gtsense.core.relation import Relation
from gtsense.core.senses import OWN, Scheme, Spelling, at_level, depth, fold
from gtsense.io.annotated import Annotated
from gtsense.io.parsed_rows import ParsedRow
from gtsense.scoring.entries import Entry, is_explicit
from gtsense.scoring.gold import in_view
from gtsense.scoring.matching import MEASURES, Placed, letters, match
from gtsense.text.document import DocumentSpan

NO_RELATION = "NoRel"
Found = FoundRelation | ParsedRow


@dataclass(frozen=True)
class SenseView:
    """The scheme and level in which senses are compared, and what each side's labels are there."""

    scheme: Scheme
    level: int | None
    spelling: Spelling
    gold_counterparts: Mapping[str, str | None] = field(default_factory=dict)
    found_counterparts: Mapping[str, str | None] = field(default_factory=dict)
    written: int = 1  # the level of the finest found sense, if that is known

    @property
    def name(self) -> str:
        return self.scheme.name + (f" at level {self.level}" if self.level else "")

    def found(self, label: str) -> str:
        return self.spelling.of(self.found_counterparts.get(label) or label)

    def gold(self, relations: Sequence[Relation]) -> list[tuple[str, ...]]:
        """Each relation's senses, still uncut: none for one that is skipped."""
        entries = [Entry(tuple(relation.senses)) for relation in relations]
        return [
            it.senses if it.senses and (self.scheme.name == OWN or self.scheme.expand(it.senses[0])) else ()
            for it in in_view(entries, self.scheme, self.spelling, None, self.gold_counterparts)
        ]

    def agrees(self, gold: Placed, found: Placed, as_written: bool = False) -> bool:
        """Any gold sense will do, and a partial one is met by every sense below it."""
        level = max(depth(found.senses), self.written) if as_written else self.level
        sense = found.senses[0]
        return any(
            fold(at_level(sense, level)) == fold(at_level(it, level))
            or (sense.startswith(f"{it}.") and self.scheme.expand(it) not in ((), (it,)))
            for it in gold.senses
        )


class Side(NamedTuple):
    """A gold or a found relation, with its senses in the view's scheme."""

    type: str
    senses: tuple[str, ...]
    spans: tuple[Extents, Extents, Extents]  # of Arg1, the connective and Arg2
    confidence: float | None = None

    @property
    def reach(self) -> tuple[int, int]:
        """The stretch of text that holds Arg2 and the connective. That of any match overlaps it."""
        extents = self.spans[1] + self.spans[2] or self.spans[0] or ((0, 0),)
        return min(begin for begin, _ in extents), max(end for _, end in extents)

    def placed(self, text: str) -> Placed:
        arg1, connective, arg2 = (letters(text, extents) for extents in self.spans)
        return Placed(arg1, arg2, connective if self.type == "Explicit" else frozenset(), self.senses)


class Outcome(NamedTuple):
    """A gold and a found relation whose arguments overlap enough, or either one alone."""

    gold: Side | None
    found: Side | None
    right: frozenset[str]  # the measures by which `found` is right
    right_as_written: bool = False  # what its confidence is the chance of

    @property
    def side(self) -> Side:
        side = self.gold or self.found
        assert side
        return side


def is_relation(kind: str, senses: Sequence[str]) -> bool:
    return fold(NO_RELATION) not in map(fold, [kind, *senses[:1]])


def align(document: Annotated, found: Sequence[Found], view: SenseView) -> Iterator[Outcome]:
    """The outcomes in the order of the text. NoRel is left out."""
    relations = [it for it in document.relations if is_relation(it.type, it.senses)]
    sides = [(True, _gold_side(*it)) for it in zip(relations, view.gold(relations), strict=True)]
    sides += [(False, _found_side(it, view)) for it in found if is_relation(it.type, [it.sense])]
    for stretch in _stretches(sides):
        gold, answers = ([side for is_gold, side in stretch if is_gold == wanted] for wanted in (True, False))
        yield from sorted(_outcomes(gold, answers, document.text, view), key=lambda it: it.side.reach)


def _gold_side(relation: Relation, senses: tuple[str, ...]) -> Side:
    arg1, connective, arg2 = (
        span.extents if isinstance(span, DocumentSpan) else ()
        for span in (relation.arg1, relation.connective, relation.arg2)
    )
    kind = relation.type or ("Explicit" if is_explicit(relation) else "Implicit")
    return Side(kind, senses, (arg1, connective, arg2))


def _found_side(found: Found, view: SenseView) -> Side:
    spans = found.arg1_spans, found.connective_spans, found.arg2_spans
    # A confidence is the chance of the sense that was given, and says little of its counterpart.
    confidence = None if view.found_counterparts else found.confidence
    return Side(found.type, (view.found(found.sense),), spans, confidence)


def _stretches(sides: list[tuple[bool, Side]]) -> Iterator[list[tuple[bool, Side]]]:
    """Groups that no match crosses. A whole book's sets of letters would take gigabytes."""
    group: list[tuple[bool, Side]] = []
    reached = 0
    for entry in sorted(sides, key=lambda it: it[1].reach[0]):
        begin, end = entry[1].reach
        if group and begin >= reached:
            yield group
            group = []
        group.append(entry)
        reached = max(reached, end)
    yield group


def _outcomes(gold: list[Side], found: list[Side], text: str, view: SenseView) -> Iterator[Outcome]:
    if not all(side.senses for side in gold):
        gold, found = _without_skipped(gold, found, text)
    ours, theirs = [side.placed(text) for side in gold], [side.placed(text) for side in found]
    matches = {measure: match(ours, theirs, measure, view.agrees) for measure in MEASURES}
    as_written = match(ours, theirs, "relations_partial", partial(view.agrees, as_written=True))
    pairs = dict(matches["relations_partial"])
    gold_left = sorted(set(range(len(gold))) - set(pairs.values()))
    found_left = [number for number in range(len(found)) if number not in pairs]
    mislabelled = match(
        [ours[it] for it in gold_left], [theirs[it] for it in found_left], "arguments_partial"
    )
    pairs |= {found_left[one]: gold_left[other] for one, other in mislabelled.items()}
    for number, side in enumerate(found):
        right = frozenset(measure for measure in MEASURES if number in matches[measure])
        yield Outcome(gold[pairs[number]] if number in pairs else None, side, right, number in as_written)
    for number in sorted(set(gold_left) - set(pairs.values())):
        yield Outcome(gold[number], None, frozenset())


def _without_skipped(gold: list[Side], found: list[Side], text: str) -> tuple[list[Side], list[Side]]:
    """A gold relation that has no sense in the view is skipped with the relation that was found for it."""
    gold = sorted(gold, key=lambda side: not side.senses)  # a tie goes to one that counts
    pairs = match([it.placed(text) for it in gold], [it.placed(text) for it in found], "arguments_partial")
    kept = [side for number, side in enumerate(found) if number not in pairs or gold[pairs[number]].senses]
    return [side for side in gold if side.senses], kept
