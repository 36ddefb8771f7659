"""Every use of MLflow's private parts. Each is imported late, as the plugin loads this while MLflow starts."""

import shutil
from collections.abc import Callable
from typing import Any


def ask_server(uri: str, path: str, seconds: float) -> Any:
    """One GET with the user's credentials, and none of MLflow's retries."""
    from mlflow.utils.credentials import get_default_host_creds
    from mlflow.utils.rest_utils import http_request

    return http_request(get_default_host_creds(uri), path, "GET", max_retries=0, timeout=seconds)


def delete_artifacts(uri: str, path: str) -> None:
    from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository

    get_artifact_repository(uri).delete_artifacts(path)


def has_conda() -> bool:
    from mlflow.utils.conda import get_conda_bin_executable

    return bool(shutil.which(get_conda_bin_executable("conda")))


def project_name(folder: str) -> str:
    from mlflow.projects.utils import load_project

    return load_project(folder).name


def before_command_line(prepare: Callable[[], None]) -> None:
    """Call it if the `mlflow` command starts, by when MLflow is wholly imported."""
    from mlflow.utils.import_hooks import register_post_import_hook

    register_post_import_hook(lambda _: prepare(), "mlflow.cli")
