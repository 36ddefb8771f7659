"""Runs, the registry and the pyfunc model. This file imports no MLflow, so asking it is cheap."""

import os
from pathlib import Path

DEFAULT_STORE = "mlflow.db"
DEFAULT_NAME = "gtsense"

# Standard output is for results, and MLflow's chatter would bury our notices. A user's own value wins.
os.environ.setdefault("MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT", "true")
os.environ.setdefault("MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR", "false")
os.environ.setdefault("MLFLOW_LOGGING_LEVEL", "WARNING")


def store_exists() -> bool:
    """Whether a tracking store is configured, or lies in the working folder."""
    return bool(os.environ.get("MLFLOW_TRACKING_URI")) or Path(DEFAULT_STORE).is_file()
