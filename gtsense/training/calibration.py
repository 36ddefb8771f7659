"""Temperature scaling: fit one number on dev, so that a network's probabilities match its accuracy."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import logsumexp

from gtsense.core.relation import Relation
from gtsense.core.senses import Scheme

BOUNDS = (0.5, 5.0)  # a tiny dev set would otherwise push it to an extreme


def allowed_senses(relations: Sequence[Relation], scheme: Scheme) -> np.ndarray:
    """A matrix of relations by senses: True where that sense counts as right."""
    golds = ({full for sense in it.senses for full in scheme.expand(sense)} for it in relations)
    return np.array([[sense in gold for sense in scheme.senses] for gold in golds])


def sense_targets(relations: Sequence[Relation], scheme: Scheme) -> np.ndarray:
    """Relations by their first and last sense by the labels that it allows. One without a known sense allows all."""
    targets = np.zeros((len(relations), 2, len(scheme.senses)), bool)
    for row, relation in enumerate(relations):
        allowed = [it for it in map(scheme.expand, relation.senses) if it] or [scheme.senses]
        for rank in (0, -1):
            targets[row, rank, [*map(scheme.senses.index, allowed[rank])]] = True
    return targets


def calibrate(
    logits: np.ndarray, allowed: np.ndarray, weights: np.ndarray | None = None
) -> tuple[float, float]:
    """The temperature with the least mean cross-entropy, and that cross-entropy."""

    def loss(temperature: float) -> float:
        scaled = logits.astype(np.float64) / temperature
        losses = logsumexp(scaled, 1) - logsumexp(np.where(allowed, scaled, -np.inf), 1)
        return float(np.average(losses, weights=weights))

    best = minimize_scalar(loss, bounds=BOUNDS, method="bounded")
    return float(best.x), float(best.fun)
