"""The usual ways to split the Wall Street Journal's sections."""

import re
from collections.abc import Container

from gtsense.errors import GtsenseError

SPLITS: dict[str, dict[str, Container[int]]] = {
    "conll": {"train": range(2, 22), "dev": (22,), "test": (23,)},
    "ji": {"train": range(2, 21), "dev": (0, 1), "test": (21, 22)},
    "lin": {"train": range(2, 22), "dev": (22,), "test": (23,)},
    "patterson": {"train": range(2, 23), "dev": (0, 1), "test": (23, 24)},
}


def section_of(document: str) -> int | None:
    match = re.fullmatch(r"wsj_?([0-9]{2})[0-9]{2}", document, re.IGNORECASE)
    return int(match[1]) if match else None


def part_of(document: str, split: str) -> str | None:
    """None for a section that the split doesn't use."""
    section = section_of(document)
    if section is None:
        raise GtsenseError(
            f"--split needs documents named like wsj_0201, but one is {document}. Omit --split."
        )
    return next((part for part, sections in SPLITS[split].items() if section in sections), None)
