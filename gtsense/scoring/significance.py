"""Whether two systems differ in F1 by more than the luck of the test set: a paired bootstrap."""

import logging
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

import numpy as np

from gtsense.scoring.evaluation import PARSE, Evaluation
from gtsense.scoring.scores import TITLES, Counts

log = logging.getLogger(__name__)

LEVEL = 0.95
FEWEST_UNITS = 20  # draws of fewer give an interval that is far too narrow
UNITS = {"documents": 2**62, "passages": 1000, "relations": 1}  # the characters that each spans
MOST_CELLS = 2**21  # of the draws that are held at once


class RelationCounts(NamedTuple):
    """Where a gold or a found relation stands, and what it adds to a system's three counts."""

    document: int
    character: int
    right: int
    found: int
    gold: int


@dataclass(frozen=True)
class F1Difference:
    """Each system's F1 on one subset, and what the bootstrap says of B's minus A's."""

    relations: int
    f1_a: float
    f1_b: float
    difference: float
    interval: tuple[float, float]
    p_value: float


@dataclass(frozen=True)
class Comparison:
    subsets: dict[str, F1Difference]
    resamples: int
    seed: int
    unit: str = ""  # what is drawn from parsed documents
    units: int = 0

    def as_dict(self) -> dict[str, Any]:
        subsets = {name: asdict(difference) for name, difference in self.subsets.items()}
        drawn = {"unit": self.unit, "units": self.units} if self.unit else {}
        return subsets | {"level": LEVEL, "resamples": self.resamples, "seed": self.seed} | drawn

    def table(self) -> str:
        titles = {name: TITLES[name] for name in self.subsets}
        row = (f"{{:<{max(map(len, titles.values()))}}} " + "{:>10} {:>8} {:>8} {:>8} {:>20} {:>8}").format
        lines = [row("", "Relations", "F1 of A", "F1 of B", "B - A", f"{LEVEL:.0%} interval", "p")]
        for name, result in self.subsets.items():
            figures = [f"{result.f1_a:.4f}", f"{result.f1_b:.4f}", f"{result.difference:+.4f}"]
            figures += ["[{:+.4f}, {:+.4f}]".format(*result.interval), f"{max(result.p_value, 0.0001):.4f}"]
            lines.append(
                row(titles[name], f"{result.relations:,}", *(figures if result.relations else "-----"))
            )
        drawn = f" over {self.units:,} {self.unit}" if self.unit else ""
        lines.append(f"Paired bootstrap{drawn}, two-sided, {self.resamples:,} resamples, seed {self.seed}.")
        return "\n".join(lines)


def compare_systems(a: Evaluation, b: Evaluation, *, resamples: int = 10_000, seed: int = 0) -> Comparison:
    """Compare two systems that were evaluated against the same gold relations in the same mode."""
    differences = {}
    for name in a.measures:
        rows_a, rows_b = a.measures[name].rows(), b.measures[name].rows()
        if a.mode != PARSE:  # a stray prediction of B's has nothing to do with A's of the same number
            rows_b[rows_b[:, -1] == 0, 0] += len(rows_a)
        unit, counts = _by_unit(rows_a, rows_b)
        differences[name] = _bootstrap(counts, resamples, seed, by_kind=a.mode != PARSE)
    if a.mode != PARSE:
        return Comparison(differences, resamples, seed)
    if len(counts) < FEWEST_UNITS:
        log.warning("There are only %d relations to draw from, so the intervals are too narrow.", len(counts))
    return Comparison(differences, resamples, seed, unit, len(counts))


def compare_counts(
    a: Sequence[RelationCounts], b: Sequence[RelationCounts], *, resamples: int = 10_000, seed: int = 0
) -> F1Difference:
    """Compare two systems of which only the counts were kept."""
    return _bootstrap(_by_unit(np.array(a), np.array(b))[1], resamples, seed)


def _by_unit(a: np.ndarray, b: np.ndarray) -> tuple[str, np.ndarray]:
    """The kind of unit that is drawn, and each unit's three counts for A and for B.

    Errors cluster, so the units are the largest of which there are enough.
    """
    rows = np.concatenate([a, b]).astype(np.int64)
    for unit, characters in UNITS.items():  # noqa: B007
        units, numbers = np.unique(rows[:, 0] * 2**32 + rows[:, 1] // characters, return_inverse=True)
        if len(units) >= FEWEST_UNITS:
            break
    counts = np.zeros((len(units), 2, 3), np.int32)
    np.add.at(counts, (numbers, np.repeat([0, 1], [len(a), len(b)])), rows[:, 2:])
    return unit, counts.reshape(-1, 6)


def _bootstrap(counts: np.ndarray, resamples: int, seed: int, by_kind: bool = True) -> F1Difference:
    a, b = (Counts(*it) for it in counts.sum(axis=0).reshape(2, 3).tolist())
    # Pairs have a dozen kinds of counts, so drawing how many there are of each costs the same for any corpus.
    kinds, sizes = (
        np.unique(counts, axis=0, return_counts=True) if by_kind else (counts, np.ones(len(counts)))
    )
    observed, drawn = (
        b.f1 - a.f1,
        _draw(kinds, sizes, resamples, seed) if len(counts) else np.zeros(resamples),
    )
    low, high = np.quantile(drawn, [(1 - LEVEL) / 2, (1 + LEVEL) / 2])
    # Moved to a mean of zero, the resamples show how far two equal systems would drift apart.
    as_extreme = int((np.abs(drawn - observed) >= abs(observed) - 1e-12).sum())
    return F1Difference(
        a.gold, a.f1, b.f1, observed, (float(low), float(high)), (as_extreme + 1) / (resamples + 1)
    )


def _draw(kinds: np.ndarray, sizes: np.ndarray, resamples: int, seed: int) -> np.ndarray:
    """B's F1 minus A's in each resample. `sizes` says how many units have each row of counts."""
    random, step = np.random.default_rng(seed), max(1, MOST_CELLS // len(kinds))
    batches = (min(step, resamples - done) for done in range(0, resamples, step))
    draws = (random.multinomial(int(sizes.sum()), sizes / sizes.sum(), size) for size in batches)
    sums = np.concatenate([it @ kinds.astype(float) for it in draws])
    return _f1(*sums[:, 3:].T) - _f1(*sums[:, :3].T)


def _f1(right: np.ndarray, predicted: np.ndarray, gold: np.ndarray) -> np.ndarray:
    precision = np.divide(right, predicted, out=np.ones_like(right), where=predicted > 0)
    recall = np.divide(right, gold, out=np.ones_like(right), where=gold > 0)
    total = precision + recall
    return np.divide(2 * precision * recall, total, out=np.zeros_like(total), where=total > 0)
