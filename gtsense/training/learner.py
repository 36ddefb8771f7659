"""One gradient step and one forward pass of a network, each traced once for inputs of any length."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from gtsense.core.settings import NetworkSettings
from gtsense.training.adam import FusedAdam
from gtsense.training.backend import keras, tf

MAX_GRADIENT_NORM = 5.0


def _optimizer(settings: NetworkSettings, rate: float, steps: int) -> keras.Optimizer:
    schedule = Triangle(rate, max(1, steps // 16), steps) if settings.schedule == "linear" else rate
    return keras.optimizers.SGD(schedule) if settings.optimizer == "sgd" else FusedAdam(schedule)


class Triangle(keras.optimizers.schedules.LearningRateSchedule):
    def __init__(self, peak: float, warm_up: int, steps: int) -> None:
        self.peak, self.warm_up, self.steps = peak, warm_up, steps

    def __call__(self, step: Any) -> Any:
        step = tf.cast(step, tf.float32)
        return self.peak * tf.minimum((step + 1) / self.warm_up, 1 - step / self.steps)


def cross_entropy(logits: Any, allowed: Any) -> Any:
    """Minus the log probability of the allowed labels together, which serves partial and double senses too.

    A row that allows every label costs nothing.
    """
    return tf.reduce_logsumexp(logits, 1) - tf.reduce_logsumexp(tf.where(allowed, logits, -1e9), 1)


class Learner:
    def __init__(
        self,
        model: keras.Model,
        pretrained: Sequence[keras.Variable],
        settings: NetworkSettings,
        examples: int,
        anchored: bool = False,
    ) -> None:
        """If it is `anchored`, penalties pull the weights back to where they now are, and not to zero."""
        self._model, self._settings, self._examples = model, settings, examples
        self._steps_an_epoch = -(-examples // settings.batch_size)
        steps = self._steps_an_epoch * settings.epochs
        penalties = {"surface": settings.feature_penalty, "encoded": settings.encoder_penalty}
        self._penalised = [
            (penalty, layer.kernel, tf.constant(layer.kernel.numpy()) if anchored else None)
            for layer in model.layers
            if (penalty := penalties.get(layer.name))
        ]
        paths = {weight.path for weight in pretrained}
        fresh = [weight for weight in model.trainable_weights if weight.path not in paths]
        self.weights = [*fresh, *pretrained]
        self._optimizers = [(_optimizer(settings, settings.learning_rate, steps), fresh)]
        if pretrained:
            self._optimizers.append((_optimizer(settings, settings.encoder_rate, steps), list(pretrained)))
        for optimizer, weights in self._optimizers:
            optimizer.build(weights)
        self._averages = [tf.Variable(weight.value) for weight in self.weights] if settings.averaging else []

        inputs = {name: tf.TensorSpec(tensor.shape, tensor.dtype) for name, tensor in model.input.items()}
        targets = {name: tf.TensorSpec(tensor.shape, tf.bool) for name, tensor in model.output.items()}
        self.step = tf.function(self._step, input_signature=[inputs, targets], autograph=False)
        self.logits = tf.function(
            lambda batch: model(batch)["senses"], input_signature=[inputs], autograph=False
        )

    def _step(self, inputs: Mapping[str, Any], targets: Mapping[str, Any]) -> Any:
        """Learn from a batch, and return its summed cross-entropy."""
        settings = self._settings
        with tf.GradientTape() as tape:
            outputs = self._model(inputs, training=True)
            losses = {name: tf.reduce_sum(cross_entropy(outputs[name], targets[name])) for name in targets}
            loss = (
                losses["senses"] + settings.connective_loss * losses.get("inserted", 0)
            ) / settings.batch_size
            # Penalties are per corpus, not per relation, so a larger corpus is regularised less.
            for penalty, kernel, anchor in self._penalised:
                change = kernel.value if anchor is None else kernel.value - anchor
                loss += penalty / self._examples * tf.nn.l2_loss(change)
        gradients = [tf.convert_to_tensor(gradient) for gradient in tape.gradient(loss, self.weights)]
        gradients = iter(tf.clip_by_global_norm(gradients, MAX_GRADIENT_NORM)[0])
        for optimizer, weights in self._optimizers:
            optimizer.apply([next(gradients) for _ in weights], weights)
        if self._averages:
            taken = tf.cast(self._optimizers[0][0].iterations, tf.float32)
            rate = 1 / tf.maximum(1.0, tf.minimum(taken / 4, settings.averaging * self._steps_an_epoch))
            for average, weight in zip(self._averages, self.weights, strict=True):
                average.assign_add(rate * (weight.value - average))
        return losses["senses"]

    @contextmanager
    def averaged(self) -> Iterator[None]:
        """Within the block, the network has the running averages of its weights."""
        current = values_of(self.weights) if self._averages else []
        if current:
            assign(self.weights, values_of(self._averages))
        yield
        if current:
            assign(self.weights, current)

    @property
    def state(self) -> list[Any]:
        """All that changes in training, dropout's random state included."""
        moments = [variable for optimizer, _ in self._optimizers for variable in optimizer.variables]
        seeds = [variable for variable in self._model.variables if "seed_generator" in variable.path]
        return [*self.weights, *seeds, *moments, *self._averages]


def values_of(variables: Sequence[Any]) -> list[np.ndarray]:
    return [variable.numpy() for variable in variables]


def assign(variables: Sequence[Any], values: Sequence[np.ndarray]) -> None:
    for variable, value in zip(variables, values, strict=True):
        variable.assign(value)
