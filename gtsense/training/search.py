"""The paper's Bayesian hyperparameter search (2.3), with `gp_minimize`. Past trials alone decide the next."""

import math
import warnings
from collections.abc import Sequence
from statistics import fmean, median
from typing import Literal, NoReturn

import msgspec
from msgspec import Struct
from scipy.optimize import OptimizeResult
from skopt import gp_minimize
from skopt.space import Dimension, Integer, Real
from threadpoolctl import threadpool_limits

from gtsense.core.errors import UsageError
from gtsense.core.settings import Settings
from gtsense.training.featurize import FEATURIZE_KEYS

Point = dict[str, int | float]
Outcome = Literal["completed", "ended early", "diverged", "failed", "interrupted"]

MOST_RANDOM_STARTS = 10
MOST_REPEATS = 100
GRACE_EPOCHS = 2
HORIZON_EPOCHS = 3


class Trial(Struct, frozen=True):
    """A point of the search space and its result. The objective is minimised, and `curve` has it by epoch."""

    point: Point
    outcome: Outcome
    objective: float = 0.0
    curve: tuple[float, ...] = ()
    reason: str = ""
    run_id: str = ""
    number: int = 0  # within its network, from 1 for the defaults

    @property
    def trained(self) -> bool:
        return self.outcome in ("completed", "ended early")


def counted(trials: Sequence[Trial]) -> list[Trial]:
    """The trials that were not interrupted, whether they succeeded or failed."""
    return [trial for trial in trials if trial.outcome != "interrupted"]


def winner(trials: Sequence[Trial]) -> Trial | None:
    completed = [trial for trial in trials if trial.outcome == "completed"]
    return min(completed, key=lambda trial: (trial.objective, trial.number), default=None)


def search_space(settings: Settings, network: str) -> list[Dimension]:
    """The preset's ranges as dimensions, after checking that every value in them can be trained."""
    kinds = {
        name: type(value)
        for name, value in msgspec.structs.asdict(Settings().component(network)).items()
        if type(value) in (int, float) and name not in (*FEATURIZE_KEYS, "unrelated")
    }
    space = []
    for name, span in settings.component(network).search.items():
        key = f"{network}.search.{name}"
        if name not in kinds:
            raise UsageError(f"{key}: a search can change only {', '.join(kinds)}.")
        if not -math.inf < span.low < span.high < math.inf or (span.log and span.low <= 0):
            raise UsageError(f"{key}: low must be below high, and above 0 on a log scale.")
        for end in (span.low, span.high):
            try:
                settings.changed({f"{network}.{name}": end})
            except UsageError as error:
                raise UsageError(f"{key} reaches {end}. {error}") from error
        kind = kinds[name]
        prior = "log-uniform" if span.log else "uniform"
        space.append((Integer if kind is int else Real)(kind(span.low), kind(span.high), prior, name=name))
    if not space:
        raise UsageError(
            f"The preset has no search space for the {network} network. "
            f"Add a `search` section, or --set '{network}.search.learning_rate={{low: 0.001, high: 0.5, log: true}}'."
        )
    return space


def default_point(settings: Settings, network: str) -> Point:
    return {name: getattr(settings.component(network), name) for name in settings.component(network).search}


def at_point(settings: Settings, network: str, point: Point) -> Settings:
    return settings.changed({f"{network}.{name}": value for name, value in point.items()})


