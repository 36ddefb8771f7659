"""Whether a confidence can be read as the chance of being right."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike


class Kept(NamedTuple):
    """The accuracy of the predictions whose confidence is at least `threshold`, and their share."""

    share: float
    threshold: float
    accuracy: float


def expected_calibration_error(confidences: ArrayLike, right: ArrayLike, bins: int = 10) -> float:
    """The gap between confidence and accuracy in bins of equal width, averaged over predictions."""
    sure, hits = _checked(confidences, right)
    bin_of = np.clip(np.ceil(sure * bins).astype(int) - 1, 0, bins - 1)
    return float(np.abs(np.bincount(bin_of, weights=sure - hits)).sum() / len(sure))


def accuracy_by_share_kept(confidences: ArrayLike, right: ArrayLike, shares: Iterable[float]) -> list[Kept]:
    """What keeping only the surest predictions gives. A threshold keeps all ties, so a share can grow."""
    sure, hits = _checked(confidences, right)
    descending = np.sort(sure)[::-1]
    rows = []
    for share in shares:
        threshold = descending[np.clip(round(share * len(sure)), 1, len(sure)) - 1]
        kept = sure >= threshold
        rows.append(Kept(float(kept.mean()), float(threshold), float(hits[kept].mean())))
    return rows


def _checked(confidences: ArrayLike, right: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    sure, hits = np.asarray(confidences, dtype=float), np.asarray(right, dtype=float)
    if sure.shape != hits.shape or not sure.size:
        raise ValueError(f"Need one outcome for each confidence, and some: got {hits.size} for {sure.size}.")
    return sure, hits
