"""The words of each argument."""

from gtsense.model.features.resources import Resources
from gtsense.model.features.text import Words


def extract(text: Words, resources: Resources) -> list[str]:
    return ["1" + word for word in dict.fromkeys(text.lower1)] + [
        "2" + word for word in dict.fromkeys(text.lower2)
    ]
