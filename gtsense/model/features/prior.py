"""The prior over senses given the connective, whose log is added to a network's logits."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self
from zlib import crc32

import numpy as np

from gtsense.model.features.surface import find
from gtsense.model.features.text import Words

FLOOR = 1e-3  # added to each probability, so that no sense is ruled out
_HEAD, _WHOLE = 1, 2


def hash_connectives(texts: Sequence[Words]) -> np.ndarray:
    """A row for each relation: a key that all share, its connective's head, and the whole connective."""
    keys = [(0, crc32(text.head.encode(), _HEAD), crc32(text.connective.encode(), _WHOLE)) for text in texts]
    return np.array(keys, np.uint32).reshape(-1, 3)


@dataclass(frozen=True)
class Prior:
    keys: np.ndarray
    counts: np.ndarray  # keys by senses
    usual: np.ndarray | None = None  # the same shape: shares in ordinary English, or zeros

    @classmethod
    def fit(cls, connectives: np.ndarray, gold: np.ndarray) -> Self:
        keys, places = np.unique(connectives, return_inverse=True)
        counts = np.zeros((len(keys), gold.shape[1]), np.float32)
        np.add.at(counts, places.reshape(connectives.shape), gold[:, None])
        return cls(keys, counts)

    def with_table(self, table: Mapping[str, np.ndarray], count: float) -> "Prior":
        """Add `count` pseudo-observations of each connective in the table, both as a whole and as a head."""
        shares = {
            crc32(phrase.encode(), level): row for phrase, row in table.items() for level in (_HEAD, _WHOLE)
        }
        listed = np.array([*shares], np.uint32)
        keys = np.union1d(self.keys, listed)
        counts, usual = np.zeros((2, len(keys), self.counts.shape[1]), np.float32)
        counts[find(keys, self.keys)[0]] = self.counts
        usual[find(keys, listed)[0]] = [*shares.values()]
        return Prior(keys, counts + np.float32(count) * usual, usual)

    def usual_shares(self, connectives: np.ndarray) -> np.ndarray:
        """The table's row for the whole connective, or else for its head, or else zeros."""
        assert self.usual is not None
        places, known = find(self.keys, connectives)
        head, whole = (self.usual[places[:, level]] * known[:, level, None] for level in (_HEAD, _WHOLE))
        return np.where(whole.any(axis=1, keepdims=True), whole, head)

    def log_probabilities(
        self, connectives: np.ndarray, left_out: np.ndarray | None = None, listed: np.ndarray | None = None
    ) -> np.ndarray:
        """The log prior of each relation, backing off from the whole connective to its head, and then to all.

        In training, a relation's own senses are `left_out`, so that rare connectives look as uncertain as they will
        on new text. `listed` holds extra counts for each whole connective.
        """
        places, known = find(self.keys, connectives)
        senses = self.counts.shape[1]
        estimate = np.full((len(connectives), senses), 1 / senses, np.float32)
        for level in range(connectives.shape[1]):
            counts = self.counts[places[:, level]] * known[:, level, None]
            counts = counts if left_out is None else np.maximum(counts - left_out, 0)
            counts = counts + listed if listed is not None and level == _WHOLE else counts
            estimate = (counts + estimate) / (counts.sum(axis=1, keepdims=True) + 1)
        return np.log(estimate + np.float32(FLOOR))
