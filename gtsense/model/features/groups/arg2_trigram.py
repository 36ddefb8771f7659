"""Arg2's trigram (paper, 2.2.1): its first three, two and one words, and whether it is capitalised."""

from gtsense.model.features.resources import Resources
from gtsense.model.features.text import Words


def extract(text: Words, resources: Resources) -> list[str]:
    capital = bool(text.arg2) and text.arg2[0][0].isupper()
    return [f"capital={capital}", *(f"{size}={' '.join(text.lower2[:size])}" for size in (1, 2, 3))]
