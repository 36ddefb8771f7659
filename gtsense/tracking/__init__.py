"""Runs, the registry and the pyfunc model. This file imports no MLflow, so asking it is cheap."""

import os
from importlib.util import find_spec
from pathlib import Path

DEFAULT_STORE = "mlflow.db"
DEFAULT_NAME = "gtsense"
BUNDLE_IN_MODEL = "data/bundle"
RECORD_FORMAT = 2  # of a sweep's records


def store_named() -> bool:
    """Whether a tracking store is configured, or lies in the working folder."""
    return bool(os.environ.get("MLFLOW_TRACKING_URI")) or Path(DEFAULT_STORE).is_file()


def store_exists() -> bool:
    """Whether there is a store to use. The light install has no MLflow, and so none."""
    return store_named() and find_spec("mlflow") is not None
