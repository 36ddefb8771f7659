"""An MLflow plugin for the `mlflow` command, in this project alone.

It lets a bare `mlflow run` work on a machine without conda, for which MLflow has no setting; `--env-manager
local` is the supported way to the same end. It also sees to the store, which `mlflow` opens before we run.
"""

import os
import sys
from functools import partial
from pathlib import Path
from typing import Any

from gtsense.core.errors import GtsenseError
from gtsense.tracking import DEFAULT_STORE, internals

PROJECT = "gtsense"


class Plugin:
    """A run context provider, since every program that imports MLflow makes those."""

    def __init__(self) -> None:
        internals.before_command_line(_step_in)

    def in_context(self) -> bool:
        return False

    def tags(self) -> dict[str, str]:
        return {}


def _step_in() -> None:
    from mlflow import projects

    projects.run = partial(_run, projects.run)
    if Path(DEFAULT_STORE).is_file() and any(
        Path("mlruns").glob("*/*/artifacts/data.txt")
    ):  # it has our runs
        from gtsense.tracking.sqlite import follow_folder

        follow_folder(Path(DEFAULT_STORE))


def _run(run: Any, uri: str, *arguments: Any, env_manager: str | None = None, **options: Any) -> Any:
    # A remote project may be another version than the one installed here.
    if Path(uri).is_dir() and internals.project_name(uri) == PROJECT:
        from gtsense.tracking.store import store

        if env_manager is None and not internals.has_conda():
            print("No conda on this machine: running in the current Python environment.", file=sys.stderr)
            env_manager = "local"
        if env_manager == "local":
            # The entry points call `python`, which must be this one even if its environment is not activated.
            os.environ["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()])
        try:
            with store(create=True):
                pass
        except GtsenseError as error:
            sys.exit(f"Error: {error}")
    return run(uri, *arguments, env_manager=env_manager, **options)
