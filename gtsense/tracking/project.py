"""An MLflow plugin for the `mlflow` command, in this project alone.

It lets a bare `mlflow run` work on a machine without conda, for which MLflow has no setting; `--env-manager
local` is the supported way to the same end. It also creates the store, which `mlflow` opens before we run.
"""

import os
import shutil
import sys
from pathlib import Path
from typing import Any

from gtsense.core.errors import GtsenseError
from gtsense.tracking import internals


class Plugin:
    """A run context provider, since every program that imports MLflow makes those."""

    def __init__(self) -> None:
        internals.patch_command_line(_run)

    def in_context(self) -> bool:
        return False

    def tags(self) -> dict[str, str]:
        return {}


def _is_this_project(uri: str) -> bool:
    """Only a local folder can be: a remote project may be another version than the one installed here."""
    file = Path(uri, "MLproject")
    return file.is_file() and b"name: gtsense" in file.read_bytes().splitlines()


def _run(run: Any, uri: str, *arguments: Any, env_manager: str | None = None, **options: Any) -> Any:
    if _is_this_project(uri):
        from gtsense.tracking.store import store

        conda = os.environ.get("MLFLOW_CONDA_HOME") or os.environ.get("CONDA_EXE") or shutil.which("conda")
        if env_manager is None and not conda:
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
