"""Training from Python. Each argument is named after a flag of the command, and None stands for its default.

With `reuse=True`, each function returns the result of a finished run with the same data, settings and code of
gtsense, and goes on with an interrupted sweep or ablation. So a script that was killed can simply be run again.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from os import PathLike
from typing import TYPE_CHECKING, Any

from gtsense.core.libraries import naming_missing_libraries
from gtsense.core.settings import parse_changes
from gtsense.model.model import Model
from gtsense.workflows.loading import load
from gtsense.workflows.options import Options

# The workflows need MLflow, which the light install lacks, so each is imported when it is called.
if TYPE_CHECKING:
    from gtsense.workflows.ablate import Ablation
    from gtsense.workflows.release import Registration
    from gtsense.workflows.tune import Search

Place = str | PathLike[str]
Data = Place | Sequence[Place]

_SEARCH = ("trials", "objective", "folds", "workers", "spark")


@dataclass(frozen=True)
class TrainingResult:
    model: Model = field(compare=False)
    uri: str  # of the registered version
    run_id: str
    promoted: bool  # whether it became the champion
    scores: dict[str, dict[str, Any]] = field(repr=False)  # by part, each as `gtsense score --json` prints it
    tables: dict[str, str] = field(repr=False)  # by part, as the command prints them
    searches: dict[str, "Search"] = field(repr=False)  # of a sweep, by network

    @property
    def verdicts(self) -> dict[str, str]:
        return {network: search.verdict for network, search in self.searches.items()}


@naming_missing_libraries()
def train(data: Data, preset: Place | None = None, *, reuse: bool = False, **options: Any) -> TrainingResult:
    """Train, score and register a model. `data` is `sample`, `gdtb`, a folder or a file, or a list of those.

    Options: `from_`, `language`, `connective_table`, `set` (a dict of settings), `vectors`, `seed`, `seeds`,
    `senses`, `columns`, `sheet`, `encoding`, `name`, `promote`, `output`, `no_test`, `predictions` and `force`.
    """
    from gtsense.workflows import train as training

    flags = _flags(data, preset, options, refused=("network", *_SEARCH))
    return _result(training.train(Options.of(flags), reuse=reuse), {})


@naming_missing_libraries()
def tune(
    data: Data | None = None,
    preset: Place | None = None,
    *,
    resume: str | None = None,
    reuse: bool = False,
    **options: Any,
) -> TrainingResult:
    """Search for the best settings, and register the winner. A sweep to `resume` remembers its other options.

    Options: `trials`, `network`, `objective`, `folds`, `workers`, `spark`, and those of `train` but `seeds` and
    `predictions`.
    """
    from gtsense.workflows import tune as tuning

    sweep = tuning.tune(_flags(data, preset, options, refused=("predictions", "seeds")), resume, reuse=reuse)
    return _result(sweep.released, sweep.searches)


@naming_missing_libraries()
def ablate(data: Data, preset: Place | None = None, *, reuse: bool = False, **options: Any) -> "Ablation":
    """Add the feature groups one at a time, and score each step on dev. The result has `rows` and `table()`.

    Options: `network`, `output`, `force`, `language`, `connective_table`, `set`, `vectors`, `seed`, `senses`,
    `columns`, `sheet` and `encoding`.
    """
    from gtsense.workflows import ablate as ablation

    refused = ("from_", "seeds", "name", "promote", "no_test", "predictions", *_SEARCH)
    return ablation.ablate(Options.of(_flags(data, preset, options, refused)), reuse=reuse)


def _flags(data: Any, preset: Any, options: dict[str, Any], refused: tuple[str, ...]) -> dict[str, Any]:
    if unknown := options.keys() & refused or options.keys() - Options.__struct_fields__:
        raise TypeError(f"got an unexpected keyword argument {min(unknown)!r}")
    changes = options.get("set") or {}
    if not isinstance(changes, Mapping):  # as typed after --set
        changes = parse_changes([changes] if isinstance(changes, str) else changes)
    return options | {"data": data, "preset": preset, "set": dict(changes)}


def _result(done: "Registration", searches: dict[str, "Search"]) -> TrainingResult:
    return TrainingResult(
        load(done.model), done.model, done.run_id, done.promoted, done.scores, done.tables, searches
    )
