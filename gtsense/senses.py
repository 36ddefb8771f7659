"""Sense schemes: the two of the CoNLL-2016 shared task, or a corpus's own labels."""

import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass

OWN = "own"


@dataclass(frozen=True)
class Scheme:
    """The senses that a model may predict."""

    name: str
    senses: tuple[str, ...]

    @property
    def conll(self) -> bool:
        return self.name != OWN

    def expand(self, sense: str) -> tuple[str, ...]:
        """The senses that a gold label allows: itself, all below a partial one, or none if unknown."""
        if sense in self.senses:
            return (sense,)
        return tuple(full for full in self.senses if self.conll and full.startswith(sense + "."))


ENGLISH = Scheme(
    "conll-en",
    (
        "Temporal.Asynchronous.Precedence",
        "Temporal.Asynchronous.Succession",
        "Temporal.Synchrony",
        "Contingency.Cause.Reason",
        "Contingency.Cause.Result",
        "Contingency.Condition",
        "Comparison.Contrast",
        "Comparison.Concession",
        "Expansion.Conjunction",
        "Expansion.Instantiation",
        "Expansion.Restatement",
        "Expansion.Alternative",
        "Expansion.Alternative.Chosen alternative",
        "Expansion.Exception",
        "EntRel",
    ),
)
CHINESE = Scheme(
    "conll-zh",
    (
        "Alternative",
        "Causation",
        "Conditional",
        "Conjunction",
        "Contrast",
        "EntRel",
        "Expansion",
        "Progression",
        "Purpose",
        "Temporal",
    ),
)
CONLL_SCHEMES = {scheme.name: scheme for scheme in (ENGLISH, CHINESE)}


def conll_scheme_of(senses: Iterable[str]) -> Scheme:
    """The CoNLL scheme that most of the senses belong to, as the official scorer picks it."""
    senses = list(senses)
    return max(CONLL_SCHEMES.values(), key=lambda scheme: sum(sense in scheme.senses for sense in senses))


def fold(label: str) -> str:
    """Labels that differ only in case or surrounding spaces are one label."""
    return unicodedata.normalize("NFC", label).strip().casefold()


def own_scheme(labels: Iterable[str]) -> Scheme:
    return Scheme(OWN, tuple(sorted(set(labels))))
