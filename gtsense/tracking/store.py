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
    """A client of a store that answers. MLflow's faults inside the block become one message."""
    check_store(create=create)
    with one_message():
        if create and (file := sqlite.database_file(mlflow.get_tracking_uri())):
            sqlite.create(file)
        yield MlflowClient()


@contextmanager
def one_message() -> Iterator[None]:
    try:
        yield
    except STORE_FAULTS as error:
        raise GtsenseError(f"Tracking store {shown(mlflow.get_tracking_uri())}: {cause(error)}") from error


def check_store(*, create: bool = False) -> None:
    """Raise unless the store answers. With `create`, it must take writes, or be a file that can be made."""
    sqlite.follow_launcher()
    for uri in dict.fromkeys([mlflow.get_tracking_uri(), mlflow.get_registry_uri()]):
        try:
            _probe(uri, create)
        except (*STORE_FAULTS, GtsenseError, OSError, ImportError, ValueError) as error:
            raise GtsenseError(
                f"Cannot {'write to' if create else 'reach'} the tracking store {shown(uri)}: {cause(error)}\n"
                "Start or mend it, or set MLFLOW_TRACKING_URI to another."
            ) from error


def _probe(uri: str, write: bool) -> None:
    scheme = re.split("[:+]", uri)[0]
    if file := sqlite.database_file(uri):
        if write and sqlalchemy.make_url(uri).query.get("mode") == "ro":
            raise GtsenseError("its URI makes it read-only.")
        sqlite.check(file, write, uri == mlflow.get_tracking_uri())
    elif scheme in ("http", "https"):
        within(PROBE_SECONDS, lambda: internals.ask_server(uri, "/health", PROBE_SECONDS))
    elif scheme in DATABASES:
        engine = sqlalchemy.create_engine(uri, poolclass=sqlalchemy.NullPool)
        within(PROBE_SECONDS, lambda: _probe_database(engine, write))


def _probe_database(engine: sqlalchemy.Engine, write: bool) -> None:
    with engine.connect() as connection:
        if sqlalchemy.inspect(connection).has_table("experiments") and write:
            connection.exec_driver_sql("UPDATE experiments SET name = name WHERE 1 = 0")


def within(seconds: float, ask: Callable[[], Answer]) -> Answer:
    """Drivers have no common time limit, so one that hangs is left behind in its thread."""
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


def shown(text: str) -> str:
    """Without the password of any URI in it."""
    return re.sub(r"//[^/\s]*@", "//", text)


def cause(error: BaseException) -> str:
    """The first line: the rest is SQL, with its values."""
    return shown(str(error).strip().partition("\n")[0])
