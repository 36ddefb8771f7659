"""The finder's tagger and linker as Keras layers, and their export to ONNX."""

from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from gtsense.core.settings import FinderSettings
from gtsense.model.features.graphs import Graph
from gtsense.model.finder.arguments import SCORES, run_matrix
from gtsense.model.finder.finder import EDGE, IMPLICIT, LINKER, ROLES, TAGGER
from gtsense.model.finder.units import MARKS, REACH
from gtsense.training.backend import keras, tf
from gtsense.training.export import bidirectional, restore_bidirectional, stored_weights
from gtsense.training.learner import cross_entropy
from gtsense.training.lstm import FusedBidirectional

PLACES = ("firsts", "lasts", "anchors")  # the words whose states make up a unit


DILATIONS = (1, 2, 4, 8)
EPSILON = 1e-3
UNMARKED = 0.25  # the share of passages that go without the mark of their corpus


class ConvolutionBlock(keras.layers.Layer):
    """A dilated convolution over three words. On a CPU it trains several times as fast as an LSTM, and does as well."""

    def __init__(self, width: int, dilation: int) -> None:
        super().__init__()
        self.norm = keras.layers.LayerNormalization(epsilon=EPSILON)
        self.dense, self.dilation = keras.layers.Dense(width, "relu"), dilation

    def call(self, states: Any, present: Any) -> Any:
        states, step = self.norm(states) * present, self.dilation
        padded = tf.pad(states, ((0, 0), (step, step), (0, 0)))
        before, after = (tf.slice(padded, (0, start, 0), tf.shape(states)) for start in (0, 2 * step))
        return self.dense(tf.concat([before, states, after], 2))

    def export(self, graph: Graph, states: str) -> str:
        states, step = _norm(graph, self.norm, states), self.dilation
        padded = graph.op("Pad", states, [step, 0, step, 0])
        before = graph.op("Slice", padded, [0], [-2 * step])
        after = graph.op("Slice", padded, [2 * step], [2**62])
        return graph.op("Relu", _dense(graph, self.dense, graph.op("Concat", before, states, after, axis=1)))


