"""Split a network's relations into training and validation rows, and group them into batches."""

from collections.abc import Sequence

import numpy as np

from gtsense.core.errors import GtsenseError
from gtsense.training.dataset import Fold, Split
from gtsense.training.unrelated import UNRELATED


def split_rows(split: Split, fold: Fold) -> tuple[np.ndarray, np.ndarray]:
    """Train and dev; or, for fold i of k, the rest of train and every k-th of its documents."""
    rows = np.arange(len(split.relations))
    train = rows[: split.train_size]
    if fold is None:
        return train, rows[split.train_size :]
    # A relation that names no document stands alone.
    names = [split.relations[row].doc or f"\0{row}" for row in train]
    documents, numbers = np.unique(np.array(names, object), return_inverse=True)
    if len(documents) < fold[1]:
        raise GtsenseError(
            f"{fold[1]} folds need as many documents, but train has {len(documents)}. Use fewer."
        )
    held_out = numbers % fold[1] == fold[0]
    real = np.array([split.relations[row].type != UNRELATED for row in train])
    return train[~held_out], train[held_out & real]


def batches(
    rows: np.ndarray, size: int, lengths: Sequence[np.ndarray], random: np.random.Generator
) -> list[np.ndarray]:
    """Shuffle the rows into batches of sequences of similar length, so that little work goes into padding."""
    rows = random.permutation(rows)
    keys = [
        length * random.uniform(0.93, 1.07, len(length)) for length in lengths
    ]  # other batches each epoch
    if keys:
        rows = rows[np.argsort(keys[0][rows])]
    if len(keys) > 1:
        # Bands of like first length, each sorted by the second. The first LSTMs cost more, so bands are narrow.
        band = size * max(1, round(np.sqrt(len(rows) / size / 2)))
        rows = rows[np.lexsort((keys[1][rows], np.arange(len(rows)) // band))]
    groups = np.split(rows, range(size, len(rows), size))
    return [groups[number] for number in random.permutation(len(groups))]
