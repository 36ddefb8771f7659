"""Find the connective, if any, that links two texts which a user has given as a pair."""

from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from gtsense.core.relation import Relation, Span, Unmarked
from gtsense.model.finder.candidates import candidates
from gtsense.model.finder.parser import StoredFinder
from gtsense.model.finder.spans import PassageSpans
from gtsense.text.language_codes import ENGLISH
from gtsense.text.passages import Passage
from gtsense.text.sentences import sentences

REACH = 700  # characters of each text, from where they meet
NEARLY = 0.2  # of the likeliest reading's chance


class Reading(NamedTuple):
    relation: Relation  # with the connective apart, and its clause as Arg2
    swapped: bool = False
    weight: float = 1.0


def read_pair(stored: StoredFinder, pair: Unmarked, may_swap: bool) -> list[Reading]:
    """Return the likeliest split into connective and arguments, then its close rivals. Weights sum to 1."""
    first, second = " ".join(pair.arg1.text.split())[-REACH:], " ".join(pair.given.split())[:REACH]
    if first[-1:].isalnum() and second[:1].isupper() and second[:2] not in ("I ", "I'", "I’"):
        first += "."
    text = f"{first} {second}{'.' * second[-1:].isalnum()}"
    rules = stored.rules(pair.language or ENGLISH * (stored.finder.card.reads == "english"))
    words = [word for sentence in sentences(text, rules=rules) for word in sentence]
    seam = sum(word.begin < len(first) for word in words)
    if not all(
        any(map(str.isalnum, "".join(it.form for it in side))) for side in (words[:seam], words[seam:])
    ):
        return [Reading(pair)]

    tagged, weights = stored.tag(Passage.of(text, words, language=rules.language)), stored.finder.card.choice
    found = [
        it
        for it in candidates(stored.finder, tagged, seam)
        if may_swap or min(it.words, default=seam) >= seam
    ]
    scores = np.array(
        [sum(weights.get(name, 0) * value for name, value in it.features.items()) for it in found]
    )
    odds, spans = np.exp(scores - scores.max()), PassageSpans(tagged.passage)
    kept = [at for at in np.argsort(-odds, kind="stable") if odds[at] >= NEARLY]
    plain = Relation(
        pair.arg1, Span(pair.given), doc=pair.doc, direction=pair.direction, language=pair.language
    )

    def reading(connective: list[int], weight: float) -> Reading:
        if not connective:
            return Reading(plain, weight=weight)
        swapped = connective[0] < seam
        own = range(seam) if swapped else range(seam, len(words))
        rest = Span(spans.span([at for at in own if at not in connective]).text)
        other, text = plain.arg2 if swapped else plain.arg1, spans.text(connective)
        return Reading(replace(plain, arg1=other, arg2=rest, connective=Span(text)), swapped, weight)

    return [reading(found[at].words, odds[at] / odds[kept].sum()) for at in kept]