class FinderNetworks(keras.layers.Layer):
    """The tagger and the linker. `mean` and `scale` standardise the encoder's states, if there are any.

    `mixed` is the mark that it follows outside training, where it learns from several corpora.
    """

    def __init__(
        self,
        settings: FinderSettings,
        features: int,
        mean: np.ndarray | None,
        scale: np.ndarray | None,
        mixed: Sequence[float] = (),
    ) -> None:
        super().__init__()
        layers, self._mean, self._scale = keras.layers, mean, scale
        self._mixed, corpora = np.array([mixed], np.float32), len(mixed)
        small = keras.initializers.RandomNormal(0, 0.1)
        self.embedding = layers.Embedding(features, settings.embedding, small)
        self.widening = layers.Dense(settings.width)
        self.projection = None if mean is None else layers.Dense(settings.width, use_bias=False)
        self.blocks = [
            ConvolutionBlock(settings.width, DILATIONS[depth % len(DILATIONS)])
            for depth in range(settings.depth)
        ]
        self.norm = layers.LayerNormalization(epsilon=EPSILON)
        self.means = layers.Dense(settings.argument_lstm, use_bias=False)
        self.tags = layers.Dense(IMPLICIT + 1)
        self.places = [layers.Dense(settings.argument_lstm, use_bias=False) for _ in PLACES]
        self.marks = layers.Embedding(
            sum(MARKS), settings.argument_lstm, keras.initializers.RandomNormal(0, 0.2)
        )
        self.units = FusedBidirectional(layers.LSTM(settings.argument_lstm, return_sequences=True))
        self.scores = layers.Dense(2 * SCORES)
        self.dropout = layers.Dropout(settings.dropout)
        self.light_dropout = layers.Dropout(settings.dropout / 2)
        self.encoder_dropout = layers.Dropout(settings.encoder_dropout, noise_shape=(None, 1, None))
        self.corpora = self.add_weight((corpora, settings.width), small) if corpora else None
        self.mark_dropout = layers.Dropout(UNMARKED, noise_shape=(None, 1)) if corpora else None
        self.built = True

    def tag(
        self, features: Any, lengths: Any, encoded: Any = None, corpora: Any = None, training: bool = False
    ) -> tuple[Any, Any]:
        """Each word's logits and state, for a batch of passages."""
        states = self.widening(
            self.dropout(tf.reduce_sum(self.embedding(features), axis=2), training=training)
        )
        if self.projection:
            encoded = (tf.cast(encoded, tf.float32) - self._mean) * self._scale
            states += self.projection(self.encoder_dropout(encoded, training=training))
        if self.mark_dropout:
            corpora = tf.constant(self._mixed) if corpora is None else corpora
            kept = tf.sign(self.mark_dropout(tf.ones_like(corpora), training=training))
            states += (corpora * kept @ self.corpora)[:, None]
        present = tf.sequence_mask(lengths, tf.shape(features)[1], tf.float32)[..., None]
        for block in self.blocks:
            states += self.dropout(block(states, present), training=training)
        states = self.norm(states)
        states = self.light_dropout(states, training=training)
        return self.tags(states), states

    def link(self, states: Any, around: dict[str, Any], training: bool = False) -> Any:
        """Score each run of units as each anchor's Arg1 and Arg2, from the flattened word states."""
        units = tf.reduce_sum(self.marks(around["marks"]), axis=2)
        for name, layer in zip(PLACES, self.places, strict=True):
            units += tf.gather(layer(states), around[name])
        sums = tf.cumsum(tf.pad(self.means(states), ((1, 0), (0, 0))))
        firsts, ends = around["firsts"], around["lasts"] + 1
        counts = tf.cast(ends - firsts, tf.float32)[..., None]
        units += (tf.gather(sums, ends) - tf.gather(sums, firsts)) / counts
        units = self.units(self.light_dropout(tf.tanh(units), training=training), around["lengths"])
        scores = tf.reshape(self.scores(self.light_dropout(units, training=training)), (-1, REACH, 2, SCORES))
        return tf.reshape(tf.transpose(scores, (0, 2, 1, 3)), (-1, 2, REACH * SCORES)) @ run_matrix()

    def cross_entropy(self, batch: dict[str, Any], training: bool = False) -> tuple[Any, Any]:
        """The summed cross-entropy of tags and arguments, and the probability of an edge before each word."""
        tags = batch["tags"]  # all 0 for padding, and where the role is unknown
        logits, states = self.tag(
            batch["features"], batch["words"], batch.get("encoded"), batch["corpora"], training
        )
        roles = -tf.reduce_sum(tags[..., :EDGE] * tf.nn.log_softmax(logits[..., :EDGE]))
        others = tf.nn.sigmoid_cross_entropy_with_logits(tags[..., EDGE:], logits[..., EDGE:])
        others = tf.reduce_sum(others * tf.cast(batch["known"], tf.float32))
        scores = self.link(tf.reshape(states, (-1, states.shape[-1])), batch, training)
        allowed, right, scores = (
            tf.reshape(it, (-1, scores.shape[-1])) for it in (batch["allowed"], batch["right"], scores)
        )
        arguments = cross_entropy(tf.where(allowed, scores, -1e9), right)
        arguments = tf.reduce_sum(tf.where(tf.reduce_any(right, 1), arguments, 0))  # some are out of reach
        return roles + others + arguments, tf.sigmoid(logits[..., EDGE])

    def export(self, folder: Path) -> None:
        self._export_tagger(folder / TAGGER)
        self._export_linker(folder / LINKER)

    def restore(self, folder: Path, rows: np.ndarray) -> None:
        """Load the weights that `export` wrote. `rows` gives each feature's row in the stored embedding."""

        def take(stored: Iterator[np.ndarray], *layers: keras.layers.Layer) -> None:
            for layer in layers:
                layer.set_weights([next(stored) for _ in layer.weights])

        tagger, linker = stored_weights(folder / TAGGER), stored_weights(folder / LINKER)
        self.embedding.set_weights([next(tagger)[rows]])
        take(tagger, self.widening)
        if self.projection:
            take(islice(tagger, 2, None), self.projection)  # after what `stored_standard` reads
        for block in self.blocks:
            take(tagger, block.norm, block.dense)
        take(tagger, self.norm, self.tags)
        take(linker, self.marks, *self.places, self.means)
        restore_bidirectional(self.units, linker)
        take(linker, self.scores)

    def _export_tagger(self, path: Path) -> None:
        graph = Graph(half=True)
        states = _embed(graph, self.embedding, graph.input("features", np.int32, [None, None]), axis=1)
        kernel, bias = self.widening.get_weights()
        bias = bias if self.corpora is None else bias + self._mixed[0] @ self.corpora.numpy()
        states = graph.op("Add", graph.op("MatMul", states, kernel), bias)
        if self._mean is not None and self._scale is not None:
            encoded = graph.op("Sub", graph.input("encoded", np.float32, [None, None]), self._mean)
            states = graph.op(
                "Add", states, _dense(graph, self.projection, graph.op("Mul", encoded, self._scale))
            )
        for block in self.blocks:
            states = graph.op("Add", states, block.export(graph, states))
        states = _norm(graph, self.norm, states)
        logits = _dense(graph, self.tags, states)
        roles = graph.op("Softmax", graph.op("Slice", logits, [0], [len(ROLES)], [1]))
        others = graph.op("Sigmoid", graph.op("Slice", logits, [len(ROLES)], [IMPLICIT + 1], [1]))
        graph.save([graph.op("Concat", roles, others, axis=1), states], path)

    def _export_linker(self, path: Path) -> None:
        graph = Graph(half=True)
        states = graph.input("states", np.float32, [None, None])
        units = _embed(graph, self.marks, graph.input("marks", np.int32, [None, REACH, len(MARKS)]), axis=2)
        for name, layer in zip(PLACES, self.places, strict=True):
            places = graph.input(name, np.int32, [None, None])
            units = graph.op("Add", units, graph.op("Gather", _dense(graph, layer, states), places))
        sums = graph.op(
            "CumSum", graph.op("Pad", _dense(graph, self.means, states), [1, 0, 0, 0]), np.array(0)
        )
        ends = graph.op("Add", "lasts", np.array(1, np.int32))
        counts = graph.op("Unsqueeze", graph.op("Cast", graph.op("Sub", ends, "firsts"), to=1), [2])
        total = graph.op("Sub", graph.op("Gather", sums, ends), graph.op("Gather", sums, "firsts"))
        units = graph.op("Add", units, graph.op("Div", total, counts))
        units = graph.op("Transpose", graph.op("Tanh", units), perm=[1, 0, 2])
        units = bidirectional(graph, self.units, units, graph.input("lengths", np.int32, [None]))
        scores = graph.op("Reshape", _dense(graph, self.scores, units), [REACH, -1, 2, SCORES])
        scores = graph.op("Reshape", graph.op("Transpose", scores, perm=[1, 2, 0, 3]), [0, 2, -1])
        graph.save(graph.op("MatMul", scores, run_matrix()), path)


def stored_standard(folder: Path) -> list[np.ndarray]:
    """Read the mean and scale with which a stored finder standardises its encoder's states."""
    return [*islice(stored_weights(folder / TAGGER), 3, 5)]


def tag_probabilities(logits: Any) -> Any:
    return tf.concat([tf.nn.softmax(logits[..., : len(ROLES)]), tf.sigmoid(logits[..., len(ROLES) :])], -1)


def _embed(graph: Graph, layer: keras.layers.Embedding, numbers: str, axis: int) -> str:
    return graph.op("ReduceSum", graph.op("Gather", layer.get_weights()[0], numbers), [axis], keepdims=0)


def _norm(graph: Graph, layer: keras.layers.LayerNormalization, states: str) -> str:
    return graph.op("LayerNormalization", states, *layer.get_weights(), epsilon=EPSILON)


def _dense(graph: Graph, layer: keras.layers.Dense, states: str) -> str:
    kernel, *bias = layer.get_weights()
    product = graph.op("MatMul", states, kernel)
    return graph.op("Add", product, *bias) if bias else product
