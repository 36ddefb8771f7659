"""Calibrate the cascade as a whole."""

from pathlib import Path

import numpy as np

from gtsense.core.settings import GATE, QUICK, Settings
from gtsense.model.features.encoders.base import Encoder
from gtsense.model.networks import Cascade, Network
from gtsense.training.calibration import allowed_senses, calibrate
from gtsense.training.dataset import Dataset


def cascade_temperature(dataset: Dataset, settings: Settings, bundle: Path) -> float:
    """Each network is calibrated over all of dev, but answers only for a part of it."""
    name, scheme = QUICK[GATE], dataset.corpus.scheme
    if name not in dataset.states:  # its encoder is trained, so dev's states are not at hand
        return 1.0
    split, resources = dataset.splits[name], dataset.resources()
    dev = split.relations[split.train_size :]
    texts, states = dataset.words(dev), np.load(dataset.states[name])[split.train_size :]
    gate, full = (
        Network(bundle / it, settings.network(it), Encoder(settings.network(it), resources))
        for it in (GATE, name)
    )
    probabilities = gate(texts)
    rows = Cascade(gate, full, settings.shortcuts.settled, 1.0).doubtful(probabilities)
    probabilities[rows] = full.given(texts, states)[rows]
    return round(calibrate(np.log(probabilities + 1e-30), allowed_senses(dev, scheme))[0], 3)
