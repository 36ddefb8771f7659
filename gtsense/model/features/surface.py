"""Surface features as sparse rows: hashed when extracted, then selected on train."""

from array import array
from collections.abc import Sequence
from dataclasses import dataclass
from zlib import crc32

import numpy as np

from gtsense.model.features.groups import GROUPS, extractor
from gtsense.model.features.resources import Resources
from gtsense.model.features.text import Words
from gtsense.text.language_codes import ENGLISH


@dataclass(frozen=True)
class HashedFeatures:
    """The hashes of all features, relation after relation, and how many each group gave each relation."""

    groups: Sequence[str]
    hashes: np.ndarray
    counts: np.ndarray  # relations by groups

    def relations_and_groups(self) -> tuple[np.ndarray, np.ndarray]:
        """For each hash, the index of its relation and of its group."""
        rows, groups = np.indices(self.counts.shape, dtype=np.int32).reshape(2, -1)
        return rows.repeat(self.counts.ravel()), groups.repeat(self.counts.ravel())


def hash_features(texts: Sequence[Words], groups: Sequence[str], resources: Resources) -> HashedFeatures:
    extractors = [(extractor(name), crc32(name.encode()), GROUPS[name].english) for name in groups]
    hashes, counts = array("I"), []
    for text in texts:
        for extract, seed, english in extractors:
            names = [] if english and text.language != ENGLISH else extract(text, resources)
            hashes.fromlist([crc32(name.encode(), seed) for name in names])
            counts.append(len(names))
    return HashedFeatures(
        groups, np.array(hashes, np.uint32), np.array(counts, np.int32).reshape(len(texts), len(groups))
    )


def select(
    hashed: HashedFeatures, rows: np.ndarray, groups: Sequence[str], min_count: int, most: int
) -> np.ndarray:
    """Feature selection: the sorted hashes of each group's `most` commonest features in those rows."""
    relation, group = hashed.relations_and_groups()
    eligible = np.isin(relation, rows)
    chosen = [np.zeros(1, np.uint32)]  # so that the table is never empty
    for name in groups:
        found = hashed.hashes[eligible & (group == hashed.groups.index(name))]
        hashes, counts = np.unique(found, return_counts=True)
        commonest = np.argsort(-counts, kind="stable")[:most]
        chosen.append(hashes[commonest][counts[commonest] >= min_count])
    return np.unique(np.concatenate(chosen))


def find(table: np.ndarray, hashes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each hash's place in a sorted table, and whether it is there at all."""
    places = np.minimum(np.searchsorted(table, hashes), len(table) - 1)
    return places, table[places] == hashes


class SparseRows:
    """The selected features of each relation, with their values."""

    def __init__(self, hashed: HashedFeatures, table: np.ndarray, scale: float, bag_scale: float) -> None:
        rows, groups = hashed.relations_and_groups()
        ids, known = find(table, hashed.hashes)
        rows, self._groups, self._ids = rows[known], groups[known], ids[known].astype(np.int32)
        bags = np.array([GROUPS[name].bag for name in hashed.groups], bool)
        values = np.where(bags, bag_scale / np.sqrt(np.maximum(hashed.counts, 1)), scale).astype(np.float32)
        self._values = values[rows, self._groups]
        self._lengths = np.bincount(rows, minlength=len(hashed.counts))
        self._starts = np.cumsum(self._lengths) - self._lengths

    def padded(self, rows: np.ndarray, withheld: np.ndarray | None = None) -> dict[str, np.ndarray]:
        """A network's inputs for those rows. `withheld` (rows by groups) marks features to leave out."""
        lengths = self._lengths[rows]
        present = np.arange(lengths.max(initial=1)) < lengths[:, None]
        row, column = np.nonzero(present)
        source = self._starts[rows][row] + column
        ids, values = np.zeros(present.shape, np.int32), np.zeros(present.shape, np.float32)
        ids[present], values[present] = self._ids[source], self._values[source]
        if withheld is not None:
            values[present] *= ~withheld[row, self._groups[source]]
        return {"features": ids, "values": values}
