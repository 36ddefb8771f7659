"""The connective's text, and its head word, which a modified connective falls back on."""

from gtsense.model.features.resources import Resources
from gtsense.model.features.text import Words


def extract(text: Words, resources: Resources) -> list[str]:
    return [f"text={text.connective}", f"head={text.head}"]
