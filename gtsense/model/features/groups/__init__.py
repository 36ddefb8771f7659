"""The paper's surface features (2.2), a group for each row of its Table 2, and six groups of our own.

A group is one file with `extract(text, resources) -> names`, and one line here.

Bundles store the hashes of those names, so a released group must keep giving the same ones. To change
what a group says, add another.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from importlib import import_module
from typing import Literal

from gtsense.core.errors import UsageError
from gtsense.core.settings import NetworkSettings
from gtsense.model.features.resources import Resources
from gtsense.model.features.text import Words

Extract = Callable[[Words, Resources], list[str]]


@dataclass(frozen=True)
class Group:
    needs: Literal["", "parses", "positions", "vectors", "inquirer", "pdtb3"] = ""
    bag: bool = False  # it has more features in a longer text, so their values are scaled to unit length
    english: bool = False  # it is skipped for other languages


GROUPS = {
    "connective": Group(),
    "sentiment": Group(english=True),
    "arg1_trigram": Group(),
    "arg2_trigram": Group(),
    "word_pairs": Group("vectors", bag=True),
    "tag_pairs": Group("parses", bag=True),
    "adverb_pairs": Group("parses", bag=True),
    "inquirer_pairs": Group("inquirer", bag=True, english=True),
    "rule_pairs": Group("parses", bag=True),
    "edges": Group(),
    "clauses": Group(english=True),
    "structure": Group("positions"),
    "words": Group(bag=True),
    "direction": Group(),
    "question": Group("pdtb3"),
}


def groups_on(settings: NetworkSettings) -> list[str]:
    if unknown := [name for name in settings.features if name not in GROUPS]:
        raise UsageError(f"Unknown feature group {unknown[0]!r}. Choose from {', '.join(GROUPS)}.")
    return [name for name, on in settings.features.items() if on]


def needs(groups: Iterable[str]) -> set[str]:
    return {GROUPS[name].needs for name in groups}


def extractor(name: str) -> Extract:
    """Imported on demand, because NLTK and VADER take longer to load than `fast` takes to run."""
    return import_module(f"{__name__}.{name}").extract
