"""Words with their vectors and clusters."""

from collections.abc import Sequence
from pathlib import Path
from typing import Self

import numpy as np

UNKNOWN = 0


class Vocabulary:
    """Row 0 of the vectors and clusters stands for every unknown word."""

    def __init__(self, words: Sequence[str], vectors: np.ndarray, clusters: np.ndarray) -> None:
        self.words, self.vectors, self.clusters = words, vectors, clusters
        self._rows = {word: row for row, word in enumerate(words, start=1)}

    @classmethod
    def empty(cls) -> Self:
        return cls([], np.zeros((1, 0), np.float16), np.zeros(1, np.int32))

    def rows(self, words: Sequence[str]) -> list[int]:
        find = self._rows.get
        return [find(word) or find(word.lower(), UNKNOWN) for word in words]

    def save(self, path: Path) -> None:
        words = np.frombuffer("\n".join(self.words).encode(), np.uint8)
        np.savez(path, words=words, vectors=self.vectors, clusters=self.clusters)

    @classmethod
    def load(cls, path: Path) -> Self:
        with np.load(path) as stored:
            return cls(stored["words"].tobytes().decode().split("\n"), stored["vectors"], stored["clusters"])
