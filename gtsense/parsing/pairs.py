"""Which connective, if any, links two texts that a user has given as a pair."""

from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from gtsense.layout.passages import Passage
from gtsense.layout.sentences import sentences
from gtsense.parsing.arguments import FIRST, LAST, chances, possible
from gtsense.parsing.finder import Tagged
from gtsense.parsing.parser import StoredFinder
from gtsense.parsing.spans import Spans
from gtsense.relation import Relation, Span, Unmarked

REACH = 100  # words of each text, from where they meet
POSSIBLE, OPENING, LINKED = 0.02, 0.7, 0.2


class Reading(NamedTuple):
    relation: Relation  # with the connective apart, and its clause as Arg2
    swapped: bool = False


def read_pair(stored: StoredFinder, pair: Unmarked, may_swap: bool) -> Reading:
    """A connective links the texts if its own argument lies in one, and its other argument in the other."""
    plain = Relation(pair.arg1, Span(pair.given), doc=pair.doc, direction=pair.direction)
    first, second = " ".join(pair.arg1.text.split()[-REACH:]), " ".join(pair.given.split()[:REACH])
    if first[-1:].isalnum() and second[:1].isupper() and second[:2] not in ("I ", "I'", "I’"):
        first += "."
    text = f"{first} {second}{'.' * second[-1:].isalnum()}"
    words = [word for sentence in sentences(text) for word in sentence]
    seam = sum(word.begin < len(first) for word in words)
    if not any(map(str.isalnum, first)) or not any(map(str.isalnum, second)) or not 0 < seam < len(words):
        return Reading(pair)

    tagged = stored.tag(Passage.of(text, words))
    opening = seam + int(np.argmax(tagged.sizes[seam:] > 0))
    known = stored.finder.lexicon.lengths(tagged.passage.forms[opening : opening + 8])[0]
    known = max(len(pair.connective.text.split()), known * tagged.passage.forms[opening].islower())
    begins = tagged.begins * (may_swap | (np.arange(len(words)) >= seam))
    # The user has said that an argument begins here, which makes a known connective likely.
    begins[opening] = max(begins[opening], OPENING * bool(known))
    anchors = np.flatnonzero(begins > POSSIBLE)
    scores = begins[anchors] * _across(stored, tagged, anchors, opening) if len(anchors) else np.zeros(1)
    if scores.max() < LINKED:
        return Reading(plain)

    anchor, spans = int(anchors[scores.argmax()]), Spans(tagged.passage)
    connective = tagged.connective(anchor)
    if anchor == opening and known > len(connective) and tagged.begins[anchor] < OPENING:
        connective = [*range(anchor, min(anchor + known, len(words)))]
    swapped = anchor < seam
    own = range(seam) if swapped else range(seam, len(words))
    connective = [at for at in connective if at in own]
    rest = Span(spans.span([at for at in own if at not in connective]).text)
    found = Span(spans.text(spans.extents(connective)))
    return Reading(
        replace(plain, arg1=plain.arg2 if swapped else plain.arg1, arg2=rest, connective=found), swapped
    )


def _across(stored: StoredFinder, tagged: Tagged, anchors: np.ndarray, opening: int) -> np.ndarray:
    """For each anchor, the chance that its Arg1 reaches into the other text."""
    marked, cuts = np.ones(len(anchors), bool), np.arange(len(tagged.sizes)) == opening
    around, scores = stored.finder.weigh(tagged, anchors, marked, cuts)
    later = around.firsts >= opening
    other = later != (anchors >= opening)[:, None]
    return (chances(scores[:, 0], possible(around, marked)[0]) * (other[:, FIRST] | other[:, LAST])).sum(
        axis=1
    )
