"""Learn to pick the connective of a given pair among its candidates, from relations with the connective left in."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np
from scipy.optimize import minimize
from scipy.sparse import csr_array

from gtsense.model.finder.candidates import USUAL, ConnectiveCandidate, candidates, hashed
from gtsense.model.finder.finder import INSIDE, Finder
from gtsense.text.passages import Passage
from gtsense.text.words import PARAGRAPH, SENTENCE, SPACE, Word
from gtsense.training.finder.examples import ANCHOR, ARG1, MARKED, Example

PENALTY, MIN_COUNT = 1.0, 2
ENOUGH_LINKS = 15_000  # each costs a run of the tagger


def learn_choice(finder: Finder, examples: Sequence[Example]) -> dict[int, float]:
    """Fit a softmax regression over each pair's candidates, and return its weights by feature hash."""
    stride = 1 + sum(len(it.links) for it in examples) // ENOUGH_LINKS
    groups = [group for one in examples[::stride] for group in _choices(finder, one)]
    usual = finder.card.choice or hashed(USUAL)
    rows = [candidate.features for _, found in groups for candidate in found]
    if not rows:
        return usual
    counts = Counter(name for row in rows for name in row)
    names = {name: at for at, name in enumerate(sorted(it for it in counts if counts[it] >= MIN_COUNT))}
    cells = [(row[name], at, names[name]) for at, row in enumerate(rows) for name in row if name in names]
    values, *places = np.array(cells).reshape(-1, 3).T
    matrix = csr_array((values, np.array(places, int)), shape=(len(rows), len(names)))
    sizes = np.array([len(found) for _, found in groups])
    starts, start = np.cumsum(sizes) - sizes, np.array([usual.get(name, 0.0) for name in names])
    right = starts + [number for number, _ in groups]

    def loss(change: np.ndarray) -> tuple[float, np.ndarray]:
        scores = matrix @ (start + change)
        logs = scores - np.logaddexp.reduceat(scores, starts).repeat(sizes)
        errors = np.exp(logs)
        errors[right] -= 1
        return PENALTY * change @ change / 2 - logs[right].sum(), PENALTY * change + errors @ matrix

    weights = start + minimize(loss, np.zeros(len(names)), jac=True, method="L-BFGS-B").x
    return usual | dict(zip(names, weights.round(3).tolist(), strict=True))


def _choices(finder: Finder, one: Example) -> Iterator[tuple[int, list[ConnectiveCandidate]]]:
    """Yield each relation's right candidate's index, and all its candidates. It reuses the document's states."""
    marked = one.links[one.links[:, MARKED] > 0]
    for anchor, has_connective, *edges in one.links.tolist():
        run1, run2 = (_punctuated(one, *run) for run in (edges[:2], edges[2:]))
        first, second = sorted(([at for at in run1 if at not in run2], [*run2]), key=lambda it: it[:1])
        # A connective that links the same texts is as right, though the corpus has a relation beside it.
        rivals = np.isin(marked[:, ANCHOR], second) & np.isin(marked[:, ARG1], first).any(axis=1)
        if not first or anchor not in range(*one.passage.own) or (not has_connective and rivals.any()):
            continue
        words, passage = first + second, one.passage
        gaps = [PARAGRAPH, *(min(passage.gaps[at], SENTENCE) for at in words[1:])]
        gaps[len(first)] = max(gaps[len(first)], SPACE)
        tokens = [Word(passage.forms[at], 0, 0, gap) for at, gap in zip(words, gaps, strict=True)]
        joined = Passage.of("", tokens, language=passage.language)
        tagged = finder.tag(joined, None if one.encoded is None else one.encoded[words])
        if tagged.sizes[: len(first)].any() and tagged.sizes[len(first) :].any():
            found = candidates(finder, tagged, len(first))
            right = [anchor] if has_connective else []
            while right and right[-1] + 1 < len(one.tags) and one.tags[right[-1] + 1, INSIDE]:
                right.append(right[-1] + 1)
            if right in (offered := [[words[at] for at in it.words] for it in found]):
                yield offered.index(right), found


def _punctuated(one: Example, first: int, last: int) -> range:
    while (
        last + 1 < len(one.lettered) and not one.lettered[last + 1] and one.passage.gaps[last + 1] < SENTENCE
    ):
        last += 1
    return range(first, last + 1)
