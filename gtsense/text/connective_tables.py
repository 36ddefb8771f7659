"""The tables of connectives that a model has at hand."""

import shutil
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from os import PathLike
from pathlib import Path
from typing import Self

from gtsense.core.errors import UsageError
from gtsense.core.storage import file_digest
from gtsense.text.connective_table import ConnectiveTable
from gtsense.text.language_codes import code_of
from gtsense.text.words import Rules

PACKAGED = Path(__file__).with_name("tables")
NO_ENGLISH_TABLE = "--connective-table: in English, only a multilingual model reads a table. Leave it out."


@lru_cache(maxsize=64)
def _read(path: Path, changed: int) -> ConnectiveTable:
    return ConnectiveTable.read(path)


def read_table(path: Path) -> ConnectiveTable:
    return _read(path.absolute(), path.stat().st_mtime_ns if path.exists() else 0)


def language_for(language: str | None, table: str | PathLike[str] | None) -> str | None:
    """The code of the language that was named, or else of the user's table, which would otherwise lie unused."""
    code = None if language is None else code_of(language)
    if table is None:
        return code
    own = read_table(Path(table).expanduser()).language
    if code not in (None, own):
        raise UsageError(
            f"{table} is a table for the language {own}, but --language is {code}. Name the same one."
        )
    return own


@dataclass(frozen=True)
class ConnectiveTables:
    """Their files, by language. Each is read when it is first needed."""

    files: Mapping[str, Path] = field(default_factory=dict)
    _tables: dict[str, ConnectiveTable | None] = field(
        default_factory=dict, init=False, compare=False, repr=False
    )

    @classmethod
    def load(cls, folder: Path = PACKAGED) -> Self:
        return cls({path.stem: path for path in sorted(folder.glob("*.toml"))})

    def save(self, folder: Path) -> None:
        for language, path in self.files.items():
            folder.mkdir(exist_ok=True)
            shutil.copyfile(path, folder / f"{language}.toml")

    def with_table(self, path: Path | None) -> "ConnectiveTables":
        """A user's own takes the place of its language's."""
        return ConnectiveTables({**self.files, read_table(path).language: path}) if path else self

    def digests(self) -> dict[str, str]:
        return {language: file_digest(path) for language, path in self.files.items()}

    def table(self, language: str) -> ConnectiveTable | None:
        if language not in self._tables:
            self._tables[language] = read_table(self.files[language]) if language in self.files else None
        return self._tables[language]

    def rules(self, language: str) -> Rules:
        return table.rules if (table := self.table(language)) else Rules(language)
