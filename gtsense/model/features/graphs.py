"""Writing and running ONNX graphs."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

_CONTRIB = {"DynamicQuantizeMatMul", "MultiHeadAttention", "Gelu"}


class Graph:
    """An ONNX graph under construction. `op` takes the names of values, or arrays as constants.

    With `half`, matrices are stored in 16 bits, which halves the file. They are widened as it is opened.
    """

    def __init__(self, half: bool = False) -> None:
        import onnx

        self._onnx, self._half = onnx, half
        self._graph = onnx.GraphProto(name="gtsense")

    def input(self, name: str, dtype: type, shape: list[int | None]) -> str:
        helper = self._onnx.helper
        element = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
        self._graph.input.append(helper.make_tensor_value_info(name, element, shape))
        return name

    def op(self, kind: str, *inputs: str | np.ndarray | list[int], output: int = 0, **attributes: Any) -> str:
        """Add a node, and return the name of its output of that number."""
        names = [self._name(value) for value in inputs]
        name, domain = f"{kind}{len(self._graph.node)}", "com.microsoft" if kind in _CONTRIB else ""
        self._graph.node.append(
            self._onnx.helper.make_node(kind, names, [""] * output + [name], domain=domain, **attributes)
        )
        return name

    def _name(self, value: str | np.ndarray | list[int]) -> str:
        if isinstance(value, str):
            return value
        array = np.array(value, np.int64) if isinstance(value, list) else value
        if self._half and array.dtype == np.float32 and array.ndim > 1:
            return self.op("Cast", array.astype(np.float16), to=self._onnx.TensorProto.FLOAT)
        name = f"constant{len(self._graph.initializer)}"
        self._graph.initializer.append(self._onnx.numpy_helper.from_array(array, name))
        return name

    def save(self, outputs: str | list[str], path: Path) -> None:
        helper = self._onnx.helper
        for name in [outputs] if isinstance(outputs, str) else outputs:
            self._graph.output.append(helper.make_tensor_value_info(name, self._onnx.TensorProto.FLOAT, None))
        opsets = [helper.make_opsetid("", 18), helper.make_opsetid("com.microsoft", 1)]
        self._onnx.save(helper.make_model(self._graph, opset_imports=opsets, ir_version=9), path)


def open_graph(path: Path) -> Any:
    """Open an ONNX session on one thread. Running relations in parallel scales better than splitting one."""
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.enable_mem_pattern = False  # it would keep a plan for every length of input
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(
        str(path), options, providers=["CPUExecutionProvider"], disabled_optimizers=["SkipLayerNormFusion"]
    )


def pad(sequences: Sequence[Sequence[int]], filler: int = 0) -> tuple[np.ndarray, np.ndarray]:
    """The sequences as a matrix as wide as the longest, and their lengths."""
    lengths = np.array([len(sequence) for sequence in sequences], np.int32)
    padded = np.full((len(sequences), lengths.max()), filler, np.int32)
    padded[np.arange(lengths.max()) < lengths[:, None]] = np.concatenate(sequences)
    return padded, lengths
