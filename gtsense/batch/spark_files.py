"""Find a Spark job's input files and replace its output folder, on any file system that Hadoop knows."""

import os
import re
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from gtsense.errors import GtsenseError, UsageError
from gtsense.formats import FOLDER_FILES
from gtsense.formats.parses import PARSES_FILES

_SPARKS_OWN = re.compile(r"_SUCCESS|part-\d+|\..*\.crc")


def is_uri(name: str) -> bool:
    return bool(re.match(r"[A-Za-z][\w+.-]+:/", name))


def escaped(name: str) -> str:
    """A glob that matches only this name."""
    return re.sub(r"[\\*?\[\]{}]", r"\\\g<0>", name)


class Files:
    def __init__(self, context: Any) -> None:
        self._path = context._jvm.org.apache.hadoop.fs.Path
        self._settings = context._jsc.hadoopConfiguration()

    def _locate(self, name: str) -> tuple[Any, Any]:
        # A bare path is this machine's, as in a local run, whatever the cluster's default file system.
        path = self._path(name if is_uri(name) else f"file:{os.path.abspath(name)}")
        return path.getFileSystem(self._settings), path

    def inputs(self, name: str) -> list[str]:
        """The files that a file, a folder or a glob names, in the order of their names."""
        system, path = self._locate(name)
        matches = [system.getFileStatus(path)] if system.exists(path) else system.globStatus(path) or []
        found = []
        for match in matches:
            if match.isDirectory():
                files = {
                    one.getPath().getName(): one for one in system.listStatus(match.getPath()) if one.isFile()
                }
                conll = [
                    one + zipped for one in FOLDER_FILES for zipped in ("", ".gz") if one + zipped in files
                ]
                found += [files[one].getPath() for one in conll[:1] or filter(_holds_relations, files)]
            elif match.getPath().equals(path) or _holds_relations(match.getPath().getName()):
                found.append(match.getPath())
        if not found:
            raise GtsenseError(
                f"{name} names no file of relations. Check the path, and put a glob in quotes."
            )
        return sorted({one.toString() if is_uri(name) else one.toUri().getPath() for one in found})

    def check_output(self, name: str, inputs: list[str]) -> None:
        system, path = self._locate(name)
        if not system.exists(path):
            return
        inside = self._locate(name if is_uri(name) else os.path.realpath(name))[1].toString() + "/"
        for one in inputs:
            if self._locate(one if is_uri(one) else os.path.realpath(one))[1].toString().startswith(inside):
                raise UsageError(f"{name} holds the input {one}, which it would destroy. Name another OUT.")
        names = (one.getPath().getName() for one in system.listStatus(path))
        if not system.getFileStatus(path).isDirectory() or not all(map(_SPARKS_OWN.fullmatch, names)):
            raise UsageError(
                f"With --spark, OUT is a folder, and {name} is something other than an earlier job's. "
                "Name a new folder."
            )

    @contextmanager
    def replacing(self, name: str) -> Iterator[str]:
        """Yield a folder for Spark to write, which then takes the name. Left unwritten, it frees the name.

        Spark's own overwriting deletes the earlier output before the job starts.
        """
        system, path = self._locate(name if is_uri(name) else os.path.realpath(name))
        draft, old = (
            self._path(f"{path.getParent().toString()}/.{path.getName()}.{uuid.uuid4().hex[:8]}.{kind}")
            for kind in ("partial", "old")
        )
        try:
            yield draft.toString()
            moved = system.exists(path) and system.rename(path, old)
            if system.exists(path) or (system.exists(draft) and not system.rename(draft, path)):
                if moved:
                    system.rename(old, path)
                raise GtsenseError(
                    f"Can't replace {name}. Check its rights, and that no other job writes it."
                )
            system.delete(old, True)
        finally:
            system.delete(draft, True)


def _holds_relations(name: str) -> bool:
    return not name.startswith(("_", ".")) and name not in PARSES_FILES
