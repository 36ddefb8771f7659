"""An MLflow plugin that lets a bare `mlflow run` of this project work on a machine without conda.

MLflow has no setting for that, so a run context provider, which MLflow loads as it starts, picks the current
environment. Other projects run as before, and `--env-manager local` is the supported way to the same end.
"""

import os
import sys
from pathlib import Path

from gtsense.tracking import internals

PROJECT = "gtsense"


class Plugin:
    """Made in every program that imports MLflow, so it touches nothing unless that is `mlflow run`."""

    def __init__(self) -> None:
        if "run" in sys.argv[1:]:
            internals.before_project_runs(_choose_environment)

    def in_context(self) -> bool:
        return False

    def tags(self) -> dict[str, str]:
        return {}


def _choose_environment(uri: str, manager: str | None) -> str | None:
    # A remote project may be another version than the one installed here.
    if not Path(uri).is_dir() or internals.project_name(uri) != PROJECT:
        return manager
    if manager is None and not internals.has_conda():
        print("No conda on this machine: running in the current Python environment.", file=sys.stderr)
        manager = "local"
    if manager == "local":
        # The entry points call `python`, which must be this one even if its environment is not activated.
        os.environ["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()])
    return manager
