"""Find, create and check a store that is a SQLite file."""

import os
import re
import shutil
import sqlite3
from contextlib import closing, suppress
from pathlib import Path

import mlflow
import psutil
import sqlalchemy
from filelock import FileLock

from gtsense.core.errors import GtsenseError, doing
from gtsense.core.storage import check_writable, whole_file
from gtsense.tracking import internals


def database_file(uri: str) -> Path | None:
    if not re.match("sqlite[:+]", uri):
        return None
    url = sqlalchemy.make_url(uri)
    name = (url.database or "").removeprefix("file:" if "uri" in url.query else "")
    return None if name in ("", ":memory:") else Path(name)


def follow_launcher() -> None:
    """Resolve a relative URI from the folder where `mlflow run` was typed, as it starts us in the project's."""
    file = database_file(mlflow.get_tracking_uri())
    if file and not file.is_absolute() and "MLFLOW_RUN_ID" in os.environ:
        with suppress(psutil.Error):
            for process in psutil.Process().parents():
                if re.search(r"mlflow(\.exe)? run ", " ".join(process.cmdline())):
                    return mlflow.set_tracking_uri(f"sqlite:///{Path(process.cwd(), file)}")


def lock(file: Path) -> FileLock:
    return FileLock(f"{file.resolve()}.lock")


def _exists(file: Path) -> bool:
    return file.exists() and file.stat().st_size > 0  # merely connecting leaves an empty file


def create(file: Path) -> None:
    """Create the store whole or not at all. MLflow takes many steps, which a kill or a second process would break."""
    if _exists(file):
        return
    with doing(f"create the store {file}"), lock(file):
        if not _exists(file):
            with whole_file(file.resolve()) as draft:
                opened = draft.with_suffix(".open")  # MLflow keeps it open, so Windows could not rename it
                try:
                    mlflow.MlflowClient(
                        f"sqlite:///{opened}", f"sqlite:///{opened}"
                    ).search_registered_models()
                except sqlalchemy.exc.OperationalError as error:
                    raise OSError(str(error.orig)) from error
                shutil.copyfile(opened, draft)


def check(file: Path, write: bool, tracking: bool) -> None:
    """Raise unless the file can be used. One that is not the `tracking` store is only a registry."""
    if write:
        check_writable(file)
    if not _exists(file):
        if write or not tracking:
            return
        raise GtsenseError("the file does not exist; `gtsense train` creates it.")
    try:
        with closing(sqlite3.connect(file, timeout=2)) as database:
            if tracking and internals.is_half_made(database):
                raise GtsenseError("its creation was cut short, and it holds no run. Delete the file.")
            database.execute("PRAGMA schema_version")
            if write:  # more than SQLite keeps in memory, so that a full disk shows
                database.executescript(
                    "PRAGMA cache_size = 1; BEGIN IMMEDIATE; CREATE TABLE trial AS SELECT zeroblob(200000); ROLLBACK"
                )
    except sqlite3.Error as error:
        if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:  # another process is at work, so the store is well
            raise GtsenseError(f"{error}.") from error
    internals.follow_folder(file)
