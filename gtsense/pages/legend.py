"""The senses and types on a page: their plain names, their top classes and how each class looks."""

from collections.abc import Iterable
from itertools import cycle

from gtsense.core.senses import LEVELS, Scheme, at_level
from gtsense.core.senses.glossary import glossary

# A look is a colour, a shape and an underline in page.css.
LOOKS = {"Temporal": 0, "Contingency": 1, "Comparison": 2, "Expansion": 3, "Hypophora": 4, "EntRel": 5}
PLAIN_TYPES = {
    "Explicit": "with a connective",
    "Implicit": "only implied",
    "AltLex": "signalled by other words",
    "EntRel": "about the same entity",
    "Hypophora": "a question and its answer",
}


def plain_names(scheme: Scheme) -> dict[str, str]:
    """Of the senses at every level. A corpus's own labels have none."""
    if not scheme.definition.senses:
        return {}
    return {gloss.sense: gloss.name for level in LEVELS for gloss in glossary(scheme, level)}


def class_looks(senses: Iterable[str]) -> dict[str, int]:
    """Each top class's look. Given a scheme's senses first, all of a model's pages agree."""
    names = dict.fromkeys(at_level(sense, 1) for sense in senses)
    spare = cycle(LOOKS[name] for name in sorted(LOOKS, key=lambda name: name in names))
    return {name: LOOKS[name] if name in LOOKS else next(spare) for name in names}
