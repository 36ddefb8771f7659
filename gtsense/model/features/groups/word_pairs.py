"""Word pairs (paper, 2.2.2): a word from each argument, both replaced by the clusters of their vectors."""

from gtsense.model.features.pairs import pairs
from gtsense.model.features.resources import Resources
from gtsense.model.features.text import Words


def extract(text: Words, resources: Resources) -> list[str]:
    vocabulary = resources.vocabulary
    return pairs(*(vocabulary.clusters[vocabulary.rows(words)].tolist() for words in (text.arg1, text.arg2)))
