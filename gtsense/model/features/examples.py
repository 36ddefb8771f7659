"""From relations to a network's inputs, in two steps: what needs no labels, then what was fitted on train."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from gtsense.core.settings import NetworkSettings
from gtsense.model.features.groups import groups_on
from gtsense.model.features.prior import Prior, hash_connectives
from gtsense.model.features.resources import Resources
from gtsense.model.features.surface import Hashed, SparseRows, hash_features, select
from gtsense.model.features.text import Words
from gtsense.model.features.usual_senses import usual_senses

UNUSUAL = 0.2  # is added to each share in a table, so that a sense which the table lacks stays within reach


@dataclass(frozen=True)
class Examples:
    """The label-free surface of some relations, which `featurize` caches."""

    hashed: Hashed
    connectives: np.ndarray
    usual: np.ndarray | None = None  # from the tables of other languages than English

    @classmethod
    def extract(cls, texts: Sequence[Words], settings: NetworkSettings, resources: Resources) -> Self:
        unlisted = (0.0,) * max((len(text.usual) for text in texts), default=0)
        usual = np.array([text.usual or unlisted for text in texts], np.float32) if unlisted else None
        return cls(hash_features(texts, groups_on(settings), resources), hash_connectives(texts), usual)

    def save(self, path: Path) -> None:
        hashed, groups = self.hashed, np.array(self.hashed.groups, str)
        usual = {} if self.usual is None else {"usual": self.usual}
        np.savez(
            path,
            groups=groups,
            hashes=hashed.hashes,
            counts=hashed.counts,
            connectives=self.connectives,
            **usual,  # type: ignore[arg-type]
        )

    @classmethod
    def load(cls, path: Path) -> Self:
        with np.load(path) as stored:
            return cls(
                Hashed(stored["groups"].tolist(), stored["hashes"], stored["counts"]),
                stored["connectives"],
                stored.get("usual"),
            )


@dataclass(frozen=True)
class Tables:
    """The features that a network has weights for, and its connectives' senses."""

    features: np.ndarray
    prior: Prior
    offsets: np.ndarray | None = None  # to each sense's logit, outside training

    @classmethod
    def fit(
        cls,
        examples: Examples,
        rows: np.ndarray,
        gold: np.ndarray,
        settings: NetworkSettings,
        count_usual: bool = True,
    ) -> Self:
        """Select features and count senses in those rows. `count_usual` adds the usual senses to the counts."""
        features = select(
            examples.hashed, rows, groups_on(settings), settings.min_count, settings.max_features
        )
        connectives = examples.connectives[rows]
        if not settings.features.get("connective"):
            connectives = connectives[:, :1]  # only the senses' overall frequencies
        prior = Prior.fit(connectives, gold[rows])
        if settings.features.get("connective") and (
            settings.usual_count or settings.usual_margin or settings.usual_weight
        ):
            prior = prior.with_table(usual_senses(), settings.usual_count * count_usual)
        return cls(features, prior)

    def save(self, path: Path) -> None:
        arrays = {"features": self.features, "connectives": self.prior.keys, "counts": self.prior.counts}
        optional = {"usual": self.prior.usual, "offsets": self.offsets}
        arrays |= {name: array for name, array in optional.items() if array is not None}
        np.savez(path, **arrays)  # type: ignore[arg-type]

    @classmethod
    def load(cls, path: Path) -> Self:
        with np.load(path) as stored:
            prior = Prior(stored["connectives"], stored["counts"], stored.get("usual"))
            return cls(stored["features"], prior, stored.get("offsets"))


class Surface:
    """The surface inputs of a network, for any batch of these examples."""

    def __init__(
        self,
        examples: Examples,
        tables: Tables,
        settings: NetworkSettings,
        left_out: np.ndarray | None = None,
    ) -> None:
        self._sparse = SparseRows(
            examples.hashed, tables.features, settings.feature_scale, settings.bag_scale
        )
        usual = None if tables.prior.usual is None else examples.usual
        listed = None if usual is None else settings.usual_count * usual
        self._prior = settings.prior * tables.prior.log_probabilities(examples.connectives, left_out, listed)
        senses = np.eye(self._prior.shape[1], dtype=np.float32)
        self._margin = settings.prior_margin * senses[self._prior.argmax(axis=1)]
        self.usual_bonus = np.zeros_like(self._margin)
        if (settings.usual_margin or settings.usual_weight) and tables.prior.usual is not None:
            shares = tables.prior.usual_shares(examples.connectives)
            shares = shares if usual is None else np.where(usual.any(axis=1, keepdims=True), usual, shares)
            self.usual_bonus[shares == 1] = settings.usual_margin
            self.usual_bonus += settings.usual_weight * np.log1p(shares / np.float32(UNUSUAL))
        self._margin += self.usual_bonus if tables.offsets is None else self.usual_bonus + tables.offsets

    def batch(self, rows: np.ndarray) -> dict[str, np.ndarray]:
        """To label. A lead wins the close calls for the connective's commonest sense, and its usual ones."""
        return {**self._sparse.padded(rows), "prior": self._prior[rows] + self._margin[rows]}

    def training_batch(self, rows: np.ndarray, withheld: np.ndarray) -> dict[str, np.ndarray]:
        """Without that lead, which the network would only learn to undo."""
        return {**self._sparse.padded(rows, withheld), "prior": self._prior[rows]}
