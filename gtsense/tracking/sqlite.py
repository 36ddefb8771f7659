"""A store in a SQLite file: it appears whole or not at all, and moves with its folder."""

import json
import logging
import os
import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import mlflow
import psutil
import sqlalchemy
from filelock import FileLock

from gtsense.core.errors import GtsenseError, doing
from gtsense.core.storage import check_writable, whole_file
from gtsense.tracking import DEFAULT_STORE

log = logging.getLogger(__name__)

_PATHS = (  # where MLflow keeps absolute ones
    ("experiments", "artifact_location"),
    ("runs", "artifact_uri"),
    ("logged_models", "artifact_location"),
    ("model_versions", "storage_location"),
    ("model_versions", "source"),
)
# A run has a folder only once it has logged a file, which one that has never finished may not have.
_FOLDERS = (
    "SELECT run_uuid, status = 'FINISHED' FROM runs WHERE experiment_id = :experiment "
    "UNION SELECT 'models/' || model_id, 1 FROM logged_models WHERE experiment_id = :experiment"
)


def database_file(uri: str) -> Path | None:
    if not re.match("sqlite[:+]", uri):
        return None
    url = sqlalchemy.make_url(uri)
    name = (url.database or "").removeprefix("file:" if "uri" in url.query else "")
    return None if name in ("", ":memory:") else Path(name)


def follow_launcher() -> None:
    """`mlflow run` starts us in the project's folder, but a relative URI names a file in its own."""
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
    """MLflow makes a store in many steps, which neither a second process nor a kill may come between."""
    if _exists(file):
        return
    with doing(f"create the store {file}"), lock(file):
        if not _exists(file):
            with whole_file(file.resolve()) as draft:
                try:
                    mlflow.MlflowClient(f"sqlite:///{draft}", f"sqlite:///{draft}").search_registered_models()
                except sqlalchemy.exc.OperationalError as error:
                    raise OSError(str(error.orig)) from error


@contextmanager
def _connected(file: Path) -> Iterator[sqlite3.Connection]:
    try:
        with closing(sqlite3.connect(file, timeout=2)) as database:
            yield database
    except sqlite3.Error as error:
        if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:  # another process is at work, so the store is well
            raise GtsenseError(f"{error}.") from error


def check(file: Path, write: bool, tracking: bool) -> None:
    """A file that is not the `tracking` store is a registry alone, and so has no experiment."""
    if write:
        check_writable(file)
    if not _exists(file):
        if write or not tracking:
            return
        raise GtsenseError("the file does not exist; `gtsense train` creates it.")
    with _connected(file) as database:
        tables = {name for (name,) in database.execute("SELECT name FROM sqlite_master")}
        used = (
            database.execute(f"SELECT 1 FROM {name}").fetchone()
            for name in tables & {"experiments", "registered_models"}
        )
        if tracking and "experiments" in tables and not any(used):
            raise GtsenseError("its creation was cut short, and it holds no run. Delete the file.")
        if write:  # more than SQLite keeps in memory, so that a full disk shows
            database.executescript(
                "PRAGMA cache_size = 1; BEGIN IMMEDIATE; CREATE TABLE trial AS SELECT zeroblob(200000); ROLLBACK"
            )
    follow_folder(file)


def follow_folder(file: Path) -> None:
    """Point a store that was moved or copied at the `mlruns` that came with it."""
    file = file.resolve()
    with suppress(GtsenseError), _connected(file) as database:  # one that can't be changed may still be read
        places = database.execute("SELECT experiment_id, artifact_location FROM experiments").fetchall()
        for number, place in places:
            old, new = Path((place or "").removeprefix("file://")), file.with_name("mlruns") / str(number)
            if not old.is_absolute() or old.parts[-2:] != new.parts[-2:] or old.resolve() == new.resolve():
                continue
            # A store may well keep its files elsewhere, so they must be seen here, or be none at all.
            folders = database.execute(_FOLDERS, {"experiment": number}).fetchall()
            unused = (
                file == Path(DEFAULT_STORE).resolve()
                and not old.exists()
                and not any(done for _, done in folders)
            )
            if unused or any((new / name).is_dir() for name, _ in folders):
                _move_sweeps(old, new)
                _move_paths(database, place, str(new))
                log.info("The store was in %s, and now uses the files beside it.", old.parent.parent)


def _move_paths(database: sqlite3.Connection, old: str, new: str) -> None:
    with database:
        for table, column in _PATHS:
            database.execute(
                f"UPDATE {table} SET {column} = :new || substr({column}, length(:old) + 1) "
                f"WHERE instr({column} || '/', :old || '/') = 1",
                {"old": old, "new": new},
            )


def _move_sweeps(old: Path, new: Path) -> None:
    """A sweep remembers its corpus, its other files and its output. Those in the folder came along."""
    for record in new.glob("*/artifacts/sweep.json"):
        with suppress(OSError, ValueError, KeyError), whole_file(record) as draft:
            start = json.loads(record.read_bytes())
            for options in (start["options"], start["options"].get("set", {})):
                for key, value in options.items():
                    if isinstance(value, str) and Path(value).is_relative_to(old.parent.parent):
                        moved = new.parent.parent / Path(value).relative_to(old.parent.parent)
                        options[key] = str(moved) if moved.exists() or key == "output" else value
            draft.write_text(json.dumps(start, indent=2))
