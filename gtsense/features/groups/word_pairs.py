"""Pairs of words, each replaced by the cluster of its vector."""

from gtsense.features.pairs import pairs
from gtsense.features.resources import Resources
from gtsense.features.text import Words


def extract(text: Words, resources: Resources) -> list[str]:
    vocabulary = resources.vocabulary
    return pairs(*(vocabulary.clusters[vocabulary.rows(words)].tolist() for words in (text.arg1, text.arg2)))
