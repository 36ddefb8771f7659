"""Pairs of part-of-speech tags."""

from gtsense.features.pairs import pairs, parsed
from gtsense.features.resources import Resources
from gtsense.features.text import Words
from gtsense.relation import Relation, Span


def _tags(relation: Relation, span: Span) -> list[str]:
    return [sentence.tags[position] for sentence, position in parsed(relation, span)]


def extract(text: Words, resources: Resources) -> list[str]:
    relation = text.relation
    return pairs(_tags(relation, relation.arg1), _tags(relation, relation.arg2))
