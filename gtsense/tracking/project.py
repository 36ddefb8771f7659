"""An MLflow plugin that lets a bare `mlflow run` of this project work on a machine without conda.

MLflow has no setting for that, and its built-in `local` backend cannot be replaced by an entry point. So
a run context provider, which MLflow loads as it starts, swaps that backend for one that picks the current
environment. Other projects run as before, and `--env-manager local` is the supported way to the same end.
"""

import os
import shutil
import sys
from pathlib import Path
from typing import Any

PROJECT = "gtsense"


class Plugin:
    """Made in every program that imports MLflow, so it touches nothing unless that is `mlflow run`."""

    def __init__(self) -> None:
        from mlflow.utils.import_hooks import register_post_import_hook

        if "run" not in sys.argv[1:]:
            return
        # MLflow is half imported now: importing its backends here would be circular.
        register_post_import_hook(_swap_backend, "mlflow.projects.backend.loader")

    def in_context(self) -> bool:
        return False

    def tags(self) -> dict[str, str]:
        return {}


def _swap_backend(loader: Any) -> None:
    class Backend(loader.LocalBackend):
        def run(self, uri: str, entry: str, params: Any, version: Any, config: Any, *rest: Any) -> Any:
            _choose_environment(uri, config)
            return super().run(uri, entry, params, version, config, *rest)

    loader.MLFLOW_BACKENDS["local"] = Backend


def _choose_environment(uri: str, config: dict[str, Any]) -> None:
    from mlflow.projects.utils import PROJECT_ENV_MANAGER, load_project
    from mlflow.utils.conda import get_conda_bin_executable

    # A remote project may be another version than the one installed here.
    if not Path(uri).is_dir() or load_project(uri).name != PROJECT:
        return
    if config[PROJECT_ENV_MANAGER] is None and not shutil.which(get_conda_bin_executable("conda")):
        print("No conda on this machine: running in the current Python environment.", file=sys.stderr)
        config[PROJECT_ENV_MANAGER] = "local"
    if config[PROJECT_ENV_MANAGER] == "local":
        # The entry points call `python`, which must be this one even if its environment is not activated.
        os.environ["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()])
