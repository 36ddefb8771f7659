"""From the scores of units to arguments. Each is a run of units, though Arg1 may lie on both sides of Arg2."""

from typing import NamedTuple

import numpy as np

from gtsense.model.finder.units import REACH, Surroundings

SCORES = 3  # of a unit, for each argument: that it is the first, that it is the last, and that it is inside
FIRST, LAST = np.triu_indices(REACH)  # every run
# Arg2's runs by those that Arg1 may then have.
BESIDE = (
    (FIRST[:, None] > LAST) | (LAST[:, None] < FIRST) | ((FIRST[:, None] > FIRST) & (LAST[:, None] < LAST))
).astype(np.float32)
RIVALS = 10
ENOUGH_OVERLAP = 0.7


class Runs(NamedTuple):
    """One argument of each anchor: its run, and the chance that it is nearly right."""

    run: np.ndarray
    chance: np.ndarray

    def words(self, around: Surroundings, row: int) -> range:
        return range(around.firsts[row, FIRST[self.run[row]]], around.ends[row, LAST[self.run[row]]])


def run_matrix() -> np.ndarray:
    """Takes an argument's scores, unit by unit, to the score of each run."""
    units = np.arange(REACH)[:, None]
    parts = units == FIRST, units == LAST, (units >= FIRST) & (units <= LAST)
    return np.stack(parts, axis=1).reshape(REACH * SCORES, -1).astype(np.float32)


def possible(around: Surroundings, marked: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For Arg1 and Arg2, anchors by runs. Without a connective, Arg2 begins at the anchor and Arg1 before it."""
    inside, own, free = around.lengths[:, None] > LAST, around.own[:, None], marked[:, None]
    return inside & (free | (own > FIRST)), inside & (free | (own == FIRST))


def chances(scores: np.ndarray, allowed: np.ndarray) -> np.ndarray:
    """Anchors by runs. An anchor with no run allowed has no chance."""
    scores = np.where(allowed, scores, -1e9)
    return _shares(np.exp(scores - scores.max(axis=1, keepdims=True)) * allowed)


def choose(
    scores: np.ndarray, around: Surroundings, marked: np.ndarray, sizes: np.ndarray
) -> tuple[Runs, Runs]:
    """Arg1 and Arg2. `scores` is anchors by arguments by runs, and `sizes` counts each unit's letters."""
    allowed1, allowed2 = possible(around, marked)
    lettered = _letters(sizes)
    first, second = chances(scores[:, 0], allowed1 & lettered), chances(scores[:, 1], allowed2 & lettered)
    # A run that leaves no room for a likely Arg1 is no likely Arg2.
    arg2 = _safest(_shares(second * (first @ BESIDE.T)), sizes)
    units = np.arange(REACH)
    sizes = np.where((units >= FIRST[arg2.run, None]) & (units <= LAST[arg2.run, None]), 0, sizes)
    return _safest(_shares(first * BESIDE[arg2.run] * _letters(sizes)), sizes), arg2


def _shares(weights: np.ndarray) -> np.ndarray:
    return weights / np.maximum(weights.sum(axis=1, keepdims=True), 1e-30)


def _starts(sizes: np.ndarray) -> np.ndarray:
    return np.pad(np.cumsum(sizes, axis=1), ((0, 0), (1, 0)))


def _letters(sizes: np.ndarray) -> np.ndarray:
    starts = _starts(sizes)
    return starts[:, LAST + 1] > starts[:, FIRST]


def _safest(chance: np.ndarray, sizes: np.ndarray) -> Runs:
    """Of the likeliest runs, that with the best chances of being right and of overlapping the right one."""
    rows, starts = np.arange(len(chance)), _starts(sizes)
    rivals = np.argpartition(-chance, RIVALS, axis=1)[:, :RIVALS]
    exact = chance[rows[:, None], rivals]
    begin, end = starts[rows[:, None], FIRST[rivals]], starts[rows[:, None], LAST[rivals] + 1]
    shared = np.minimum(end[:, :, None], end[:, None]) - np.maximum(begin[:, :, None], begin[:, None])
    close = 2 * shared >= ENOUGH_OVERLAP * ((end - begin)[:, :, None] + (end - begin)[:, None])
    nearly = (close * exact[:, None]).sum(axis=2) * (exact > 0)
    best = (exact + nearly).argmax(axis=1)
    return Runs(rivals[rows, best], nearly[rows, best])
