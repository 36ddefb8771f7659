"""Encode a relation from the word states that the finder already has, without running the transformer again."""

from collections.abc import Sequence

import numpy as np

from gtsense.model.features.encoders.base import FROZEN, Encoder


class OnePass(Encoder):
    """A placeholder: the caller passes the result of `pooled` to the network."""

    trains_as = FROZEN


def pooled(states: np.ndarray, anchor: int, arg1: Sequence[int], arg2: Sequence[int]) -> np.ndarray:
    """Concatenate the states of the anchor and of the word before it, and the mean state of each argument."""
    parts = [anchor], [max(anchor - 1, 0)], arg1, arg2
    return np.concatenate([states[words].mean(axis=0, dtype=np.float32) for words in parts])
