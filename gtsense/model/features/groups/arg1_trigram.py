"""Arg1's trigram (paper, 2.2.1): its last three words, and also its last two and its last one."""

from gtsense.model.features.resources import Resources
from gtsense.model.features.text import Words


def extract(text: Words, resources: Resources) -> list[str]:
    return [f"{size}={' '.join(text.lower1[-size:])}" for size in (1, 2, 3)]
