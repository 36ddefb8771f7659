"""Cut a passage into units, wherever an argument may begin or end, and take a window of units around each anchor."""

from typing import NamedTuple

import numpy as np

from gtsense.text.words import PARAGRAPH, SENTENCE

BEFORE, AFTER = 14, 9  # units, beside the anchor's own
REACH = BEFORE + 1 + AFTER
SENTENCES = 5  # distances beyond this are alike
MARKS = (2 * REACH, 2 * (2 * SENTENCES + 1), 3, 2)
"""How many values each mark of a unit has: its distance in units and in sentences, what lies before it, and
whether it is in the anchor's paragraph."""


class UnitWindows(NamedTuple):
    """The window of units around each anchor: a row for each anchor, padded at the end."""

    firsts: np.ndarray  # each unit's first word
    ends: np.ndarray
    lengths: np.ndarray
    own: np.ndarray  # the anchor's unit
    anchors: np.ndarray
    marks: np.ndarray

    def inputs(self) -> dict[str, np.ndarray]:
        values = self.firsts, self.ends - 1, self.anchors[:, None], self.marks, self.lengths
        names = "firsts", "lasts", "anchors", "marks", "lengths"
        return {name: value.astype(np.int32) for name, value in zip(names, values, strict=True)}


def openings(lettered: np.ndarray, gaps: np.ndarray) -> np.ndarray:
    """Mark the first alphanumeric word of each sentence with SENTENCE or PARAGRAPH, and other words with 0."""
    places, opening = np.flatnonzero(lettered), np.zeros(len(gaps), np.int8)
    if len(places):
        widest = np.maximum.reduceat(gaps[: places[-1] + 1], np.r_[0, places[:-1] + 1])
        opening[places] = np.where(widest >= SENTENCE, widest, 0)
        opening[places[0]] = max(opening[places[0]], SENTENCE)
    return opening


def unit_windows(
    cuts: np.ndarray, opening: np.ndarray, anchors: np.ndarray, marked: np.ndarray
) -> UnitWindows:
    """`cuts` says before which words a unit begins, and `marked` which anchors are connectives."""
    firsts = np.flatnonzero(cuts | (opening > 0))
    ends = np.r_[firsts[1:], len(cuts)]
    own = np.maximum(np.searchsorted(firsts, anchors, "right") - 1, 0)
    low = np.maximum(own - BEFORE, 0)
    lengths = np.minimum(own + AFTER + 1, len(firsts)) - low
    units = np.minimum(low[:, None] + np.arange(REACH), len(firsts) - 1)
    sentence, paragraph = (np.cumsum(opening[firsts] >= kind) for kind in (SENTENCE, PARAGRAPH))
    kind = marked[:, None].astype(int)
    marks = (
        2 * np.minimum(units - own[:, None] + BEFORE, REACH - 1) + kind,
        2 * (np.clip(sentence[units] - sentence[own, None], -SENTENCES, SENTENCES) + SENTENCES) + kind,
        np.maximum(opening[firsts][units] - 1, 0),
        paragraph[units] == paragraph[own, None],
    )
    numbered = np.stack(marks, axis=2) + np.cumsum((0, *MARKS[:-1]))
    return UnitWindows(firsts[units], ends[units], lengths, own - low, anchors, numbered)
