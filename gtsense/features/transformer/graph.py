"""Build a transformer's inference graph straight from its weights.

The graph reads one relation a call. It therefore has no padding, and its 8-bit activations, which are
scaled over the whole input, never depend on another relation.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from gtsense.features.graphs import Graph, open_graph
from gtsense.features.transformer.weights import Config
from gtsense.settings import NetworkSettings

Weights = Mapping[str, np.ndarray]
Product = Callable[[str, np.ndarray, np.ndarray], str]
"""Adds `states @ kernel + bias` to a graph."""


@dataclass(frozen=True)
class Readout:
    """Which of the slot's states a network reads, and how exactly they are computed."""

    layers: tuple[int, ...]
    word_head: bool = False  # also the last layer's state through the masked-word head's transform
    int8: bool = False

    @classmethod
    def of(cls, settings: NetworkSettings) -> Self:
        return cls(settings.layers, settings.word_head, settings.int8)

    def depth(self, config: Config) -> int:
        return config.num_hidden_layers if self.word_head else max(self.layers)


def build_graph(
    weights: Weights, config: Config, readout: Readout, probes: Sequence[dict[str, np.ndarray]], path: Path
) -> None:
    """Write a graph from `words` (1, length, width), their embeddings, and `slot` (1) to the slot's states.

    `probes` are a few such inputs, which show an 8-bit graph where its activations run large.
    """
    peaks = iter(_peaks(weights, config, readout, probes, path) if readout.int8 else ())
    graph = Graph()
    calmed: dict[str, str] = {}

    def exact(states: str, kernel: np.ndarray, bias: np.ndarray) -> str:
        return graph.op("Add", graph.op("MatMul", states, kernel), bias)

    def int8(states: str, kernel: np.ndarray, bias: np.ndarray) -> str:
        # A few channels are up to 25 times the rest and would use up the 8 bits: hand half of that to the
        # weights (SmoothQuant). Coarse steps keep the factors equal from machine to machine.
        peak = next(peaks)
        excess = np.maximum(peak / max(np.quantile(peak, 0.9), 1e-8), 1)
        factor = np.exp2(np.round(np.log2(excess)) / 2).astype(np.float32)
        if states not in calmed:
            calmed[states] = graph.op("Mul", states, 1 / factor)
        kernel = kernel * factor[:, None]
        # Seven bits, because processors without VNNI saturate on eight.
        scale = np.maximum(np.abs(kernel).max(axis=0), 1e-8) / 63
        whole = np.round(kernel / scale).astype(np.int8)
        return graph.op("DynamicQuantizeMatMul", calmed[states], whole, scale, "", bias)

    graph.save(_add_encoder(graph, weights, config, readout, int8 if readout.int8 else exact), path)


def _peaks(
    weights: Weights, config: Config, readout: Readout, probes: Sequence[dict[str, np.ndarray]], path: Path
) -> list[np.ndarray]:
    """For each product in turn, the largest value of each input channel."""
    graph = Graph()
    peaks, widths = [], []

    def watched(states: str, kernel: np.ndarray, bias: np.ndarray) -> str:
        peaks.append(graph.op("ReduceMax", graph.op("Abs", states), [0, 1], keepdims=0))
        widths.append(len(kernel))
        return graph.op("Add", graph.op("MatMul", states, kernel), bias)

    _add_encoder(graph, weights, config, readout, watched)
    graph.save(graph.op("Concat", *peaks, axis=0), path)
    session = open_graph(path)
    return np.split(np.max([session.run(None, probe)[0] for probe in probes], axis=0), np.cumsum(widths)[:-1])


def _add_encoder(graph: Graph, weights: Weights, config: Config, readout: Readout, product: Product) -> str:
    def dense(states: str, name: str) -> str:
        return product(states, weights[f"{name}.weight"].T, weights[f"{name}.bias"])

    def norm(states: str, name: str) -> str:
        gain, bias = weights[f"{name}.weight"], weights[f"{name}.bias"]
        return graph.op("LayerNormalization", states, gain, bias, epsilon=config.layer_norm_eps)

    words = graph.input("words", np.float32, [1, None, config.hidden_size])
    slot = graph.input("slot", np.int64, [1])
    places = weights["embeddings.position_embeddings.weight"][config.pad_token_id + 1 :]
    places = places + weights["embeddings.token_type_embeddings.weight"][0]
    states = graph.op("Add", words, graph.op("Slice", places, [0], graph.op("Shape", words, start=1, end=2)))
    states = norm(states, "embeddings.LayerNorm")

    depth, read = readout.depth(config), {}
    for number in range(1, depth + 1):
        layer = f"encoder.layer.{number - 1}"
        keys, values = (dense(states, f"{layer}.attention.self.{part}") for part in ("key", "value"))
        if number == depth:  # nothing reads the other positions of the last layer
            states = graph.op("Gather", states, slot, axis=1)
        queries = dense(states, f"{layer}.attention.self.query")
        mixed = graph.op("MultiHeadAttention", queries, keys, values, num_heads=config.num_attention_heads)
        states = graph.op("Add", states, dense(mixed, f"{layer}.attention.output.dense"))
        states = norm(states, f"{layer}.attention.output.LayerNorm")
        inner = graph.op("Gelu", dense(states, f"{layer}.intermediate.dense"))
        states = graph.op("Add", states, dense(inner, f"{layer}.output.dense"))
        states = norm(states, f"{layer}.output.LayerNorm")
        if number in readout.layers:
            read[number] = states if number == depth else graph.op("Gather", states, slot, axis=1)

    outputs = [read[number] for number in readout.layers]
    if readout.word_head:
        outputs.append(norm(graph.op("Gelu", dense(states, "lm_head.dense")), "lm_head.layer_norm"))
    return graph.op("Reshape", graph.op("Concat", *outputs, axis=2), [-1])
