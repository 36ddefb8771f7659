"""Inquirer pairs (paper, Table 2): a General Inquirer category from each argument."""

from gtsense.model.features.pairs import pairs
from gtsense.model.features.resources import Resources
from gtsense.model.features.text import Words

ENDINGS = ("", "s", "es", "d", "ed", "ing")  # the lexicon lists base forms


def _categories(words: list[str], lexicon: dict[str, list[str]]) -> list[str]:
    entries = (next(filter(None, map(lexicon.get, map(word.removesuffix, ENDINGS))), []) for word in words)
    return [category for entry in entries for category in entry]


def extract(text: Words, resources: Resources) -> list[str]:
    return pairs(_categories(text.lower1, resources.inquirer), _categories(text.lower2, resources.inquirer))
