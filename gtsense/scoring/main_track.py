"""The shared task's figures for connectives and arguments, as `scorer.py` gives them."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Sequence

from gtsense.scoring.connective_heads import head
from gtsense.scoring.entries import Entry, Spans
from gtsense.scoring.pairing import MEMBERSHIP
from gtsense.scoring.scores import Counts, figures_cell, subsets_table

TITLES = {"connectives": "Connectives", "arg1": "Arg1", "arg2": "Arg2", "arguments": "Both arguments"}
_KEYS: dict[str, Callable[[Spans], Hashable]] = {
    "arg1": lambda spans: spans.arg1,
    "arg2": lambda spans: spans.arg2,
    "arguments": lambda spans: (spans.arg1, spans.arg2),
}


def score_spans(gold: Sequence[Entry], answers: Sequence[Entry]) -> dict[str, dict[str, Counts]]:
    """Each figure of each subset. Senses play no part, so no relation is skipped."""
    return {
        subset: _figures(list(filter(belongs, gold)), list(filter(belongs, answers)))
        for subset, belongs in MEMBERSHIP.items()
    }


def spans_table(subsets: dict[str, dict[str, Counts]]) -> str:
    return subsets_table(
        [(title, [figures_cell(it[name]) for it in subsets.values()]) for name, title in TITLES.items()]
    )


def _figures(gold: list[Entry], answers: list[Entry]) -> dict[str, Counts]:
    figures = {"connectives": _connectives(gold, answers)}
    for name, key in _KEYS.items():
        ours, theirs = (
            Counter((it.doc, key(it.spans)) for it in side if it.spans) for side in (gold, answers)
        )
        figures[name] = Counts((ours & theirs).total(), len(answers), len(gold))
    return figures


def _connectives(gold: list[Entry], answers: list[Entry]) -> Counts:
    """Each gold connective takes the first unused answer that lies within it and includes its head."""
    wanted = [(it.doc, it.spans) for it in gold if it.explicit and it.spans]
    given = [(it.doc, it.spans.connective) for it in answers if it.explicit and it.spans]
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
