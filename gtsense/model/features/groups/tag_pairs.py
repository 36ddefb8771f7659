"""Part-of-speech pairs (paper, 2.2.2): a tag from each argument."""

from gtsense.core.relation import Relation, Span
from gtsense.model.features.pairs import pairs, parsed
from gtsense.model.features.resources import Resources
from gtsense.model.features.text import Words


def _tags(relation: Relation, span: Span) -> list[str]:
    return [sentence.tags[position] for sentence, position in parsed(relation, span)]


def extract(text: Words, resources: Resources) -> list[str]:
    relation = text.relation
    return pairs(_tags(relation, relation.arg1), _tags(relation, relation.arg2))
