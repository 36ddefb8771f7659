"""RoBERTa in Keras, for fine-tuning. Its weights keep their Hugging Face names, to go back out as they came."""

from dataclasses import dataclass, replace
from typing import Any

from gtsense.model.features.transformer.roberta import WORDS, Roberta
from gtsense.model.features.transformer.weights import Config
from gtsense.training.backend import HAS_GPU, keras, tf
from gtsense.training.processor import has_bfloat16

DROPOUT = 0.1
# Training multiplies in bfloat16 where the processor has it; elsewhere that would be emulated, and slow.
_TRAINING_TYPE = "bfloat16" if has_bfloat16() and not HAS_GPU else "float32"


class RobertaLayer(keras.layers.Layer):
    """From padded subwords and each row's slot to the slot's states. The top `trained_layers` learn."""

    def __init__(self, roberta: Roberta) -> None:
        super().__init__(name="roberta")
        self.config = roberta.config
        self._frozen = max(0, roberta.depth - roberta.settings.trained_layers)
        self._seeds = keras.random.SeedGenerator()
        learning = roberta.weights_from(self._frozen + 1)
        self.named = {
            name: self.add_weight(array.shape, "zeros", name=name, trainable=name in learning)
            for name, array in roberta.weights_from(0).items()
        }
        for name, weight in self.named.items():
            weight.assign(roberta.weights[name])
        # The arrays can go now: they take as much memory again.
        self._roberta = replace(roberta, weights={name: weight.value for name, weight in self.named.items()})

    def compute_output_spec(self, *inputs: Any, **options: Any) -> keras.KerasTensor:
        states = len(self._roberta.settings.layers) + self._roberta.settings.word_head
        return keras.KerasTensor((None, states * self.config.hidden_size))

    def call(self, subwords: Any, slots: Any, training: bool = False) -> Any:
        operations = _Operations(self.config, subwords, slots, training, self._frozen, self._seeds)
        words = tf.gather(self._roberta.weights[WORDS], subwords)
        return tf.concat(self._roberta.slot_states(operations, words), 1)


@dataclass
class _Operations:
    """States have a row a subword throughout, so that every product is one large matrix product."""

    config: Config
    subwords: Any
    slots: Any
    training: bool
    frozen: int
    seeds: Any

    def place(self, words: Any, places: Any) -> Any:
        return tf.reshape(words + places[: tf.shape(words)[1]], [-1, self.config.hidden_size])

    def dense(self, states: Any, kernel: Any, bias: Any) -> Any:
        kind = _TRAINING_TYPE if self.training else "float32"
        product = tf.matmul(tf.cast(states, kind), tf.cast(kernel, kind), transpose_b=True)
        return tf.nn.bias_add(product, tf.cast(bias, kind))

    def norm(self, states: Any, gain: Any, bias: Any) -> Any:
        states = tf.cast(states, tf.float32)
        centred = states - tf.reduce_mean(states, 1, keepdims=True)
        scale = tf.math.rsqrt(
            tf.reduce_mean(tf.square(centred), 1, keepdims=True) + self.config.layer_norm_eps
        )
        return tf.nn.bias_add(centred * scale * gain, bias)

    def gelu(self, states: Any) -> Any:
        return tf.nn.gelu(states)

    def attend(self, queries: Any, keys: Any, values: Any) -> Any:
        heads, width = self.config.num_attention_heads, self.config.hidden_size
        shape = [tf.shape(self.slots)[0], -1, heads, width // heads]
        queries, keys, values = (
            tf.transpose(tf.reshape(tf.cast(states, tf.float32), shape), [0, 2, 1, 3])
            for states in (queries, keys, values)
        )
        padding = tf.where(self.subwords == self.config.pad_token_id, -1e9, 0.0)[:, None, None, :]
        attention = tf.nn.softmax(
            tf.matmul(queries, keys, transpose_b=True) * (width // heads) ** -0.5 + padding
        )
        return tf.reshape(tf.transpose(tf.matmul(attention, values), [0, 2, 1, 3]), [-1, width])

    def residual(self, states: Any, change: Any, layer: int) -> Any:
        change, learning = tf.cast(change, tf.float32), self.training and layer > self.frozen
        return states + (keras.random.dropout(change, DROPOUT, seed=self.seeds) if learning else change)

    def at_slot(self, states: Any) -> Any:
        rows, length = tf.unstack(tf.shape(self.subwords))
        return tf.gather(states, tf.range(rows) * length + self.slots)
