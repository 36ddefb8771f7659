"""Decode arguments from the linker's scores. An argument is a run of units, and Arg1 may surround Arg2."""

from typing import NamedTuple

import numpy as np

from gtsense.model.finder.units import REACH, UnitWindows

SCORES = 3  # of a unit, for each argument: that it is the first, that it is the last, and that it is inside
FIRST, LAST = np.triu_indices(REACH)  # every run
# Arg2's runs by those that Arg1 may then have.
BESIDE = (
    (FIRST[:, None] > LAST) | (LAST[:, None] < FIRST) | ((FIRST[:, None] > FIRST) & (LAST[:, None] < LAST))
).astype(np.float32)
RIVALS = 10
ENOUGH_OVERLAP = 0.7


class Runs(NamedTuple):
    """One argument of each anchor: the index of its run, and the probability that it is nearly right."""

    run: np.ndarray
    chance: np.ndarray

    def words(self, around: UnitWindows, row: int) -> range:
        return range(around.firsts[row, FIRST[self.run[row]]], around.ends[row, LAST[self.run[row]]])


def run_matrix() -> np.ndarray:
    """The matrix that sums the units' scores (first, last, inside) into a score for each run."""
    units = np.arange(REACH)[:, None]
    parts = units == FIRST, units == LAST, (units >= FIRST) & (units <= LAST)
    return np.stack(parts, axis=1).reshape(REACH * SCORES, -1).astype(np.float32)


def possible(around: UnitWindows, marked: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Masks of the runs allowed as Arg1 and as Arg2. With no connective, Arg2 starts at the anchor, after Arg1."""
    inside, own, free = around.lengths[:, None] > LAST, around.own[:, None], marked[:, None]
    return inside & (free | (own > FIRST)), inside & (free | (own == FIRST))


def run_probabilities(scores: np.ndarray, allowed: np.ndarray) -> np.ndarray:
    """A softmax over each anchor's allowed runs. The row is all 0 if none is allowed."""
    scores = np.where(allowed, scores, -1e9)
    return _shares(np.exp(scores - scores.max(axis=1, keepdims=True)) * allowed)


def choose(
    scores: np.ndarray, around: UnitWindows, marked: np.ndarray, sizes: np.ndarray
) -> tuple[Runs, Runs]:
    """Pick Arg1 and Arg2. `scores` has the shape (anchors, 2, runs), and `sizes` counts each unit's letters."""
    allowed1, allowed2 = possible(around, marked)
    lettered = _letters(sizes)
    first, second = (
        run_probabilities(scores[:, 0], allowed1 & lettered),
        run_probabilities(scores[:, 1], allowed2 & lettered),
    )
    # A run that leaves no room for a likely Arg1 is no likely Arg2.
    arg2 = _best_expected(_shares(second * (first @ BESIDE.T)), sizes)
    units = np.arange(REACH)
    sizes = np.where((units >= FIRST[arg2.run, None]) & (units <= LAST[arg2.run, None]), 0, sizes)
    return _best_expected(_shares(first * BESIDE[arg2.run] * _letters(sizes)), sizes), arg2


def _shares(weights: np.ndarray) -> np.ndarray:
    return weights / np.maximum(weights.sum(axis=1, keepdims=True), 1e-30)


def _starts(sizes: np.ndarray) -> np.ndarray:
    return np.pad(np.cumsum(sizes, axis=1), ((0, 0), (1, 0)))


def _letters(sizes: np.ndarray) -> np.ndarray:
    starts = _starts(sizes)
    return starts[:, LAST + 1] > starts[:, FIRST]


def _best_expected(chance: np.ndarray, sizes: np.ndarray) -> Runs:
    """Among the likeliest runs, pick the one most likely to equal or nearly match the gold argument."""
    rows, starts = np.arange(len(chance)), _starts(sizes)
    rivals = np.argpartition(-chance, RIVALS, axis=1)[:, :RIVALS]
    exact = chance[rows[:, None], rivals]
    begin, end = starts[rows[:, None], FIRST[rivals]], starts[rows[:, None], LAST[rivals] + 1]
    shared = np.minimum(end[:, :, None], end[:, None]) - np.maximum(begin[:, :, None], begin[:, None])
    close = 2 * shared >= ENOUGH_OVERLAP * ((end - begin)[:, :, None] + (end - begin)[:, None])
    nearly = (close * exact[:, None]).sum(axis=2) * (exact > 0)
    best = (exact + nearly).argmax(axis=1)
    return Runs(rivals[rows, best], nearly[rows, best])
