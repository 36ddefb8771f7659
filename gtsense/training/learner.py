"""Gradient descent on a component's loss: clipping, optimizers, and a running average of the weights."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np

from gtsense.training.backend import keras, tf

MAX_GRADIENT_NORM = 5.0
SECOND_SENSE = 0.35  # its share of the loss, where a relation has two


class WarmUpAndDecay(keras.optimizers.schedules.LearningRateSchedule):
    """A learning rate that rises linearly for a sixteenth of the steps, and then falls linearly to 0."""

    def __init__(self, peak: float, steps: int) -> None:
        self.peak, self.warm_up, self.steps = peak, max(1, steps // 16), steps

    def __call__(self, step: Any) -> Any:
        step = tf.cast(step, tf.float32)
        return self.peak * tf.minimum((step + 1) / self.warm_up, 1 - step / self.steps)


def cross_entropy(logits: Any, allowed: Any) -> Any:
    """Minus the log probability of the allowed labels together, which serves partial and double senses too.

    A row that allows every label costs nothing.
    """
    return tf.reduce_logsumexp(logits, 1) - tf.reduce_logsumexp(tf.where(allowed, logits, -1e9), 1)


def sense_loss(logits: Any, targets: Any) -> Any:
    """`targets` is relations by their first and last sense by the labels that it allows."""
    first, second = (cross_entropy(logits, targets[:, rank]) for rank in (0, 1))
    return (1 - SECOND_SENSE) * first + SECOND_SENSE * second


def signature_of(batch: Mapping[str, np.ndarray]) -> dict[str, Any]:
    """For tracing a function once, on batches of any size. A last dimension is fixed, unless it counts words."""
    return {
        name: tf.TensorSpec(
            [None] * (it.ndim - 1) + [None if it.ndim == 1 or name == "places" else it.shape[-1]], it.dtype
        )
        for name, it in batch.items()
    }


class Learner:
    """Each optimizer comes with the weights that it updates. The running average spans `averaged_steps`, if any."""

    def __init__(
        self,
        model: keras.layers.Layer,
        optimizers: Sequence[tuple[keras.Optimizer, list[keras.Variable]]],
        averaged_steps: float = 0,
    ) -> None:
        self._model, self._optimizers, self._averaged_steps = model, optimizers, averaged_steps
        self.weights = [weight for _, weights in optimizers for weight in weights]
        for optimizer, weights in optimizers:
            optimizer.build(weights)
        self._averages = [tf.Variable(weight.value) for weight in self.weights] if averaged_steps else []

    def stepper(self, loss: Callable[..., tuple[Any, Any]], signature: Sequence[Any]) -> Callable[..., Any]:
        """One gradient step on a batch. `loss` returns the value to minimise, and the result of the step."""
        return tf.function(partial(self._step, loss), input_signature=signature, autograph=False)

    def _step(self, loss: Callable[..., tuple[Any, Any]], *batch: Any) -> Any:
        with tf.GradientTape() as tape:
            value, result = loss(*batch)
        dense = [it if it is None else tf.convert_to_tensor(it) for it in tape.gradient(value, self.weights)]
        gradients = iter(tf.clip_by_global_norm(dense, MAX_GRADIENT_NORM)[0])
        for optimizer, weights in self._optimizers:  # a weight that this loss doesn't reach has no gradient
            optimizer.apply_gradients(
                [(it, weight) for weight in weights if (it := next(gradients)) is not None]
            )
        if self._averages:
            taken = tf.cast(self._optimizers[0][0].iterations, tf.float32)
            rate = 1 / tf.maximum(1.0, tf.minimum(taken / 4, self._averaged_steps))
            for average, weight in zip(self._averages, self.weights, strict=True):
                average.assign_add(rate * (weight.value - average))
        return result

    @contextmanager
    def averaged(self) -> Iterator[None]:
        """Swap the running averages in for the weights while the block runs."""
        current = values_of(self.weights) if self._averages else []
        if current:
            assign(self.weights, values_of(self._averages))
        yield
        if current:
            assign(self.weights, current)

    @property
    def state(self) -> list[Any]:
        """The variables that a checkpoint saves, in its order: all that training changes."""
        moments = [variable for optimizer, _ in self._optimizers for variable in optimizer.variables]
        seeds = [variable for variable in self._model.variables if "seed_generator" in variable.path]
        return [*self.weights, *seeds, *moments, *self._averages]


def values_of(variables: Sequence[Any]) -> list[np.ndarray]:
    return [variable.numpy() for variable in variables]


def assign(variables: Sequence[Any], values: Sequence[np.ndarray]) -> None:
    for variable, value in zip(variables, values, strict=True):
        variable.assign(value)
