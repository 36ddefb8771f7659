"""The fitting loop, with a kind of component that supplies only a trainer."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from gtsense.core.settings import Settings
from gtsense.model.components import KINDS, SENSES
from gtsense.training.backend import keras, tf
from gtsense.training.fitting import fit_component
from gtsense.training.learner import Learner
from gtsense.training.network import SparseDense
from gtsense.training.trainer import Trainer


class Line(Trainer):
    """One weight that rises by 1 an epoch. Dev is best where it equals the `dataset`."""

    checkpoint = Path("line.npz")

    def __init__(self, dataset, name, settings, fold):
        self.name, self.seed, self.settings, self.target = name, settings.seed, settings.explicit, dataset
        layer = keras.layers.Layer()
        self.weight = weight = layer.add_weight((), "zeros")
        optimizers = [(keras.optimizers.SGD(1.0), [weight])]
        self.learner = Learner(layer, optimizers)
        self._step = self.learner.stepper(lambda x: (-x * weight, x), [tf.TensorSpec(())])

    def batches(self, epoch, random):
        return [1.0]

    def step(self, batch, random):
        return float(self._step(batch)), 1

    def validate(self):
        return {"dev_loss": abs(float(self.weight.numpy()) - self.target), "dev_f1": 0.0}, 1.0

    def export(self, folder, temperature):
        np.save(folder / "weight.npy", self.weight.numpy())


@pytest.fixture
def fit(monkeypatch):
    monkeypatch.setitem(KINDS, "line", replace(SENSES, trainer=f"{__name__}:Line"))

    def run(target, kill_at=None):
        seen, settings = [], Settings().changed({"epochs": 9, "patience": 2})

        def on_epoch(epoch):
            seen.append(epoch.number)
            if epoch.number == kill_at:
                raise KeyboardInterrupt

        result = fit_component(target, "line", settings, Path("line"), on_epoch)
        return seen, result.best_epoch, float(np.load("line/weight.npy"))

    return run


def test_it_stops_early_and_exports_the_best_epoch(fit):
    assert fit(3) == ([1, 2, 3, 4, 5], 3, 3.0)
    assert not Line.checkpoint.exists()


def test_initial_weights_stay_if_no_epoch_does_better(fit, monkeypatch):
    assert fit(0) == ([1, 2, 3], 1, 1.0)
    monkeypatch.setattr(Line, "may_stay_unchanged", True)
    assert fit(0) == ([1, 2], 0, 0.0)


def test_it_resumes_from_a_checkpoint(fit, monkeypatch):
    with pytest.raises(KeyboardInterrupt):
        fit(3, kill_at=2)
    trained = []
    monkeypatch.setattr(Line, "batches", lambda self, epoch, random: trained.append(epoch) or [1.0])
    assert fit(3) == ([1, 2, 3, 4, 5], 3, 3.0) and trained == [3, 4, 5]


def test_a_stored_layer_with_the_key_spread_loads():
    config = SparseDense(5, 2).get_config() | {"spread": 0.05}
    assert SparseDense.from_config(config).kernel.shape == (5, 2)
