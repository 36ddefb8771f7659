"""DISRPT's `dir`, which its rules allow as an input. No other format has one."""

from gtsense.model.features.resources import Resources
from gtsense.model.features.text import Words


def extract(text: Words, resources: Resources) -> list[str]:
    direction = text.relation.direction
    return [direction, f"{direction}|{text.head}"] if direction else []
