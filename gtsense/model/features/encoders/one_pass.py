"""A relation as the transformer saw it while it read the running text for the finder."""

from collections.abc import Sequence

import numpy as np

from gtsense.model.features.encoders.base import FROZEN, Encoder


class OnePass(Encoder):
    """It runs nothing: its caller has the words' states, and pools them."""

    trains_as = FROZEN


def pooled(states: np.ndarray, anchor: int, arg1: Sequence[int], arg2: Sequence[int]) -> np.ndarray:
    """The anchor and the word before it, and the mean of each argument."""
    parts = [anchor], [max(anchor - 1, 0)], arg1, arg2
    return np.concatenate([states[words].mean(axis=0, dtype=np.float32) for words in parts])
