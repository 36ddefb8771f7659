"""What a kind of component gives to the fitting loop: its batches, its loss, its dev scores and its export."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from gtsense.core.settings import QUICK, AdapterSettings, FinderSettings, NetworkSettings
from gtsense.training.learner import Learner
from gtsense.training.progress import Diverged, Epoch


class Trainer(ABC):
    """A subclass is built from `(dataset, component, settings, fold)`, and named in `model/components.py`."""

    name: str
    seed: int
    settings: NetworkSettings | FinderSettings | AdapterSettings
    learner: Learner
    checkpoint: Path | None = None  # where a long fit saves its state after each epoch
    may_stay_unchanged = False  # whether the initial weights compete for best, as epoch 0

    @abstractmethod
    def batches(self, epoch: int, random: np.random.Generator) -> Sequence[Any]:
        """The training examples of an epoch, in batches."""

    @abstractmethod
    def step(self, batch: Any, random: np.random.Generator) -> tuple[float, int]:
        """Take a gradient step. Return its summed loss, and its number of relations or words."""

    @abstractmethod
    def validate(self) -> tuple[dict[str, float], float]:
        """The dev metrics, with `dev_loss` and `dev_f1`, and the softmax temperature that fits dev best."""

    @abstractmethod
    def export(self, folder: Path, temperature: float) -> None:
        """Write the files that prediction loads."""

    def rank(self, epoch: Epoch) -> Any:
        """A sort key that puts the best epoch first."""
        return epoch.metrics["dev_loss"]

    def train_epoch(self, epoch: int) -> float:
        """Make one pass over train, and return the mean loss."""
        random, total, count = np.random.default_rng([self.seed, epoch]), 0.0, 0
        label = f"{self.name} epoch {epoch}"
        for batch in tqdm(
            self.batches(epoch, random), label, unit="batch", leave=False, delay=1, disable=None
        ):
            loss, size = self.step(batch, random)
            total, count = total + loss, count + size
            self.check_finite(total)
        return total / count

    def check_finite(self, numbers: float | np.ndarray) -> None:
        if not np.isfinite(numbers).all():
            raise Diverged(
                f"The {self.name} network diverged at learning rate {self.settings.learning_rate:g}. "
                f"Lower it with --set {QUICK.get(self.name, self.name)}.learning_rate=…"
            )
