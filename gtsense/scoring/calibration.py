"""Whether a confidence can be read as the chance of being right."""

from collections.abc import Sequence
from math import ceil


def expected_calibration_error(confidences: Sequence[float], right: Sequence[bool], bins: int = 10) -> float:
    """The gap between confidence and accuracy in bins of equal width, averaged over predictions."""
    gaps = [0.0] * bins
    for confidence, hit in zip(confidences, right, strict=True):
        gaps[min(max(ceil(confidence * bins), 1), bins) - 1] += confidence - hit
    return sum(map(abs, gaps)) / len(confidences)
