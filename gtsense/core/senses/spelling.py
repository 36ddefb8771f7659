"""How a scheme spells a label."""

import re
import unicodedata
from collections import Counter
from typing import Any, Protocol, TypeVar

from msgspec.structs import replace

from gtsense.core.senses.scheme import OWN, PDTB3, Scheme

MOST_LISTED = 10
QUALIFIER = re.compile(r"\s*\+\s*(belief|speechact)", re.IGNORECASE)  # pdtb3 does without these


class Labelled(Protocol):
    """A relation, or the struct that scoring keeps of one."""

    @property
    def senses(self) -> tuple[str, ...]: ...


AnyLabelled = TypeVar("AnyLabelled", bound=Labelled)


def fold(label: str) -> str:
    """Labels that differ only in case or surrounding spaces are one label."""
    return unicodedata.normalize("NFC", label).strip().casefold()


class Spelling:
    """Spells a label as the schemes do, partial senses too, and any other as it was first met."""

    def __init__(self, *schemes: Scheme) -> None:
        self._labels = {
            fold(label): label
            for scheme in schemes
            for sense in scheme.senses
            for label in (sense, sense.rsplit(".", 1)[0], sense.partition(".")[0])
            if label == sense or scheme.name != OWN
        }
        self._unqualified = any(scheme.name == PDTB3.name for scheme in schemes)

    def known(self, label: str) -> str:
        """The scheme's spelling of a label. An unknown one is returned as it is, and not remembered."""
        return self._labels.get(fold(label), label)

    def of(self, label: str) -> str:
        if self._unqualified and "+" in label:
            label = QUALIFIER.sub("", label)
        return self._labels.setdefault(fold(label), label.strip())

    def respell(self, relation: AnyLabelled) -> AnyLabelled:
        senses = tuple(dict.fromkeys(filter(None, map(self.of, relation.senses))))
        struct: Any = relation
        return relation if senses == relation.senses else replace(struct, senses=senses)


def listing(labels: Counter[str]) -> str:
    """The commonest labels with their counts, for a notice."""
    named = ", ".join(f"{label!r} ({count:,})" for label, count in labels.most_common(MOST_LISTED))
    return named + (f" and {len(labels) - MOST_LISTED:,} more" if len(labels) > MOST_LISTED else "")
