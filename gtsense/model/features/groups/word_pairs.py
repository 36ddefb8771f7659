"""Pairs of words, each replaced by the cluster of its vector."""

from gtsense.model.features.pairs import pairs
from gtsense.model.features.resources import Resources
from gtsense.model.features.text import Words


def extract(text: Words, resources: Resources) -> list[str]:
    vocabulary = resources.vocabulary
    return pairs(*(vocabulary.clusters[vocabulary.rows(words)].tolist() for words in (text.arg1, text.arg2)))
