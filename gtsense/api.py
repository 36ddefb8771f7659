"""Training from Python. Each argument is named after a flag of the command, and None stands for its default."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from os import PathLike
from typing import Any

from gtsense.core.settings import parse_changes
from gtsense.model.model import Model
from gtsense.workflows.loading import load
from gtsense.workflows.options import Options
from gtsense.workflows.release import Release, Released
from gtsense.workflows.train import train as train_workflow
from gtsense.workflows.tune import tune_as_told

Place = str | PathLike[str]


@dataclass(frozen=True)
class Result:
    model: Model
    uri: str  # of the registered version
    run_id: str
    scores: dict[str, dict[str, Any]] = field(repr=False)  # by part, each as `gtsense score --json` prints it
    verdicts: dict[str, str] = field(default_factory=dict, repr=False)  # of a sweep, by network


def train(data: Place | Sequence[Place], preset: Place | None = None, **options: Any) -> Result:
    """Train, score and register a model. `data` is `sample`, `gdtb`, a folder or a file, or a list of those.

    Options: `from_`, `language`, `connective_table`, `set` (a dict of settings), `vectors`, `seed`, `seeds`,
    `senses`, `columns`, `encoding`, `name`, `promote`, `output`, `no_test` and `predictions`.
    """
    chosen = Options.of(
        _given(data, preset, options, ("trials", "network", "objective", "folds", "workers", "spark"))
    )
    return _result(
        train_workflow(
            *chosen.experiment(), Release.of(chosen), starting_point=chosen.starting_point, seeds=chosen.seeds
        )
    )


def tune(
    data: Place | Sequence[Place] | None = None,
    preset: Place | None = None,
    *,
    resume: str | None = None,
    **options: Any,
) -> Result:
    """Search for the best settings, and register the winner. A sweep to `resume` remembers its other options.

    Options: `trials`, `network`, `objective`, `folds`, `workers`, `spark`, and those of `train` but `seeds` and
    `predictions`.
    """
    swept = tune_as_told(_given(data, preset, options, ("predictions", "seeds")), resume)
    return _result(swept.released, {network: found.verdict for network, found in swept.searches.items()})


def _given(data: Any, preset: Any, options: dict[str, Any], foreign: tuple[str, ...]) -> dict[str, Any]:
    if unknown := options.keys() & foreign or options.keys() - Options.__struct_fields__:
        raise TypeError(f"got an unexpected keyword argument {min(unknown)!r}")
    changes = options.get("set") or {}
    if not isinstance(changes, Mapping):  # as typed after --set
        changes = parse_changes([changes] if isinstance(changes, str) else changes)
    return options | {"data": data, "preset": preset, "set": dict(changes)}


def _result(released: Released, verdicts: dict[str, str] | None = None) -> Result:
    return Result(load(released.model), released.model, released.run_id, released.scores, verdicts or {})
