"""Every use of MLflow's private modules and tables, each for something that no public call does.

The plugin loads this file while MLflow starts, so MLflow is imported late.
"""

import json
import logging
import sqlite3
from collections.abc import Callable
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from typing import Any
from urllib.request import url2pathname

from gtsense.core.storage import whole_file
from gtsense.tracking import DEFAULT_STORE

log = logging.getLogger(__name__)

_PATH_COLUMNS = (  # where MLflow keeps absolute paths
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


def delete_artifacts(uri: str, path: str) -> None:
    from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository

    get_artifact_repository(uri).delete_artifacts(path)


def patch_command_line(run_project: Callable[..., Any]) -> None:
    """If the `mlflow` command starts, wrap its `run` in `run_project`, and repair the paths of a moved store."""
    from mlflow.utils.import_hooks import register_post_import_hook

    def patch(_: object) -> None:
        from mlflow import projects

        projects.run = partial(run_project, projects.run)
        has_our_runs = any(Path("mlruns").glob("*/*/artifacts/data.txt"))
        if has_our_runs and Path(DEFAULT_STORE).is_file():
            follow_folder(Path(DEFAULT_STORE))

    register_post_import_hook(patch, "mlflow.cli")


def try_database(engine: Any, write: bool) -> None:
    """Connect to a database server and, with `write`, try a change that touches no row."""
    import sqlalchemy

    with engine.connect() as connection:
        if sqlalchemy.inspect(connection).has_table("experiments") and write:
            connection.exec_driver_sql("UPDATE experiments SET name = name WHERE 1 = 0")


def is_half_made(database: sqlite3.Connection) -> bool:
    """Whether MLflow was killed while it created the store: the tables exist, without the default experiment."""
    tables = {name for (name,) in database.execute("SELECT name FROM sqlite_master")}
    rows = (
        database.execute(f"SELECT 1 FROM {it}").fetchone()
        for it in tables & {"experiments", "registered_models"}
    )
    return "experiments" in tables and not any(rows)


def follow_folder(file: Path) -> None:
    """Point a store that was moved or copied at the `mlruns` that came with it."""
    file = file.resolve()
    # A store that can't be changed may still be read.
    with suppress(sqlite3.Error), closing(sqlite3.connect(file, timeout=2)) as database:
        places = database.execute("SELECT experiment_id, artifact_location FROM experiments").fetchall()
        for number, place in places:
            old = Path(url2pathname(place[7:]) if (place or "").startswith("file://") else place or "")
            new = file.with_name("mlruns") / str(number)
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
        for table, column in _PATH_COLUMNS:
            database.execute(
                f"UPDATE {table} SET {column} = :new || substr({column}, length(:old) + 1) "
                f"WHERE instr({column} || '/', :old || '/') = 1",
                {"old": old, "new": new},
            )


def _move_sweeps(old: Path, new: Path) -> None:
    """Update the paths in each sweep's options that lay in the moved folder."""
    for record in new.glob("*/artifacts/sweep.json"):
        with suppress(OSError, ValueError, KeyError), whole_file(record) as draft:
            start = json.loads(record.read_bytes())
            for options in (start["options"], start["options"].get("set", {})):
                for key, value in options.items():
                    if isinstance(value, str) and Path(value).is_relative_to(old.parent.parent):
                        moved = new.parent.parent / Path(value).relative_to(old.parent.parent)
                        options[key] = str(moved) if moved.exists() or key == "output" else value
            draft.write_bytes(json.dumps(start, indent=2).encode())
