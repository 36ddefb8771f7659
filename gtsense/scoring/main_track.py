"""The shared task's figures for connectives and arguments, as `scorer.py` gives them."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Sequence

from gtsense.scoring.compact import CompactRelation, TokenSpans
from gtsense.scoring.connective_heads import head
from gtsense.scoring.pairing import IN_SUBSET
from gtsense.scoring.scores import Counts

_KEYS: dict[str, Callable[[TokenSpans], Hashable]] = {
    "arg1": lambda spans: spans.arg1,
    "arg2": lambda spans: spans.arg2,
    "arguments": lambda spans: (spans.arg1, spans.arg2),
}


def score_main_track(
    gold: Sequence[CompactRelation], predicted: Sequence[CompactRelation]
) -> dict[str, dict[str, Counts]]:
    """Each figure of each subset. Senses play no part, so no relation is skipped."""
    return {
        subset: _figures(list(filter(belongs, gold)), list(filter(belongs, predicted)))
        for subset, belongs in IN_SUBSET.items()
    }


def _figures(gold: list[CompactRelation], predicted: list[CompactRelation]) -> dict[str, Counts]:
    figures = {"connectives": _connectives(gold, predicted)}
    for name, key in _KEYS.items():
        ours, theirs = (
            Counter((it.doc, key(it.spans)) for it in side if it.spans) for side in (gold, predicted)
        )
        figures[name] = Counts((ours & theirs).total(), len(predicted), len(gold))
    return figures


def _connectives(gold: list[CompactRelation], predicted: list[CompactRelation]) -> Counts:
    """Each gold connective takes the first unused prediction that lies within it and includes its head."""
    wanted = [(it.doc, it.spans) for it in gold if it.explicit and it.spans]
    given = [(it.doc, it.spans.connective) for it in predicted if it.explicit and it.spans]
    unused = defaultdict(list)  # by each of their tokens
    for number, (doc, tokens) in enumerate(given):
        for token in tokens or (None,):
            unused[doc, token].append(number)
    taken = set()
    for doc, spans in wanted:
        tokens, words = spans.connective, spans.words.lower().split()
        needed = [tokens[at] for at in head(words)] if words and len(words) == len(tokens) else tokens
        for number in unused.get((doc, needed[0] if needed else None), ()):
            if number not in taken and set(needed) <= set(given[number][1]) <= set(tokens):
                taken.add(number)
                break
    return Counts(len(taken), len(given), len(wanted))
