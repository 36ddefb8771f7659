"""Build a transformer's inference graph straight from its weights.

The graph reads one relation or window a call. It therefore has no padding, and its 8-bit activations, which are
scaled over the whole input, never depend on another relation.
"""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from gtsense.model.features.graphs import Graph, open_graph
from gtsense.model.features.transformer.roberta import Roberta


def build_graph(roberta: Roberta, probes: Sequence[dict[str, np.ndarray]], path: Path) -> None:
    """Write a graph from `words` (1, length, width), their embeddings, and `slot`, some places, to the states there.

    `probes` are a few such inputs, which show an 8-bit graph where its activations run large.
    """
    graph = (
        _Int8(roberta, _Watched(roberta).peaks(probes, path)) if roberta.settings.int8 else Float32(roberta)
    )
    graph.save(graph.op("Squeeze", graph.op("Concat", *graph.encoder(), axis=2), [0]), path)


class Float32(Graph):
    def __init__(self, roberta: Roberta) -> None:
        super().__init__()
        self.roberta, self.config = roberta, roberta.config

    def encoder(self) -> list[str]:
        words = self.input("words", np.float32, [1, None, self.config.hidden_size])
        self.input("slot", np.int64, [None])
        return self.states_of(words)

    def states_of(self, words: str) -> list[str]:
        """From the subwords' embeddings to each state that is read."""

        def place(places: np.ndarray) -> str:
            return self.op(
                "Add", words, self.op("Slice", places, [0], self.op("Shape", words, start=1, end=2))
            )

        return self.roberta.states_above(self, self.roberta.embedded(place, self))

    def dense(self, states: str, kernel: np.ndarray, bias: np.ndarray) -> str:
        return self.op("Add", self.op("MatMul", states, kernel.T), bias)

    def norm(self, states: str, gain: np.ndarray, bias: np.ndarray) -> str:
        return self.op("LayerNormalization", states, gain, bias, epsilon=self.config.layer_norm_eps)

    def gelu(self, states: str) -> str:
        return self.op("Gelu", states)

    def attend(self, queries: str, keys: str, values: str) -> str:
        return self.op("MultiHeadAttention", queries, keys, values, num_heads=self.config.num_attention_heads)

    def residual(self, states: str, change: str) -> str:
        return self.op("Add", states, change)

    def at_slot(self, states: str) -> str:
        return self.op("Gather", states, "slot", axis=1)


class _Watched(Float32):
    def peaks(self, probes: Sequence[dict[str, np.ndarray]], path: Path) -> list[np.ndarray]:
        """For each product in turn, the largest value of each input channel."""
        self._widths: dict[str, int] = {}
        self.encoder()
        self.save(self.op("Concat", *self._widths, axis=0), path)
        session = open_graph(path)
        peaks = np.max([session.run(None, probe)[0] for probe in probes], axis=0)
        return np.split(peaks, np.cumsum([*self._widths.values()])[:-1])

    def dense(self, states: str, kernel: np.ndarray, bias: np.ndarray) -> str:
        self._widths[self.op("ReduceMax", self.op("Abs", states), [0, 1], keepdims=0)] = kernel.shape[1]
        return super().dense(states, kernel, bias)


class _Int8(Float32):
    def __init__(self, roberta: Roberta, peaks: list[np.ndarray]) -> None:
        super().__init__(roberta)
        self._peaks = iter(peaks)
        self._calmed: dict[str, str] = {}

    def dense(self, states: str, kernel: np.ndarray, bias: np.ndarray) -> str:
        # A few channels are up to 25 times the rest and would use up the 8 bits: hand half of that to the
        # weights (SmoothQuant). Coarse steps keep the factors equal from machine to machine.
        peak = next(self._peaks)
        excess = np.maximum(peak / max(np.quantile(peak, 0.9), 1e-8), 1)
        factor = np.exp2(np.round(np.log2(excess)) / 2).astype(np.float32)
        if states not in self._calmed:
            self._calmed[states] = self.op("Mul", states, 1 / factor)
        kernel = kernel.T * factor[:, None]
        # Seven bits, because processors without VNNI saturate on eight.
        scale = np.maximum(np.abs(kernel).max(axis=0), 1e-8) / 63
        whole = np.round(kernel / scale).astype(np.int8)
        return self.op("DynamicQuantizeMatMul", self._calmed[states], whole, scale, "", bias)
