"""Whether two systems differ in F1 by more than the luck of the test set: a paired bootstrap."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

import numpy as np

from gtsense.scoring.evaluation import Evaluation
from gtsense.scoring.matching import MEASURES
from gtsense.scoring.metric import Verdict, tally
from gtsense.scoring.parsed import TITLES, Tally
from gtsense.scoring.parsed_files import ParseEvaluation
from gtsense.scoring.scores import SUBSETS, Counts

log = logging.getLogger(__name__)

LEVEL = 0.95
FEWEST_UNITS = 20  # draws of fewer give an interval that is far too narrow
UNITS = {"documents": 2**62, "passages": 1000, "relations": 1}  # the characters that each spans
MOST_CELLS = 2**21  # of the draws that are held at once


class Answer(NamedTuple):
    """Where a gold or a found relation stands, and what it adds to a system's three counts."""

    document: int
    character: int
    right: int
    found: int
    gold: int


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
    unit: str = ""  # what is drawn from parsed documents
    units: int = 0

    def as_dict(self) -> dict[str, Any]:
        subsets = {name: asdict(difference) for name, difference in self.subsets.items()}
        drawn = {"unit": self.unit, "units": self.units} if self.unit else {}
        return subsets | {"level": LEVEL, "resamples": self.resamples, "seed": self.seed} | drawn

    def table(self) -> str:
        titles = {name: (SUBSETS | TITLES)[name] for name in self.subsets}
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


def compare_systems(
    a: Evaluation | ParseEvaluation, b: Evaluation | ParseEvaluation, **draws: int
) -> Comparison:
    if isinstance(a, ParseEvaluation) and isinstance(b, ParseEvaluation):
        return document_bootstrap(a.tally, b.tally, **draws)
    assert isinstance(a, Evaluation) and isinstance(b, Evaluation)
    return paired_bootstrap(a, b, **draws)


def paired_bootstrap(a: Evaluation, b: Evaluation, *, resamples: int = 10_000, seed: int = 0) -> Comparison:
    """Compare two systems that were evaluated against the same gold relations in the same mode."""
    subsets = {name: _difference(a.verdicts(name), b.verdicts(name), resamples, seed) for name in SUBSETS}
    return Comparison(subsets, resamples, seed)


def document_bootstrap(a: Tally, b: Tally, *, resamples: int = 10_000, seed: int = 0) -> Comparison:
    """Compare two parsers of one corpus. Errors cluster, so the units are the largest that are many enough."""
    unit, counts = _by_unit(a.places, a.adds, b.places, b.adds)
    if len(counts) < FEWEST_UNITS:
        log.warning("There are only %d relations to draw from, so the intervals are too narrow.", len(counts))
    f1 = _f1(*np.moveaxis(_sums_of_draws(counts, resamples, seed), -1, 0))
    scores_a, scores_b = a.scores().measures, b.scores().measures
    differences = {
        name: _tested(scores_a[name], scores_b[name], f1[:, 1, at] - f1[:, 0, at])
        for at, name in enumerate(MEASURES)
    }
    return Comparison(differences, resamples, seed, unit, len(counts))


def answer_bootstrap(
    a: Sequence[Answer], b: Sequence[Answer], *, resamples: int = 10_000, seed: int = 0
) -> Difference:
    """Compare two systems of which only the counts were kept."""
    rows_a, rows_b = np.array(a), np.array(b)
    counts = _by_unit(rows_a[:, :2], rows_a[:, 2:], rows_b[:, :2], rows_b[:, 2:])[1].astype(int)
    totals_a, totals_b = (Counts(*it) for it in counts.sum(axis=0).tolist())
    units = Counter(map(tuple, counts.reshape(-1, 6).tolist()))
    return _tested(totals_a, totals_b, _drawn(units, resamples, seed))


def _by_unit(
    places_a: np.ndarray, adds_a: np.ndarray, places_b: np.ndarray, adds_b: np.ndarray
) -> tuple[str, np.ndarray]:
    """The kind of unit, and the sums by unit and system."""
    places = np.concatenate([places_a, places_b])
    for unit, characters in UNITS.items():  # noqa: B007
        units, numbers = np.unique(places // (1, characters), axis=0, return_inverse=True)
        if len(units) >= FEWEST_UNITS:
            break
    counts = np.zeros((len(units), 2, *adds_a.shape[1:]))
    systems = np.repeat([0, 1], [len(places_a), len(places_b)])
    np.add.at(counts, (numbers.ravel(), systems), np.concatenate([adds_a, adds_b]))
    return unit, counts


def _sums_of_draws(counts: np.ndarray, resamples: int, seed: int) -> np.ndarray:
    random, units = np.random.default_rng(seed), len(counts)
    shares, step = np.full(units, 1 / units), max(1, MOST_CELLS // units)
    sizes = (min(step, resamples - done) for done in range(0, resamples, step))
    return np.concatenate([np.tensordot(random.multinomial(units, shares, it), counts, 1) for it in sizes])


def _difference(a: Sequence[Verdict], b: Sequence[Verdict], resamples: int, seed: int) -> Difference:
    return _tested(tally(a), tally(b), _resampled(a, b, resamples, seed))


def _tested(scores_a: Counts, scores_b: Counts, resampled: np.ndarray) -> Difference:
    observed = scores_b.f1 - scores_a.f1
    low, high = np.quantile(resampled, [(1 - LEVEL) / 2, (1 + LEVEL) / 2])
    # Moved to a mean of zero, the resamples show how far two equal systems would drift apart.
    as_extreme = int((np.abs(resampled - observed) >= abs(observed) - 1e-12).sum())
    p_value = (as_extreme + 1) / (len(resampled) + 1)
    return Difference(scores_a.gold, scores_a.f1, scores_b.f1, observed, (float(low), float(high)), p_value)


def _resampled(a: Sequence[Verdict], b: Sequence[Verdict], resamples: int, seed: int) -> np.ndarray:
    """The difference in each draw of units: what a gold relation or a stray adds to both systems' counts."""
    paired = sum(verdict.in_recall for verdict in a)  # strays come last
    nothing = (False, False, False)
    units = Counter(_adds(x) + _adds(y) for x, y in zip(a[:paired], b[:paired], strict=True))
    units.update(_adds(x) + nothing for x in a[paired:])
    units.update(nothing + _adds(y) for y in b[paired:])
    return _drawn(units, resamples, seed)


def _drawn(units: Counter[Any], resamples: int, seed: int) -> np.ndarray:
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
