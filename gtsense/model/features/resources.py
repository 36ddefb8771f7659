"""The lexical resources that feature groups use: word vectors, the General Inquirer, and connective tables."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

import msgspec

from gtsense.model.features.vocabulary import Vocabulary
from gtsense.text.connective_tables import ConnectiveTables

VOCABULARY, INQUIRER, CONNECTIVES = "vocabulary.npz", "inquirer.json", "connectives"


@dataclass(frozen=True)
class Resources:
    vocabulary: Vocabulary = field(default_factory=Vocabulary.empty)
    inquirer: dict[str, list[str]] = field(default_factory=dict)  # a word's categories
    connective_tables: ConnectiveTables = field(default_factory=ConnectiveTables)

    def save(self, folder: Path) -> None:
        if self.vocabulary.words:
            self.vocabulary.save(folder / VOCABULARY)
        if self.inquirer:
            (folder / INQUIRER).write_bytes(msgspec.json.encode(self.inquirer))
        self.connective_tables.save(folder / CONNECTIVES)

    @classmethod
    def load(cls, folder: Path) -> Self:
        vocabulary, inquirer = folder / VOCABULARY, folder / INQUIRER
        return cls(
            Vocabulary.load(vocabulary) if vocabulary.exists() else Vocabulary.empty(),
            msgspec.json.decode(inquirer.read_bytes()) if inquirer.exists() else {},
            ConnectiveTables.load(folder / CONNECTIVES),
        )
