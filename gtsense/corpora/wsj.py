"""The usual ways to split the Wall Street Journal's sections."""

import re
from collections.abc import Sequence

SPLITS: dict[str, dict[str, Sequence[int]]] = {
    "conll": {"train": range(2, 22), "dev": (22,), "test": (23,)},
    "ji": {"train": range(2, 21), "dev": (0, 1), "test": (21, 22)},
    "lin": {"train": range(2, 22), "dev": (22,), "test": (23,)},
    "patterson": {"train": range(2, 23), "dev": (0, 1), "test": (23, 24)},
}


def section_of(document: str) -> int | None:
    match = re.fullmatch(r"wsj_?([0-9]{2})[0-9]{2}", document, re.IGNORECASE)
    return int(match[1]) if match else None
