"""Senses in plain words."""

from typing import NamedTuple

from gtsense.core.senses.scheme import Scheme, at_level

ROLES = "A name says what Arg2 is to Arg1. Arg2 is the part that the connective belongs to, or else the later one."


class Gloss(NamedTuple):
    sense: str
    name: str
    example: str  # with each argument in brackets


def glossary(scheme: Scheme, level: int | None = None) -> list[Gloss]:
    """A partial sense has a name of its own, and the example of a sense below it."""
    definition, glosses = scheme.definition, []
    for sense in dict.fromkeys(at_level(full, level) for full in scheme.senses):
        below = scheme.expand(sense)
        usual = definition.senses[next((full for full in below if "Arg1-as-" not in full), below[0])]
        arg1, connective, arg2 = usual.example
        example = " ".join(filter(None, (f"[{arg1}]", connective, f"[{arg2}]")))
        glosses.append(Gloss(sense, definition.classes.get(sense, usual.name), example))
    return glosses
