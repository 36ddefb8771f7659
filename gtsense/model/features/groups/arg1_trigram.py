"""Arg1's last three words, with the last two and the last one to fall back on."""

from gtsense.model.features.resources import Resources
from gtsense.model.features.text import Words


def extract(text: Words, resources: Resources) -> list[str]:
    return [f"{size}={' '.join(text.lower1[-size:])}" for size in (1, 2, 3)]
