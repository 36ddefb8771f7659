"""Reach the tracking store, or say at once why not: MLflow itself retries for minutes."""

import logging
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import mlflow
import sqlalchemy
from mlflow import MlflowClient
from mlflow.exceptions import MlflowException
from sqlalchemy.exc import SQLAlchemyError

from gtsense.errors import GtsenseError
from gtsense.tracking import internals

PROBE_SECONDS = 10
DATABASES = ("sqlite", "postgresql", "mysql", "mssql")

# Standard output is for results, and MLflow's chatter would bury our notices. A user's own value wins.
os.environ.setdefault("MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT", "true")
os.environ.setdefault("MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR", "false")
if "MLFLOW_LOGGING_LEVEL" not in os.environ:
    logging.getLogger("mlflow").setLevel(logging.WARNING)


@contextmanager
def store(*, create: bool = False) -> Iterator[MlflowClient]:
    """A client of a store that answers. MLflow's faults inside the block become one message."""
    check_store(create=create)
    try:
        yield MlflowClient()
    except (MlflowException, SQLAlchemyError) as error:
        raise GtsenseError(f"Tracking store {_shown(mlflow.get_tracking_uri())}: {error}") from error


def check_store(*, create: bool = False) -> None:
    """Raise unless the store answers or, with `create`, is a file that can be made."""
    uri = mlflow.get_tracking_uri()
    try:
        _probe(uri, create)
    except (MlflowException, SQLAlchemyError, OSError, ImportError) as error:
        cause = _shown(str(error).splitlines()[0])
        raise GtsenseError(
            f"Cannot reach the tracking store {_shown(uri)}: {cause}\n"
            "Start or mend it, or set MLFLOW_TRACKING_URI to another."
        ) from error


def _shown(text: str) -> str:
    """Without the password of any URI in it."""
    return re.sub(r"//[^/\s]*@", "//", text)


def _probe(uri: str, create: bool) -> None:
    scheme = re.split("[:+]", uri)[0]
    if scheme in ("http", "https"):
        internals.ask_server(uri, "/health", PROBE_SECONDS)
    elif scheme in DATABASES:
        url = sqlalchemy.make_url(uri)
        if scheme == "sqlite" and not Path(url.database or "").exists():
            if create:
                return
            raise FileNotFoundError("the file does not exist; `gtsense train` creates it.")
        engine = sqlalchemy.create_engine(url, poolclass=sqlalchemy.NullPool)
        sqlalchemy.inspect(engine).get_table_names()
