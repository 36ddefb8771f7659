"""RoBERTa's layers and the Hugging Face names of their weights, for ONNX and Keras alike."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from gtsense.core.errors import GtsenseError
from gtsense.core.settings import NetworkSettings
from gtsense.model.features.transformer.weights import Config

Weights = Mapping[str, Any]
WORDS = "embeddings.word_embeddings.weight"
_HEAD = ("lm_head.dense", "lm_head.layer_norm")


class Operations(Protocol):
    """The arithmetic of one framework. A kernel is outputs by inputs."""

    def dense(self, states: Any, kernel: Any, bias: Any) -> Any: ...

    def norm(self, states: Any, gain: Any, bias: Any) -> Any: ...

    def gelu(self, states: Any) -> Any: ...

    def attend(self, queries: Any, keys: Any, values: Any) -> Any: ...

    def residual(self, states: Any, change: Any) -> Any: ...

    def at_slot(self, states: Any) -> Any: ...


@dataclass(frozen=True)
class Roberta:
    """As much of the encoder as a network reads: `settings.layers`, and perhaps the masked-word head."""

    config: Config
    weights: Weights
    settings: NetworkSettings

    def __post_init__(self) -> None:
        layers, most = self.settings.layers, self.config.num_hidden_layers
        if not (layers or self.settings.word_head) or max(layers, default=0) > most:
            raise GtsenseError(
                f"The setting layers is {list(layers)}, but the encoder has layers 1 to {most}. "
                f"Choose with --set 'layers=[{most}]'."
            )
        if self.settings.word_head and f"{_HEAD[0]}.weight" not in self.weights:
            raise GtsenseError("The encoder has no masked-word head. Switch it off with --set word_head=off.")

    @property
    def depth(self) -> int:
        return self.config.num_hidden_layers if self.settings.word_head else max(self.settings.layers)

    def weights_from(self, first: int) -> dict[str, np.ndarray]:
        """Those in use from that layer upwards. The embeddings are layer 0."""
        parts = [_layer(number) for number in range(first, self.depth + 1)] + [
            *_HEAD
        ] * self.settings.word_head
        starts = tuple(f"{part}." for part in parts)
        return {
            name: array
            for name, array in self.weights.items()
            if name.startswith(starts) and "_ids" not in name
        }

    def embedded(self, place: Callable[[Any], Any], ops: Operations) -> Any:
        """The input of the first layer. `place` adds the positions' embeddings to those of the subwords."""
        places = self.weights["embeddings.position_embeddings.weight"][self.config.pad_token_id + 1 :]
        states = place(places + self.weights["embeddings.token_type_embeddings.weight"][0])
        return ops.norm(states, *self._parameters("embeddings.LayerNorm"))

    def _parameters(self, name: str) -> tuple[Any, Any]:
        return self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]

    def states_above(self, ops: Operations, states: Any, below: int = 0) -> list[Any]:
        """From the states after layer `below` to each state that is read."""

        def dense(states: Any, name: str) -> Any:
            return ops.dense(states, *self._parameters(name))

        def norm(states: Any, name: str) -> Any:
            return ops.norm(states, *self._parameters(name))

        def output(states: Any, change: Any, name: str) -> Any:
            return norm(ops.residual(states, dense(change, f"{name}.dense")), f"{name}.LayerNorm")

        read = {below: ops.at_slot(states)} if below in self.settings.layers else {}
        for number in range(below + 1, self.depth + 1):
            layer = _layer(number)
            keys, values = (dense(states, f"{layer}.attention.self.{part}") for part in ("key", "value"))
            if number == self.depth:  # nothing reads the other positions of the last layer
                states = ops.at_slot(states)
            mixed = ops.attend(dense(states, f"{layer}.attention.self.query"), keys, values)
            states = output(states, mixed, f"{layer}.attention.output")
            inner = ops.gelu(dense(states, f"{layer}.intermediate.dense"))
            states = output(states, inner, f"{layer}.output")
            if number in self.settings.layers:
                read[number] = states if number == self.depth else ops.at_slot(states)
        head = [norm(ops.gelu(dense(states, _HEAD[0])), _HEAD[1])] if self.settings.word_head else []
        return [read[number] for number in self.settings.layers] + head


def _layer(number: int) -> str:
    return f"encoder.layer.{number - 1}" if number else "embeddings"
