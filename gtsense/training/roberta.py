"""RoBERTa in Keras, for fine-tuning. Its weights keep their Hugging Face names, to go back out as they came."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy._core._multiarray_umath import __cpu_features__

from gtsense.features.transformer.graph import Readout
from gtsense.features.transformer.weights import Config
from gtsense.training.backend import HAS_GPU, keras, tf

DROPOUT = 0.1
WORDS = "embeddings.word_embeddings.weight"
# Training multiplies in bfloat16 where the processor has it; elsewhere that would be emulated, and slow.
_TRAINING_TYPE = "bfloat16" if __cpu_features__.get("AVX512BF16") and not HAS_GPU else "float32"


def used_weights(
    weights: Mapping[str, np.ndarray], config: Config, readout: Readout
) -> dict[str, np.ndarray]:
    parts = ["embeddings.", *(f"encoder.layer.{layer}." for layer in range(readout.depth(config)))]
    parts += ["lm_head.dense.", "lm_head.layer_norm."] if readout.word_head else []
    return {
        name: array for name, array in weights.items() if name.startswith(tuple(parts)) and "_ids" not in name
    }


class Roberta(keras.layers.Layer):
    """From padded subwords and each row's slot to the slot's states. The top `trained` layers learn."""

    def __init__(
        self, weights: Mapping[str, np.ndarray], config: Config, readout: Readout, trained: int
    ) -> None:
        super().__init__(name="roberta")
        self.config, self.readout = config, readout
        self._depth = readout.depth(config)
        self._frozen = max(0, self._depth - trained)
        learning = ("lm_head.", *(f"encoder.layer.{layer}." for layer in range(self._frozen, self._depth)))
        self._seeds = keras.random.SeedGenerator()
        self.named = {
            name: self.add_weight(array.shape, "zeros", name=name, trainable=name.startswith(learning))
            for name, array in weights.items()
        }
        for name, array in weights.items():
            self.named[name].assign(array)

    def compute_output_spec(self, *inputs: Any, **options: Any) -> keras.KerasTensor:
        states = len(self.readout.layers) + self.readout.word_head
        return keras.KerasTensor((None, states * self.config.hidden_size))

    def call(self, subwords: Any, slots: Any, training: bool = False) -> Any:
        weights = {name: weight.value for name, weight in self.named.items()}
        config, kind = self.config, _TRAINING_TYPE if training else "float32"
        batch, length = tf.unstack(tf.shape(subwords))
        head_width = config.hidden_size // config.num_attention_heads

        def dense(states: Any, name: str) -> Any:
            kernel, bias = tf.cast(weights[f"{name}.weight"], kind), tf.cast(weights[f"{name}.bias"], kind)
            return tf.nn.bias_add(tf.matmul(tf.cast(states, kind), kernel, transpose_b=True), bias)

        def norm(states: Any, name: str) -> Any:
            centred = states - tf.reduce_mean(states, 1, keepdims=True)
            scale = tf.math.rsqrt(
                tf.reduce_mean(tf.square(centred), 1, keepdims=True) + config.layer_norm_eps
            )
            return tf.nn.bias_add(centred * scale * weights[f"{name}.weight"], weights[f"{name}.bias"])

        def heads(states: Any) -> Any:
            split = tf.reshape(
                tf.cast(states, tf.float32), [batch, -1, config.num_attention_heads, head_width]
            )
            return tf.transpose(split, [0, 2, 1, 3])

        def residual(states: Any, change: Any, name: str, learning: bool) -> Any:
            change = tf.cast(dense(change, f"{name}.dense"), tf.float32)
            change = keras.random.dropout(change, DROPOUT, seed=self._seeds) if learning else change
            return norm(states + change, f"{name}.LayerNorm")

        places = weights["embeddings.position_embeddings.weight"][config.pad_token_id + 1 :][:length]
        states = (
            tf.gather(weights[WORDS], subwords)
            + places
            + weights["embeddings.token_type_embeddings.weight"][0]
        )
        # A row a subword throughout, so that every product is one large matrix product.
        states = norm(tf.reshape(states, [-1, config.hidden_size]), "embeddings.LayerNorm")
        padding = tf.where(subwords == config.pad_token_id, -1e9, 0.0)[:, None, None, :]
        slots, read = tf.range(batch) * length + slots, {}

        for number in range(1, self._depth + 1):
            layer, learning = f"encoder.layer.{number - 1}", training and number > self._frozen
            keys, values = (
                heads(dense(states, f"{layer}.attention.self.{part}")) for part in ("key", "value")
            )
            if number == self._depth:
                states = tf.gather(states, slots)
            queries = heads(dense(states, f"{layer}.attention.self.query"))
            attention = tf.nn.softmax(tf.matmul(queries, keys, transpose_b=True) * head_width**-0.5 + padding)
            mixed = tf.reshape(
                tf.transpose(tf.matmul(attention, values), [0, 2, 1, 3]), [-1, config.hidden_size]
            )
            states = residual(states, mixed, f"{layer}.attention.output", learning)
            inner = tf.nn.gelu(dense(states, f"{layer}.intermediate.dense"))
            states = residual(states, inner, f"{layer}.output", learning)
            if number in self.readout.layers:
                read[number] = states if number == self._depth else tf.gather(states, slots)

        outputs = [read[number] for number in self.readout.layers]
        if self.readout.word_head:
            transformed = tf.nn.gelu(tf.cast(dense(states, "lm_head.dense"), tf.float32))
            outputs.append(norm(transformed, "lm_head.layer_norm"))
        return tf.concat(outputs, 1)
