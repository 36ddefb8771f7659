"""Reach the tracking store, or say at once why not: MLflow itself retries for minutes."""

import logging
import os
import re
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from threading import Thread
from typing import TypeVar

import mlflow
import sqlalchemy
from mlflow import MlflowClient
from mlflow.exceptions import MlflowException
from sqlalchemy.exc import SQLAlchemyError

from gtsense.core.errors import GtsenseError
from gtsense.tracking import internals, sqlite

PROBE_SECONDS = 5
DATABASES = ("postgresql", "mysql", "mssql")
STORE_FAULTS = (MlflowException, SQLAlchemyError)

# Standard output is for results, and MLflow's chatter would bury our notices. A user's own value wins.
os.environ.setdefault("MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT", "true")
os.environ.setdefault("MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR", "false")
os.environ.setdefault("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "2")
os.environ.setdefault("MLFLOW_HTTP_REQUEST_BACKOFF_FACTOR", "1")
if "MLFLOW_LOGGING_LEVEL" not in os.environ:
    logging.getLogger("mlflow").setLevel(logging.WARNING)

Answer = TypeVar("Answer")


@contextmanager
def store(*, create: bool = False) -> Iterator[MlflowClient]:
    """A client of a store that answers. With `create`, it must take writes, and a missing file is made."""
    check_store(create=create)
    with store_errors():
        if create and (file := sqlite.database_file(mlflow.get_tracking_uri())):
            sqlite.create(file)
        yield MlflowClient()


@contextmanager
def store_errors() -> Iterator[None]:
    """Turn MLflow's and the database's exceptions into a message that names the store."""
    try:
        yield
    except STORE_FAULTS as error:
        raise GtsenseError(
            f"Tracking store {without_password(mlflow.get_tracking_uri())}: {cause(error)}"
        ) from error


def check_store(*, create: bool = False) -> None:
    """Raise unless the store answers. With `create`, it must take writes, or be a file that can be made."""
    sqlite.follow_launcher()
    for uri in dict.fromkeys([mlflow.get_tracking_uri(), mlflow.get_registry_uri()]):
        try:
            _probe(uri, create)
        except (*STORE_FAULTS, GtsenseError, OSError, ImportError, ValueError) as error:
            raise GtsenseError(
                f"Cannot {'write to' if create else 'reach'} the tracking store {without_password(uri)}: "
                f"{cause(error)}\nStart or mend it, or set MLFLOW_TRACKING_URI to another."
            ) from error


def _probe(uri: str, write: bool) -> None:
    scheme = re.split("[:+]", uri)[0]
    if file := sqlite.database_file(uri):
        if write and sqlalchemy.make_url(uri).query.get("mode") == "ro":
            raise GtsenseError("its URI makes it read-only.")
        sqlite.check(file, write, uri == mlflow.get_tracking_uri())
    elif scheme in ("http", "https"):
        within(PROBE_SECONDS, lambda: MlflowClient(uri, uri).search_experiments(max_results=1))
    elif scheme in DATABASES:
        engine = sqlalchemy.create_engine(uri, poolclass=sqlalchemy.NullPool)
        within(PROBE_SECONDS, lambda: internals.try_database(engine, write))


def within(seconds: float, ask: Callable[[], Answer]) -> Answer:
    """Call `ask` with a time limit. Drivers have no common one, so a call that hangs is left in its thread."""
    answer: Future[Answer] = Future()

    def run() -> None:
        try:
            answer.set_result(ask())
        except Exception as error:
            answer.set_exception(error)

    Thread(target=run, daemon=True).start()
    try:
        return answer.result(seconds)
    except TimeoutError:
        raise GtsenseError(f"The store gave no answer in {seconds} seconds.") from None


def without_password(text: str) -> str:
    return re.sub(r"//[^/\s]*@", "//", text)


def cause(error: BaseException) -> str:
    """An error's first line. The rest would be SQL, with its values."""
    return without_password(str(error).strip().partition("\n")[0])
