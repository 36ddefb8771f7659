"""Adverb pairs (paper, 2.2.2). An argument with no adverb gives an empty one, so that the other's still count."""

from gtsense.core.relation import Relation, Span
from gtsense.model.features.pairs import pairs, parsed
from gtsense.model.features.resources import Resources
from gtsense.model.features.text import Words

ADVERB_TAGS = ("RB", "RBR", "RBS", "AD")  # the last is the Chinese Treebank's


def _adverbs(relation: Relation, span: Span) -> list[str]:
    tokens = parsed(relation, span)
    return [sentence.words[at].lower() for sentence, at in tokens if sentence.tags[at] in ADVERB_TAGS] or [""]


def extract(text: Words, resources: Resources) -> list[str]:
    relation = text.relation
    if relation.parse is None:
        return []
    return pairs(_adverbs(relation, relation.arg1), _adverbs(relation, relation.arg2))
