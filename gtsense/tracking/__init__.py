"""Runs, the registry and the pyfunc model. This file imports no MLflow, so asking it is cheap."""

import os
from pathlib import Path

DEFAULT_STORE = "mlflow.db"
DEFAULT_NAME = "gtsense"
BUNDLE_IN_MODEL = "data/bundle"


def store_exists() -> bool:
    """Whether a tracking store is configured, or lies in the working folder."""
    return bool(os.environ.get("MLFLOW_TRACKING_URI")) or Path(DEFAULT_STORE).is_file()
