"""Whether two systems differ in F1 by more than the luck of the test set: a paired bootstrap."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from gtsense.scoring.evaluation import Evaluation
from gtsense.scoring.metric import Verdict, tally
from gtsense.scoring.scores import SUBSETS

LEVEL = 0.95


@dataclass(frozen=True)
class Difference:
    """Each system's F1 on one subset, and what the bootstrap says of B's minus A's."""

    relations: int
    f1_a: float
    f1_b: float
    difference: float
    interval: tuple[float, float]
    p_value: float


@dataclass(frozen=True)
class Comparison:
    subsets: dict[str, Difference]
    resamples: int
    seed: int

    def as_dict(self) -> dict[str, Any]:
        subsets = {name: asdict(difference) for name, difference in self.subsets.items()}
        return subsets | {"level": LEVEL, "resamples": self.resamples, "seed": self.seed}

    def table(self) -> str:
        row = "{:<12} {:>10} {:>8} {:>8} {:>8} {:>20} {:>8}".format
        lines = [row("", "Relations", "F1 of A", "F1 of B", "B - A", f"{LEVEL:.0%} interval", "p")]
        for name, result in self.subsets.items():
            figures = [f"{result.f1_a:.4f}", f"{result.f1_b:.4f}", f"{result.difference:+.4f}"]
            figures += ["[{:+.4f}, {:+.4f}]".format(*result.interval), f"{max(result.p_value, 0.0001):.4f}"]
            lines.append(
                row(SUBSETS[name], f"{result.relations:,}", *(figures if result.relations else "-----"))
            )
        lines.append(f"Paired bootstrap, two-sided, {self.resamples:,} resamples, seed {self.seed}.")
        return "\n".join(lines)


def paired_bootstrap(a: Evaluation, b: Evaluation, *, resamples: int = 10_000, seed: int = 0) -> Comparison:
    """Compare two systems that were evaluated against the same gold relations in the same mode."""
    subsets = {name: _difference(a.verdicts(name), b.verdicts(name), resamples, seed) for name in SUBSETS}
    return Comparison(subsets, resamples, seed)


def _difference(a: Sequence[Verdict], b: Sequence[Verdict], resamples: int, seed: int) -> Difference:
    scores_a, scores_b = tally(a), tally(b)
    observed = scores_b.f1 - scores_a.f1
    resampled = _resampled(a, b, resamples, seed)
    low, high = np.quantile(resampled, [(1 - LEVEL) / 2, (1 + LEVEL) / 2])
    # Moved to a mean of zero, the resamples show how far two equal systems would drift apart.
    as_extreme = int((np.abs(resampled - observed) >= abs(observed) - 1e-12).sum())
    p_value = (as_extreme + 1) / (resamples + 1)
    return Difference(scores_a.gold, scores_a.f1, scores_b.f1, observed, (float(low), float(high)), p_value)


def _resampled(a: Sequence[Verdict], b: Sequence[Verdict], resamples: int, seed: int) -> np.ndarray:
    """The difference in each draw of units: what a gold relation or a stray adds to both systems' counts."""
    paired = sum(verdict.in_recall for verdict in a)  # strays come last
    nothing = (False, False, False)
    units = Counter(_adds(x) + _adds(y) for x, y in zip(a[:paired], b[:paired], strict=True))
    units.update(_adds(x) + nothing for x in a[paired:])
    units.update(nothing + _adds(y) for y in b[paired:])
    if not units:
        return np.zeros(resamples)
    # Units come in a dozen kinds, so drawing how many there are of each costs the same for any corpus.
    kinds = sorted(units)
    shares = np.array([units[kind] for kind in kinds]) / units.total()
    draws = np.random.default_rng(seed).multinomial(units.total(), shares, resamples)
    counts = draws @ np.array(kinds, dtype=float)
    return _f1(*counts[:, 3:].T) - _f1(*counts[:, :3].T)


def _adds(verdict: Verdict) -> tuple[bool, bool, bool]:
    return verdict.right, verdict.in_precision, verdict.in_recall


def _f1(right: np.ndarray, predicted: np.ndarray, gold: np.ndarray) -> np.ndarray:
    precision = np.divide(right, predicted, out=np.ones_like(right), where=predicted > 0)
    recall = np.divide(right, gold, out=np.ones_like(right), where=gold > 0)
    total = precision + recall
    return np.divide(2 * precision * recall, total, out=np.zeros_like(total), where=total > 0)
