"""The words of each argument."""

from gtsense.model.features.resources import Resources
from gtsense.model.features.text import Words


def extract(text: Words, resources: Resources) -> list[str]:
    first, second = dict.fromkeys(text.lower1), dict.fromkeys(text.lower2)
    return [f"1{word}" for word in first] + [f"2{word}" for word in second]
