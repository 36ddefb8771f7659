"""Production-rule pairs (paper, 2.2.2): a rule from each argument's part of the parse tree."""

from collections import defaultdict
from functools import lru_cache

from nltk import Tree

from gtsense.core.relation import Relation, Sentence, Span
from gtsense.model.features.pairs import pairs, parsed
from gtsense.model.features.resources import Resources
from gtsense.model.features.text import Words


@lru_cache(maxsize=512)
def _rules(sentence: Sentence) -> list[tuple[str, int, int]]:
    """Each rule above the tags, with the range of words that it covers. A faulty tree has none."""
    rules = []

    def walk(node: Tree | str, start: int) -> int:
        if isinstance(node, str):
            return start + 1
        end = start
        for child in node:
            end = walk(child, end)
        if node.label() and len(node) and all(isinstance(child, Tree) for child in node):
            rules.append((f"{node.label()}>{' '.join(child.label() for child in node)}", start, end))
        return end

    try:
        leaves = walk(Tree.fromstring(sentence.tree), 0)
    except (ValueError, RecursionError):
        return []
    return rules if leaves == len(sentence.words) else []


def _rules_within(relation: Relation, span: Span) -> list[str]:
    places = defaultdict(set)
    for sentence, position in parsed(relation, span):
        places[sentence].add(position)
    found = []
    for sentence, covered in places.items():
        # Corpora differ on whether an argument includes its punctuation.
        covered.update(at for at, word in enumerate(sentence.words) if not word[-1:].isalnum())
        found += [rule for rule, start, end in _rules(sentence) if covered.issuperset(range(start, end))]
    return found


def extract(text: Words, resources: Resources) -> list[str]:
    relation = text.relation
    return pairs(_rules_within(relation, relation.arg1), _rules_within(relation, relation.arg2))
