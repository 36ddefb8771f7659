"""Keras's bidirectional LSTM on TensorFlow's fused kernel."""

from typing import Any

from gtsense.training.backend import keras, tf


@keras.saving.register_keras_serializable("gtsense")
class FusedBidirectional(keras.layers.Bidirectional):
    """The same weights and results as its parent, for sequences padded at the end.

    The parent's loops take ten times as long to trace, which a search would pay in every trial. Lengths
    stand in for a mask, which Keras has been known to drop between stacked layers.
    """

    def compute_output_spec(self, sequences: Any, lengths: Any) -> keras.KerasTensor:
        steps = sequences.shape[:2] if self.return_sequences else sequences.shape[:1]
        return keras.KerasTensor((*steps, 2 * self.forward_layer.units))

    def build(self, sequences_shape: Any, lengths_shape: Any = None) -> None:
        super().build(sequences_shape)

    def call(self, sequences: Any, lengths: Any) -> Any:
        def reverse(states: Any) -> Any:
            return tf.reverse_sequence(states, lengths, seq_axis=1)

        forward = _run(self.forward_layer.cell, sequences)
        backward = _run(self.backward_layer.cell, reverse(sequences))
        if self.return_sequences:
            return tf.concat([forward, reverse(backward)], 2)
        last = tf.one_hot(lengths - 1, tf.shape(sequences)[1])
        return tf.reduce_sum(tf.concat([forward, backward], 2) * last[:, :, None], 1)


def _run(cell: keras.layers.LSTMCell, sequences: Any) -> Any:
    steps = tf.transpose(sequences, [1, 0, 2])
    start, no_peephole = tf.zeros((tf.shape(steps)[1], cell.units)), tf.zeros(cell.units)
    # Not BlockLSTMV2, which has Keras's order of gates: TensorFlow gives it the gradient of this one.
    states = tf.raw_ops.BlockLSTM(
        seq_len_max=tf.shape(steps, tf.int64)[0],
        x=steps,
        cs_prev=start,
        h_prev=start,
        w=_reordered(tf.concat([cell.kernel, cell.recurrent_kernel], 0)),
        wci=no_peephole,
        wcf=no_peephole,
        wco=no_peephole,
        b=_reordered(cell.bias),
        forget_bias=0.0,
        cell_clip=-1.0,
    )
    return tf.transpose(states.h, [1, 0, 2])


def _reordered(weights: Any) -> Any:
    enter, forget, cell, leave = tf.split(weights, 4, axis=-1)
    return tf.concat([enter, cell, forget, leave], -1)
