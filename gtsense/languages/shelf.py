"""The tables of connectives that a model has at hand."""

import shutil
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Self

from gtsense.languages.table import Table
from gtsense.layout.words import Rules
from gtsense.storage import file_digest

PACKAGED = Path(__file__).with_name("tables")


@lru_cache(maxsize=64)
def _read(path: Path, changed: int) -> Table:
    return Table.read(path)


def read_table(path: Path) -> Table:
    return _read(path.absolute(), path.stat().st_mtime_ns if path.exists() else 0)


@dataclass(frozen=True)
class Shelf:
    """Their files, by language. Each is read when it is first needed."""

    files: Mapping[str, Path] = field(default_factory=dict)
    _tables: dict[str, Table | None] = field(default_factory=dict, init=False, compare=False, repr=False)

    @classmethod
    def load(cls, folder: Path = PACKAGED) -> Self:
        return cls({path.stem: path for path in sorted(folder.glob("*.toml"))})

    def save(self, folder: Path) -> None:
        for language, path in self.files.items():
            folder.mkdir(exist_ok=True)
            shutil.copyfile(path, folder / f"{language}.toml")

    def with_table(self, path: Path | None) -> "Shelf":
        """A user's own takes the place of its language's."""
        return Shelf({**self.files, read_table(path).language: path}) if path else self

    def digests(self) -> dict[str, str]:
        return {language: file_digest(path) for language, path in self.files.items()}

    def table(self, language: str) -> Table | None:
        if language not in self._tables:
            self._tables[language] = read_table(self.files[language]) if language in self.files else None
        return self._tables[language]

    def rules(self, language: str) -> Rules:
        return table.rules if (table := self.table(language)) else Rules(language)
