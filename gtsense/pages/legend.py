"""The senses on a page: their plain names, their top classes and how each class looks."""

from collections import Counter
from itertools import cycle
from typing import NamedTuple

from gtsense.core.senses import LEVELS, Scheme, at_level
from gtsense.core.senses.glossary import glossary

# A look is a colour, a shape and an underline in page.css.
LOOKS = {"Temporal": 0, "Contingency": 1, "Comparison": 2, "Expansion": 3, "Hypophora": 4, "EntRel": 5}


class TopClass(NamedTuple):
    name: str
    look: int
    senses: Counter[str]


def plain_names(scheme: Scheme) -> dict[str, str]:
    """Of the senses at every level. A corpus's own labels have none."""
    if not scheme.definition.senses:
        return {}
    return {gloss.sense: gloss.name for level in LEVELS for gloss in glossary(scheme, level)}


def top_classes(senses: Counter[str], scheme: Scheme) -> dict[str, TopClass]:
    """The classes of these senses. The scheme decides their looks, so that all of a model's pages agree."""
    found = sorted({at_level(sense, 1) for sense in senses})
    names = dict.fromkeys([*(at_level(sense, 1) for sense in scheme.senses), *found])
    spare = cycle(LOOKS[name] for name in sorted(LOOKS, key=lambda name: name in names))
    classes = {
        name: TopClass(name, LOOKS[name] if name in LOOKS else next(spare), Counter()) for name in names
    }
    for sense, count in sorted(senses.items()):
        classes[at_level(sense, 1)].senses[sense] = count
    return {name: top for name, top in classes.items() if top.senses}
