"""Write trained Keras layers as ONNX, and read their weights back.

It is done by hand, as a converter turns masked LSTMs into slow loops. Weights are read in the order of writing,
so that order never changes.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import onnx

from gtsense.model.features.graphs import Graph
from gtsense.training.backend import keras


def stored_weights(path: Path) -> Iterator[np.ndarray]:
    arrays = map(onnx.numpy_helper.to_array, onnx.load(path).graph.initializer)
    return (array.astype(np.float32) for array in arrays if array.dtype.kind == "f")


def restore_bidirectional(layer: keras.layers.Bidirectional, stored: Iterator[np.ndarray]) -> None:
    kernel, recurrent, bias = next(stored), next(stored), np.split(next(stored), 2, axis=1)[0]
    for side, lstm in enumerate((layer.forward_layer, layer.backward_layer)):
        gates = (np.split(weights[side], 4) for weights in (kernel, recurrent, bias))
        lstm.set_weights(
            [np.concatenate([enter, forget, cell, leave]).T for enter, leave, forget, cell in gates]
        )


def export_lstms(stack: Sequence[keras.layers.Bidirectional], path: Path) -> None:
    """A graph from `words` (time, batch, width) and `lengths` to the last layer's two final states."""
    graph = Graph()
    width = stack[0].forward_layer.cell.kernel.shape[0]
    states = graph.op("Cast", graph.input("words", np.float16, [None, None, width]), to=1)
    lengths = graph.input("lengths", np.int32, [None])
    for layer in stack:
        states = bidirectional(graph, layer, states, lengths)
    graph.save(states, path)


def bidirectional(graph: Graph, layer: keras.layers.Bidirectional, states: str, lengths: str) -> str:
    """Add a bidirectional LSTM layer over `states` (time, batch, width) to the graph."""
    directions = (layer.forward_layer.get_weights(), layer.backward_layer.get_weights())
    kernel, recurrent, bias = (np.stack([*map(_onnx_gates, both)]) for both in zip(*directions, strict=True))
    size, last = layer.forward_layer.units, not layer.return_sequences
    inputs = (states, kernel, recurrent, np.hstack([bias, np.zeros_like(bias)]), lengths)
    states = graph.op("LSTM", *inputs, output=int(last), direction="bidirectional", hidden_size=size)
    order, shape = ([1, 0, 2], [0, -1]) if last else ([0, 2, 1, 3], [0, 0, -1])
    return graph.op("Reshape", graph.op("Transpose", states, perm=order), shape)


def _onnx_gates(weights: np.ndarray) -> np.ndarray:
    enter, forget, cell, leave = np.split(weights.T, 4)
    return np.concatenate([enter, leave, forget, cell])


def export_network(network: keras.Model, temperature: float, path: Path) -> None:
    """A graph from the surface inputs and `encoded`, the encoder's output, to probabilities."""
    graph = Graph()
    layers = {layer.name: layer.get_weights() for layer in network.layers}
    kernel, bias = layers["surface"]
    kernel = graph.op("Cast", kernel.astype(np.float16), to=1)
    rows = graph.op("Gather", kernel, graph.input("features", np.int32, [None, None]))
    values = graph.op("Unsqueeze", graph.input("values", np.float32, [None, None]), [1])
    states = graph.op("Add", graph.op("Squeeze", graph.op("MatMul", values, rows), [1]), bias)
    if "encoded" in layers:
        (kernel,) = layers["encoded"]
        encoded = graph.input("encoded", np.float32, [None, len(kernel)])
        if "standard" in layers:
            standard = network.get_layer("standard")
            encoded = graph.op("Sub", encoded, np.asarray(standard.mean))
            encoded = graph.op("Div", encoded, np.sqrt(standard.variance))
        states = graph.op("Add", states, graph.op("MatMul", encoded, kernel))
    for kernel, bias in (layers[name] for name in ("dense1", "dense2") if name in layers):
        states = graph.op("Add", graph.op("MatMul", graph.op("Relu", states), kernel), bias)
    logits = graph.op("Add", states, graph.input("prior", np.float32, [None, network.output.shape[1]]))
    graph.save(graph.op("Softmax", graph.op("Div", logits, np.array(temperature, np.float32))), path)
