"""The paper's network (Figure 1): argument encodings and surface features, dense layers, and a softmax over senses."""

from typing import Any, Self

import numpy as np

from gtsense.core.settings import NetworkSettings
from gtsense.training.backend import keras

BY_CORPUS = "_by_corpus"  # ends the name of a layer that reads marks


@keras.saving.register_keras_serializable("gtsense")
class SparseDense(keras.layers.Layer):
    """A dense layer over a sparse vector, which is given as feature indices and their values."""

    def __init__(self, features: int, units: int, stddev: float = 0.0, **options: Any) -> None:
        super().__init__(**options)
        self.features, self.units = features, units
        start = keras.initializers.RandomNormal(stddev=stddev)
        self.kernel = self.add_weight((features, units), start, name="kernel")
        self.bias = self.add_weight((units,), "zeros", name="bias")

    def call(self, features: Any, values: Any) -> Any:
        rows = keras.ops.take(self.kernel, features, axis=0)
        return keras.ops.matmul(values[:, None, :], rows)[:, 0] + self.bias

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "features": self.features, "units": self.units}

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        """Stored files may have `spread`, the deviation of the initial weights, which loading replaces."""
        return cls(**{key: value for key, value in config.items() if key != "spread"})


def hidden_layers(settings: NetworkSettings) -> list[tuple[int, float]]:
    """The size and dropout of each dense layer. A size of 0 leaves the layer out."""
    layers = ((settings.dense1, settings.dropout1), (settings.dense2, settings.dropout2))
    return [(size, dropout) for size, dropout in layers if size]


def build_network(
    settings: NetworkSettings, features: int, senses: int, inputs: dict[str, Any], encoded: Any | None
) -> keras.Model:
    """A model from the encoder's `inputs` and the surface inputs to logits."""
    inputs = inputs | {
        "features": keras.Input((None,), dtype="int32", name="features"),
        "values": keras.Input((None,), name="values"),
        "prior": keras.Input((senses,), name="prior"),
    }
    hidden = hidden_layers(settings)
    sizes = [*(size for size, _ in hidden), senses]

    # The first layer reads the encoder's output and the features joined; adding two products does the same.
    surface = SparseDense(features, sizes[0], stddev=0.05 if hidden else 0.0, name="surface")
    states = surface(inputs["features"], inputs["values"])
    if encoded is not None:
        start = "glorot_uniform" if hidden else "zeros"
        encoded = keras.layers.Dropout(settings.encoder_dropout)(encoded)
        states += keras.layers.Dense(sizes[0], use_bias=False, kernel_initializer=start, name="encoded")(
            encoded
        )
    for number, (_, dropout) in enumerate(hidden, start=1):
        states = keras.layers.Dropout(dropout)(keras.layers.ReLU()(states))
        states = keras.layers.Dense(sizes[number], name=f"dense{number}")(states)
    return keras.Model(inputs, states + inputs["prior"])


def with_marks(network: keras.Model, corpora: int) -> keras.Model:
    """The network as it learns from several corpora: each one's mark adds a linear model of its own."""
    inputs, senses = (
        network.input | {"corpora": keras.Input((corpora,), name="corpora")},
        network.output.shape[1],
    )
    surface = SparseDense(network.get_layer("surface").features, corpora * senses, name=f"surface{BY_CORPUS}")
    logits = surface(inputs["features"], inputs["values"])
    for layer in (it for it in network.layers if it.name == "encoded"):
        own = keras.layers.Dense(
            corpora * senses, use_bias=False, kernel_initializer="zeros", name=f"encoded{BY_CORPUS}"
        )
        logits += own(layer.input)
    by_corpus = keras.ops.reshape(logits, (-1, corpora, senses)) * inputs["corpora"][:, :, None]
    return keras.Model(inputs, network.output + keras.ops.sum(by_corpus, axis=1))


def add_mark(model: keras.Model, mark: np.ndarray) -> None:
    """Move what that mark adds in `with_marks` into the shared weights, which then give it without a mark."""
    for layer in (it for it in model.layers if it.name.endswith(BY_CORPUS)):
        shared = model.get_layer(layer.name.removesuffix(BY_CORPUS))
        for weight, own in zip(shared.weights, layer.get_weights(), strict=True):
            weight.assign_add(mark @ own.reshape(*own.shape[:-1], len(mark), -1))


def with_softmax(network: keras.Model, temperature: float) -> keras.Model:
    """The network as it is shipped: calibrated probabilities in place of logits."""
    return keras.Model(network.input, keras.ops.softmax(network.output / np.float32(temperature).item()))
