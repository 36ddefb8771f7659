"""A transformer's upper layers in Keras, with low-rank adapters. Only the adapters learn."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from gtsense.core.settings import NetworkSettings
from gtsense.model.features.transformer.roberta import Roberta
from gtsense.model.features.transformer.weights import DOWN, UP, Config
from gtsense.training.backend import HAS_GPU, keras, tf
from gtsense.training.processor import has_bfloat16

# Products are in bfloat16 where the processor has it; elsewhere that would be emulated, and slow.
_PRODUCT_TYPE = "bfloat16" if has_bfloat16() and not HAS_GPU else "float32"


class _Kernel(NamedTuple):
    """Inputs by outputs."""

    frozen: Any
    adapter: tuple[keras.Variable, keras.Variable] | None


class AdaptedLayers(keras.layers.Layer):
    """The layers above the first `frozen`. Every matrix but the keys' has an adapter of that rank."""

    def __init__(self, roberta: Roberta, frozen: int, rank: int) -> None:
        super().__init__()
        self._frozen, self._adapters = frozen, {}
        weights: dict[str, Any] = {}
        for name, array in roberta.weights_from(frozen + 1).items():
            if array.ndim == 1:
                weights[name] = tf.constant(array)
                continue
            outputs, inputs = array.shape
            if not name.endswith(".key.weight"):
                down = self.add_weight((inputs, rank), keras.initializers.RandomNormal(0, inputs**-0.5))
                self._adapters[name] = down, self.add_weight((rank, outputs), "zeros")
            weights[name] = _Kernel(tf.cast(array.T, _PRODUCT_TYPE), self._adapters.get(name))
        self._roberta, self.built = replace(roberta, weights=weights), True

    def read(self, settings: NetworkSettings, states: Any, lengths: Any, places: Any) -> Any:
        """From the frozen layers' states (rows, subwords, width) to those that `settings` read at `places`."""
        roberta, width = replace(self._roberta, settings=settings), states.shape[-1]
        present = tf.sequence_mask(lengths, tf.shape(states)[1])
        operations = _Operations(roberta.config, present, places)
        read = tf.concat(roberta.states_above(operations, tf.reshape(states, (-1, width)), self._frozen), 1)
        return tf.reshape(read, (tf.shape(places)[0], -1, read.shape[-1]))

    def adapters(self) -> dict[str, np.ndarray]:
        """As `weights.with_adapters` reads them."""
        return {
            f"{name}.{part}": weight.numpy().astype(np.float16)
            for name, adapter in self._adapters.items()
            for part, weight in zip((DOWN, UP), adapter, strict=True)
        }


@dataclass
class _Operations:
    """States have a row a subword throughout, so that every product is one large matrix product."""

    config: Config
    present: Any  # rows by subwords: false for padding
    places: Any

    def dense(self, states: Any, kernel: _Kernel, bias: Any) -> Any:
        states = tf.cast(states, _PRODUCT_TYPE)
        product = tf.nn.bias_add(states @ kernel.frozen, tf.cast(bias, _PRODUCT_TYPE))
        if not kernel.adapter:
            return product
        down, up = (tf.cast(weight, _PRODUCT_TYPE) for weight in kernel.adapter)
        return product + (states @ down) @ up

    def norm(self, states: Any, gain: Any, bias: Any) -> Any:
        centred = states - tf.reduce_mean(states, 1, keepdims=True)
        variance = tf.reduce_mean(tf.square(centred), 1, keepdims=True)
        return tf.nn.bias_add(centred * tf.math.rsqrt(variance + self.config.layer_norm_eps) * gain, bias)

    def gelu(self, states: Any) -> Any:
        return tf.nn.gelu(tf.cast(states, tf.float32))

    def attend(self, queries: Any, keys: Any, values: Any) -> Any:
        heads, width = self.config.num_attention_heads, self.config.hidden_size
        shape = [tf.shape(self.places)[0], -1, heads, width // heads]
        queries, keys, values = (
            tf.transpose(tf.reshape(states, shape), [0, 2, 1, 3])
            for states in (queries * (width // heads) ** -0.5, keys, values)
        )
        padding = tf.cast(tf.where(self.present, 0.0, -1e9), _PRODUCT_TYPE)[:, None, None, :]
        attention = tf.nn.softmax(tf.matmul(queries, keys, transpose_b=True) + padding)
        return tf.reshape(tf.transpose(attention @ values, [0, 2, 1, 3]), [-1, width])

    def residual(self, states: Any, change: Any) -> Any:
        return states + tf.cast(change, tf.float32)

    def at_slot(self, states: Any) -> Any:
        rows, length = tf.unstack(tf.shape(self.present))
        return tf.gather(states, tf.reshape(tf.range(rows)[:, None] * length + self.places, [-1]))
