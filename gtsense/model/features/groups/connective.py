"""The connective (paper, 2.2.1): its text, and its head word, so that `two days after` shares `after`."""

from gtsense.model.features.resources import Resources
from gtsense.model.features.text import Words


def extract(text: Words, resources: Resources) -> list[str]:
    return [f"text={text.connective}", f"head={text.head}"]
