"""Where the arguments and the connective stand in the document, each alone and with the connective."""

from gtsense.model.features.resources import Resources
from gtsense.model.features.text import Words


def extract(text: Words, resources: Resources) -> list[str]:
    arg1, arg2, connective = text.relation.arg1, text.relation.arg2, text.relation.connective
    if not (arg1.sentences and arg2.sentences):
        return []
    distance = max(-1, min(2, arg2.sentences[0] - arg1.sentences[-1]))
    # Two tokens of slack, because corpora differ on whether an argument includes its punctuation.
    names = [
        f"order={arg1.tokens[0] < arg2.tokens[0]},{distance}",
        f"opening={arg1.positions[0] < 2},{arg2.positions[0] < 2},{distance}",
        f"adjacent={abs(arg2.tokens[0] - arg1.tokens[-1] - len(connective.tokens)) < 4}",
    ]
    if connective.positions:
        names.append(f"connective={connective.positions[0] == 0},{connective.tokens[0] > arg2.tokens[0] + 1}")
        names += [f"{name}|{text.head}" for name in names]
    return names