def random_starts(trials: int) -> int:
    """How many random points follow the defaults. The Gaussian process picks at least as many."""
    return min((trials - 1) // 2, MOST_RANDOM_STARTS)


def next_point(
    space: Sequence[Dimension],
    defaults: Point,
    starts: int,
    seed: int,
    past: Sequence[Trial],
    running: Sequence[Point] = (),
) -> Point | None:
    """The defaults, then `starts` random points, then the Gaussian process's. None if no point is new."""
    begun = [*(trial.point for trial in counted(past)), *running]
    if defaults not in begun:
        return defaults
    tried = [*(trial.point for trial in past), *running]
    points, values = _observed(space, past)
    # skopt's "constant liar": a made-up value for each running trial sends the search elsewhere.
    points += [_inside(space, point) for point in running]
    values += [fmean(values or [0])] * len(running)
    for repeats in range(0 if _used_up(space, tried) else MOST_REPEATS):
        random = repeats > 0 or len(begun) <= starts or not counted(past)
        # Each call has its own seed: a seed used twice draws the same points again.
        asked = _ask(space, points, values, random, seed + len(tried) * MOST_REPEATS + repeats)
        point = {axis.name: _plain(axis, value) for axis, value in zip(space, asked, strict=True)}
        if point not in tried:
            return point
    return None


def _used_up(space: Sequence[Dimension], tried: Sequence[Point]) -> bool:
    size = math.prod(axis.high - axis.low + 1 if isinstance(axis, Integer) else math.inf for axis in space)
    inside = (point for point in tried if all(point[axis.name] in axis for axis in space))
    return len({tuple(point.items()) for point in inside}) >= size


class _Asked(Exception):
    """Carries the next point out of `gp_minimize`, which would otherwise wait for its value and refit."""


def _ask(
    space: Sequence[Dimension], points: list[list[float]], values: list[float], random: bool, seed: int
) -> list[float]:
    try:
        _minimize(space, points, values, seed, int(random), calls=1)
    except _Asked as asked:
        return asked.args[0]
    raise AssertionError


def _minimize(
    space: Sequence[Dimension],
    points: list[list[float]],
    values: list[float],
    seed: int,
    random: int = 0,
    calls: int = 0,
) -> OptimizeResult:
    def objective(point: list[float]) -> NoReturn:
        raise _Asked(point)

    with warnings.catch_warnings(), threadpool_limits(1):  # threads only slow such small matrices
        warnings.filterwarnings("ignore", module="skopt|sklearn")
        return gp_minimize(
            objective,
            space,
            x0=points,
            y0=values,
            n_calls=calls,
            n_initial_points=random,
            random_state=seed,
            acq_func="EI",  # the default hedge learns across calls, and each call here is new
        )


def surrogate(space: Sequence[Dimension], trials: Sequence[Trial], seed: int) -> OptimizeResult:
    """The Gaussian process fitted to the trials, for plots."""
    return _minimize(space, *_observed(space, trials), seed)


def _observed(space: Sequence[Dimension], trials: Sequence[Trial]) -> tuple[list[list[float]], list[float]]:
    ended = counted(trials)
    # A failure counts as the worst success: its full penalty would flatten everything else in the fit.
    worst = max((trial.objective for trial in ended if trial.trained), default=math.inf)
    points = [_inside(space, trial.point) for trial in ended]
    return points, [min(_projected(trial, ended), worst) for trial in ended]


def _projected(trial: Trial, trials: Sequence[Trial]) -> float:
    """Estimate a pruned trial's final objective, by the median gain of completed trials after that epoch."""
    completed = [other for other in trials if other.outcome == "completed"]
    if trial.outcome != "ended early" or not completed:
        return trial.objective
    gain = median(min(other.curve[: len(trial.curve)]) - min(other.curve) for other in completed)
    return max(trial.objective - gain, min(other.objective for other in completed))


def _inside(space: Sequence[Dimension], point: Point) -> list[float]:
    """Clip a point to the space. The defaults may lie outside it, and skopt refuses such a point."""
    return [_within(axis, point[axis.name]) for axis in space]


def _within(axis: Dimension, value: float) -> float:
    return min(max(value, axis.low), axis.high)


def _plain(axis: Dimension, value: float) -> int | float:
    """Convert to a short Python number, since JSON and Keras refuse numpy's."""
    return int(value) if isinstance(axis, Integer) else _within(axis, float(f"{value:.4g}"))


def should_prune(curve: Sequence[float], past: Sequence[Trial]) -> bool:
    """Whether a trial is behind the median of past trials at this epoch, and improves too slowly to win."""
    epochs = len(curve)
    rivals = [t.curve for t in past if t.outcome == "completed" or (t.trained and len(t.curve) >= epochs)]
    if epochs < GRACE_EPOCHS or not rivals:
        return False
    behind = min(curve) > median(min(rival[:epochs]) for rival in rivals)
    pace = min(curve[:-1]) - min(curve)
    return behind and min(curve) - HORIZON_EPOCHS * pace > min(min(rival) for rival in rivals)
