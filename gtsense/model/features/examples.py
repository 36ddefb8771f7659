"""The paper's surface features (2.2) as network inputs: extracted without labels, then selected on train."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from gtsense.core.settings import NetworkSettings
from gtsense.model.features.groups import groups_on
from gtsense.model.features.prior import Prior, hash_connectives
from gtsense.model.features.resources import Resources
from gtsense.model.features.surface import HashedFeatures, SparseRows, hash_features, select
from gtsense.model.features.text import Words
from gtsense.model.features.usual_senses import usual_senses

UNUSUAL = 0.2  # smooths the usual senses' shares, so that a sense outside the table can still win


def _save(path: Path, **arrays: Any) -> None:
    np.savez(path, **{name: array for name, array in arrays.items() if array is not None})


@dataclass(frozen=True)
class SurfaceFeatures:
    """The hashed features and connectives of some relations. They need no labels, so `featurize` caches them."""

    hashed: HashedFeatures
    connectives: np.ndarray
    usual: np.ndarray | None = None  # from the tables of other languages than English

    @classmethod
    def extract(cls, texts: Sequence[Words], settings: NetworkSettings, resources: Resources) -> Self:
        unlisted = (0.0,) * max((len(text.usual) for text in texts), default=0)
        usual = np.array([text.usual or unlisted for text in texts], np.float32) if unlisted else None
        return cls(hash_features(texts, groups_on(settings), resources), hash_connectives(texts), usual)

    def save(self, path: Path) -> None:
        _save(path, **vars(self.hashed), connectives=self.connectives, usual=self.usual)

    @classmethod
    def load(cls, path: Path) -> Self:
        with np.load(path) as stored:
            hashed = HashedFeatures(stored["groups"].tolist(), stored["hashes"], stored["counts"])
            return cls(hashed, stored["connectives"], stored.get("usual"))


@dataclass(frozen=True)
class FeatureTables:
    """What a network keeps of train: the features that have weights, and each connective's sense counts."""

    features: np.ndarray
    prior: Prior
    offsets: np.ndarray | None = None  # to each sense's logit, outside training

    @classmethod
    def fit(
        cls,
        examples: SurfaceFeatures,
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
        prior = {"connectives": self.prior.keys, "counts": self.prior.counts, "usual": self.prior.usual}
        _save(path, features=self.features, **prior, offsets=self.offsets)

    @classmethod
    def load(cls, path: Path) -> Self:
        with np.load(path) as stored:
            prior = Prior(stored["connectives"], stored["counts"], stored.get("usual"))
            return cls(stored["features"], prior, stored.get("offsets"))


class SurfaceInputs:
    """Builds the `features`, `values` and `prior` inputs of a network, for any batch of relations."""

    def __init__(
        self,
        examples: SurfaceFeatures,
        tables: FeatureTables,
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
        """Inputs for prediction. The prior has a bonus for the connective's commonest and usual senses."""
        return {**self._sparse.padded(rows), "prior": self._prior[rows] + self._margin[rows]}

    def training_batch(self, rows: np.ndarray, withheld: np.ndarray) -> dict[str, np.ndarray]:
        """Inputs for training, without that bonus, which the network would only learn to undo."""
        return {**self._sparse.padded(rows, withheld), "prior": self._prior[rows]}
