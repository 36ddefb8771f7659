"""Adam on TensorFlow's fused kernel. This is the only file that uses private parts of Keras."""

from typing import Any

from gtsense.training.backend import keras, tf


class FusedAdam(keras.optimizers.Adam):
    """Adam with one fused operation for each weight, where Keras's own makes ten passes over it."""

    def update_step(self, gradient: Any, variable: Any, learning_rate: Any) -> None:
        index, step = self._get_variable_index(variable), tf.cast(self.iterations + 1, tf.float32)
        tf.raw_ops.ResourceApplyAdam(
            var=variable.handle,
            m=self._momentums[index].handle,
            v=self._velocities[index].handle,
            beta1_power=self.beta_1**step,
            beta2_power=self.beta_2**step,
            lr=learning_rate,
            beta1=self.beta_1,
            beta2=self.beta_2,
            epsilon=self.epsilon,
            grad=gradient,
        )
