"""One gradient step and one forward pass of the finder, each traced once for inputs of any length."""

from typing import Any

import numpy as np

from gtsense.core.settings import FinderSettings
from gtsense.model.finder.finder import EDGE, Card, Finder
from gtsense.text.connective_tables import ConnectiveTables
from gtsense.training.adam import FusedAdam
from gtsense.training.backend import tf
from gtsense.training.finder.network import Networks, chances_of
from gtsense.training.learner import MAX_GRADIENT_NORM, Triangle, cross_entropy

WORDS_A_LINK = 15  # scales the losses to about 1


class Learner:
    def __init__(
        self, networks: Networks, settings: FinderSettings, example: dict[str, np.ndarray], steps: int
    ) -> None:
        self._networks = networks
        fixed = {"features", "tags", "encoded", "marks", "allowed", "right"}  # in their last dimension
        signature = {
            name: tf.TensorSpec([None] * (it.ndim - 1) + [it.shape[-1] if name in fixed else None], it.dtype)
            for name, it in example.items()
        }
        self.losses = tf.function(self._losses, input_signature=[signature], autograph=False)
        self.losses(example)  # builds the layers
        self.weights = networks.trainable_weights
        rate = Triangle(settings.learning_rate, max(1, steps // 16), steps)
        self._optimizer = FusedAdam(rate, beta_2=0.98, weight_decay=settings.decay or None)
        self._optimizer.build(self.weights)
        self.step = tf.function(self._step, input_signature=[signature], autograph=False)
        self._tag = tf.function(networks.tag, reduce_retracing=True, autograph=False)
        self._link = tf.function(networks.link, reduce_retracing=True, autograph=False)

    def _losses(self, batch: dict[str, Any], training: bool = False) -> tuple[Any, Any]:
        """The summed cross-entropy of tags and arguments, and the chance of an edge before each word."""
        networks, tags = self._networks, batch["tags"]
        logits, states = networks.tag(batch["features"], batch["words"], batch.get("encoded"), training)
        roles = -tf.reduce_sum(
            tags[..., :EDGE] * tf.nn.log_softmax(logits[..., :EDGE])
        )  # padding has no role
        others = tf.nn.sigmoid_cross_entropy_with_logits(tags[..., EDGE:], logits[..., EDGE:])
        others = tf.reduce_sum(others * tf.cast(batch["lettered"], tf.float32)[..., None])
        scores = networks.link(tf.reshape(states, (-1, states.shape[-1])), batch, training)
        allowed, right, scores = (
            tf.reshape(it, (-1, scores.shape[-1])) for it in (batch["allowed"], batch["right"], scores)
        )
        arguments = cross_entropy(tf.where(allowed, scores, -1e9), right)
        arguments = tf.reduce_sum(tf.where(tf.reduce_any(right, 1), arguments, 0))  # some are out of reach
        return roles + others + arguments, tf.sigmoid(logits[..., EDGE])

    def _step(self, batch: dict[str, Any]) -> tuple[Any, Any]:
        with tf.GradientTape() as tape:
            total, edges = self._losses(batch, training=True)
            loss = total * WORDS_A_LINK / tf.cast(tf.reduce_sum(batch["words"]), tf.float32)
        gradients = [tf.convert_to_tensor(gradient) for gradient in tape.gradient(loss, self.weights)]
        self._optimizer.apply(tf.clip_by_global_norm(gradients, MAX_GRADIENT_NORM)[0], self.weights)
        return total, edges

    def finder(self, card: Card, connective_tables: ConnectiveTables) -> Finder:
        """One that runs the Keras networks as they now are."""

        def tag(inputs: dict[str, np.ndarray]) -> tuple[Any, Any]:
            lengths = np.array([len(inputs["features"])], np.int32)
            logits, states = self._tag(lengths=lengths, **{name: it[None] for name, it in inputs.items()})
            return chances_of(logits[0]), states[0]

        return Finder(card, tag, lambda inputs: [self._link(inputs.pop("states"), inputs)], connective_tables)
