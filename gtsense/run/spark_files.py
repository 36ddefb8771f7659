"""Find a Spark job's input files and replace its output folder, on any file system that Hadoop knows.

PySpark has no public way to those, so this file, and no other, uses its private `_jvm` and `_jsc`.
"""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from gtsense.core.errors import GtsenseError, UsageError
from gtsense.core.outputs import Kind, check_replaceable, record_output
from gtsense.core.process_tags import has_died, this_machine, this_process
from gtsense.io.files import InputPath
from gtsense.run.job import Task

OUR_MARK = "_GTSENSE"  # an empty file in an output, which Spark's readers pass over
_WRITTEN_BY_SPARK = re.compile(
    rf"{OUR_MARK}|_SUCCESS|part-\d+(-[0-9a-f-]{{36}}-c\d+(\.\w+)?\.parquet)?|\..*\.crc"
)


def is_uri(name: str) -> bool:
    return bool(re.match(r"[A-Za-z][\w+.-]+:/", name))


def escaped(name: str) -> str:
    """A glob that matches only this name."""
    return re.sub(r"[\\*?\[\]{}]", r"\\\g<0>", name)


def _spelt(path: Any, like: str) -> str:
    return path.toString() if is_uri(like) else path.toUri().getPath()


class HadoopFiles:
    def __init__(self, context: Any) -> None:
        self._path = context._jvm.org.apache.hadoop.fs.Path
        self._settings = context._jsc.hadoopConfiguration()
        self.empty: set[str] = set()  # the URIs of the inputs that hold nothing

    def _locate(self, name: str, resolve: Callable[[str], str] = os.path.realpath) -> tuple[Any, Any]:
        # A bare path is this machine's, as in a local run, whatever the cluster's default file system.
        path = self._path(name if is_uri(name) else f"file:{resolve(name)}")
        return path.getFileSystem(self._settings), path

    def inputs(self, name: str, task: Task) -> list[InputPath]:
        """The task's files among those that a file, a folder or a glob names, in the order of their names."""
        system, path = self._locate(name, os.path.abspath)
        root = path
        while root.getParent() is not None and not system.isDirectory(root):
            root = root.getParent()
        top = _spelt(system.makeQualified(root), name).removesuffix("/")

        def paths_in(status: Any) -> Iterator[str]:
            """As `io.folders.paths_in` gives them, but whole."""
            whole = _spelt(status.getPath(), name)
            if not status.isDirectory():
                self.empty.update([whole] * (not status.getLen()))
                yield whole
            elif status.getPath().getName().startswith(".") and not status.getPath().equals(path):
                yield f"{whole}/"
            else:
                yield from (it for entry in system.listStatus(status.getPath()) for it in paths_in(entry))

        found, loose = list[InputPath](), list[str]()
        for match in [system.getFileStatus(path)] if system.exists(path) else system.globStatus(path) or []:
            whole = _spelt(match.getPath(), name)
            if not match.isDirectory():
                loose += paths_in(match)
            elif whole == top or not match.getPath().getName().startswith("."):
                prefix = "" if whole == top else f"{whole.removeprefix(f'{top}/')}/"
                chosen = task.choose_files(
                    whole, [it.removeprefix(f"{whole}/") for it in paths_in(match)], False
                )
                found += [it._replace(name=it.name and prefix + it.name) for it in chosen]
        if len(loose) == 1 and not found:
            return [InputPath(loose[0])]
        if not (found := found + task.choose_files(top, [it.removeprefix(f"{top}/") for it in loose], True)):
            raise GtsenseError(
                f"{name} names no file of {task.terms.noun}s. Check the path, and put a glob in quotes."
            )
        return sorted(found)

    def check_output(self, name: str, inputs: list[str]) -> None:
        system, path = self._locate(name)
        if not system.exists(path):
            return
        for one in inputs:
            if self._locate(one)[1].toString().startswith(f"{path.toString()}/"):
                raise UsageError(f"{name} holds the input {one}, which it would destroy. Name another OUT.")
        names = (one.getPath().getName() for one in system.listStatus(path))
        if not system.getFileStatus(path).isDirectory() or not all(map(_WRITTEN_BY_SPARK.fullmatch, names)):
            raise UsageError(
                f"With --spark, OUT is a folder, and {name} is something other than an earlier job's. "
                "Name a new folder."
            )

    def check_unedited(self, name: str, kind: Kind, force: bool) -> None:
        """Refuse to replace parts that another program wrote. On this machine's disk, edits show too."""
        system, path = self._locate(name)
        if force or not system.exists(path) or not system.listStatus(path):
            return
        is_ours, local = system.exists(self._path(path, OUR_MARK)), self._local(name)
        if local:
            check_replaceable(local, kind)
            for part in sorted(local.glob("part-*"))[: 0 if is_ours else 1]:
                check_replaceable(part, kind)
        elif not is_ours:
            raise UsageError(
                f"{name} is no {kind.name}, so it is not replaced. Name another, or give --force."
            )

    def _local(self, name: str) -> Path | None:
        uri = self._locate(name)[1].toUri()
        return Path(uri.getPath()) if uri.getScheme() == "file" else None

    @contextmanager
    def replacing(self, name: str, kind: Kind) -> Iterator[str]:
        """Yield a folder for Spark to write, which then takes the name. Left unwritten, it frees the name.

        Spark's own overwriting deletes the earlier output before the job starts.
        """
        system, path = self._locate(name)
        hidden = f"{path.getParent().toString()}/.{path.getName()}"
        for leftover in system.globStatus(self._path(f"{escaped(hidden)}.{this_machine()}-*.partial")) or []:
            if has_died(leftover.getPath().getName().split(".")[-2]):
                system.delete(leftover.getPath(), True)
        partial, old = (self._path(f"{hidden}.{this_process()}.{it}") for it in ("partial", "old"))
        try:
            yield partial.toString()
            if system.exists(partial):
                system.createNewFile(self._path(partial, OUR_MARK))
            moved = system.exists(path) and system.rename(path, old)
            if system.exists(path) or (system.exists(partial) and not system.rename(partial, path)):
                if moved:
                    system.rename(old, path)
                raise GtsenseError(
                    f"Can't replace {name}. Check its rights, and that no other job writes it."
                )
            system.delete(old, True)
            if (local := self._local(name)) and local.exists():
                record_output(local, kind)
        finally:
            system.delete(partial, True)
