"""The argument encoders as Keras layers. Each class in `model/features/encoders/` names its own in `trains_as`."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from gtsense.model.features.encoders import base
from gtsense.model.features.encoders.lstm import ARGUMENTS
from gtsense.model.features.graphs import pad
from gtsense.model.features.text import Words
from gtsense.training.backend import keras
from gtsense.training.export import export_lstms, restore_bidirectional, stored_weights
from gtsense.training.lstm import FusedBidirectional


class TrainingData(NamedTuple):
    encoder: base.Encoder
    texts: Callable[[], Sequence[Words]]  # tokenises them, which not every encoder needs
    train: np.ndarray  # the rows to learn from
    states: Path | None


class KerasEncoder:
    """The base class, which as it stands is no encoder: the network then has surface features only."""

    lengths: Sequence[np.ndarray] = ()  # of each sequence input, for batching like with like

    def __init__(self, data: TrainingData | None = None) -> None:
        pass

    def build(self) -> tuple[dict[str, Any], Any | None]:
        """Return the encoder's Keras inputs, and its output tensor."""
        return {}, None

    def batch(self, rows: np.ndarray) -> dict[str, np.ndarray]:
        return {}

    def export(self, folder: Path) -> None:
        """Write what prediction needs of the encoder."""

    def restore(self, folder: Path) -> None:
        """Load the weights that `export` wrote to the folder."""


class LstmEncoder(KerasEncoder):
    """The paper's distributed representations (2.1): three stacked bidirectional LSTMs for each argument."""

    def __init__(self, data: TrainingData) -> None:
        settings, self._vectors = data.encoder.settings, data.encoder.resources.vocabulary.vectors
        self._words = dict(zip(ARGUMENTS, zip(*data.encoder.read(data.texts()), strict=True), strict=True))
        self._sizes = {
            "arg1": (settings.lstm1, settings.lstm2, settings.lstm3),
            "arg2": (settings.lstm4, settings.lstm5, settings.lstm6),
        }
        self._stacks: dict[str, list[keras.layers.Bidirectional]] = {}
        self.lengths = [np.array([*map(len, sequences)]) for sequences in self._words.values()]

    def build(self) -> tuple[dict[str, Any], Any]:
        inputs, encodings = {}, []
        for argument, sizes in self._sizes.items():
            states = inputs[argument] = keras.Input((None, self._vectors.shape[1]), name=argument)
            lengths = inputs[f"{argument}_lengths"] = keras.Input(
                (), dtype="int32", name=f"{argument}_lengths"
            )
            self._stacks[argument] = [
                FusedBidirectional(keras.layers.LSTM(size, return_sequences=depth < len(sizes)))
                for depth, size in enumerate(sizes, start=1)
            ]
            for layer in self._stacks[argument]:
                states = layer(states, lengths)
            encodings.append(states)
        return inputs, keras.layers.Concatenate()(encodings)

    def batch(self, rows: np.ndarray) -> dict[str, np.ndarray]:
        inputs = {}
        for argument, sequences in self._words.items():
            words, lengths = pad([sequences[row] for row in rows])
            inputs[argument] = self._vectors[words].astype(np.float32)
            inputs[f"{argument}_lengths"] = lengths
        return inputs

    def export(self, folder: Path) -> None:
        for argument, stack in self._stacks.items():
            export_lstms(stack, folder / f"{argument}.onnx")

    def restore(self, folder: Path) -> None:
        for argument, stack in self._stacks.items():
            stored = stored_weights(folder / f"{argument}.onnx")
            for layer in stack:
                restore_bidirectional(layer, stored)


class FrozenEncoder(KerasEncoder):
    """Feeds the network the encoder states that `featurize` has cached."""

    def __init__(self, data: TrainingData) -> None:
        assert data.states
        self._states = np.load(data.states)
        self._standardise = standardiser(self._states[data.train])

    def build(self) -> tuple[dict[str, Any], Any]:
        states = keras.Input(self._states.shape[1:], name="states")
        return {"states": states}, self._standardise(states)

    def batch(self, rows: np.ndarray) -> dict[str, np.ndarray]:
        return {"states": self._states[rows]}


def standardiser(states: np.ndarray) -> keras.layers.Normalization:
    """Centres states and gives them about unit length, so that one learning rate suits them and the features."""
    variance = (states.var(axis=0) + 1e-4) * states.shape[1]
    return keras.layers.Normalization(
        mean=states.mean(axis=0).tolist(), variance=variance.tolist(), name="standard"
    )
