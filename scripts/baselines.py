"""The plain ways of doing each job, which the benchmarks measure gtsense against. Each runs as a process."""

import json
import sys
from pathlib import Path
from typing import Any

PADDED_WORDS, BATCH = 80, 32


def copy_json(source: str, target: str) -> None:
    with open(source, encoding="utf-8") as lines, open(target, "w", encoding="utf-8") as output:
        for line in lines:
            output.write(json.dumps(json.loads(line)) + "\n")


def plain_keras(network: Any) -> Any:
    """A paper network with the same weights, on Keras's own masked LSTMs over 80 words."""
    from gtsense.training.backend import keras
    from gtsense.training.lstm import FusedBidirectional

    def call(layer: Any, *inputs: Any, **options: Any) -> Any:
        if not isinstance(layer, FusedBidirectional):
            return layer(*inputs, **options)
        states, lengths = inputs
        lstm = keras.layers.LSTM(layer.forward_layer.units, return_sequences=layer.return_sequences)
        plain = keras.layers.Bidirectional(lstm)
        states = plain(states, mask=keras.ops.less(keras.ops.arange(PADDED_WORDS)[None], lengths[:, None]))
        plain.set_weights(layer.get_weights())
        return states

    return keras.models.clone_model(network, clone_function=lambda layer: layer, call_function=call)


def padded(inputs: dict[str, Any]) -> dict[str, Any]:
    import numpy as np

    spare = {name: PADDED_WORDS - inputs[name].shape[1] for name in ("arg1", "arg2")}
    return inputs | {
        name: np.pad(inputs[name], ((0, 0), (0, words), (0, 0))) for name, words in spare.items()
    }


def keras_predict(source: str, target: str, bundle: str) -> None:
    """Write each relation's sense on a line."""
    import numpy as np

    from gtsense import read_relations
    from gtsense.bundle import NETWORK_KERAS, TABLES, read_manifest
    from gtsense.features.examples import Examples, Surface, Tables
    from gtsense.features.resources import Resources
    from gtsense.features.text import normalise
    from gtsense.settings import NETWORKS
    from gtsense.training.backend import keras
    from gtsense.training.fitting import LstmEncoder

    folder, relations = Path(bundle), list(read_relations(source))
    manifest, resources, senses = read_manifest(folder), Resources.load(folder), [""] * len(relations)
    for name in NETWORKS:
        rows = [row for row, relation in enumerate(relations) if relation.explicit == (name == "explicit")]
        own, settings = [relations[row] for row in rows], manifest.settings.network(name)
        examples = Examples.extract([*map(normalise, own)], settings, resources)
        surface = Surface(examples, Tables.load(folder / name / TABLES), settings)
        everything = np.arange(len(own))
        inputs = surface.batch(everything) | LstmEncoder(own, resources.vocabulary, settings).batch(
            everything
        )
        network = plain_keras(keras.saving.load_model(folder / name / NETWORK_KERAS))
        for row, best in zip(rows, network.predict(padded(inputs), BATCH, verbose=0).argmax(1), strict=True):
            senses[row] = manifest.scheme.senses[best]
    Path(target).write_text("\n".join(senses))


def build_full_encoder(folder: Path, path: Path) -> None:
    """All layers in float32 over a padded batch, with the runtime's fused attention."""
    import numpy as np

    from gtsense.features.graphs import Graph
    from gtsense.features.transformer.weights import read_config, read_weights

    graph, config, weights = Graph(), read_config(folder), read_weights(folder)

    def dense(states: str, name: str) -> str:
        return graph.op(
            "Add", graph.op("MatMul", states, weights[f"{name}.weight"].T), weights[f"{name}.bias"]
        )

    def add_and_norm(states: str, change: str, name: str) -> str:
        gain, bias = weights[f"{name}.LayerNorm.weight"], weights[f"{name}.LayerNorm.bias"]
        return graph.op("LayerNormalization", graph.op("Add", states, change), gain, bias)

    subwords, lengths = (
        graph.input("subwords", np.int32, [None, None]),
        graph.input("lengths", np.int32, [None]),
    )
    places = graph.op(
        "Slice",
        weights["embeddings.position_embeddings.weight"][2:],
        [0],
        graph.op("Shape", subwords, start=1),
    )
    states = add_and_norm(
        graph.op("Gather", weights["embeddings.word_embeddings.weight"], subwords), places, "embeddings"
    )
    for layer in (f"encoder.layer.{number}" for number in range(config.num_hidden_layers)):
        parts = (dense(states, f"{layer}.attention.self.{part}") for part in ("query", "key", "value"))
        mixed = graph.op("MultiHeadAttention", *parts, "", lengths, num_heads=config.num_attention_heads)
        states = add_and_norm(
            states, dense(mixed, f"{layer}.attention.output.dense"), f"{layer}.attention.output"
        )
        inner = graph.op("Gelu", dense(states, f"{layer}.intermediate.dense"))
        states = add_and_norm(states, dense(inner, f"{layer}.output.dense"), f"{layer}.output")
    graph.save(states, path)


def full_encoder(source: str, target: str, graph: str, tokenizer: str) -> None:
    """Only the encoder, with no features and no labels, which flatters the baseline."""
    import gtsense  # noqa: I001  (first, to switch the runtime's telemetry off)
    import numpy as np
    import onnxruntime

    from gtsense.features.sequences import pad
    from gtsense.features.text import normalise
    from gtsense.features.transformer.slot import SlotTokenizer

    session, tokenise = onnxruntime.InferenceSession(graph), SlotTokenizer(Path(tokenizer))
    slotted = [tokenise(normalise(relation)) for relation in gtsense.read_relations(source)]
    with open(target, "wb") as output:
        for start in range(0, len(slotted), BATCH):
            sequences, slots = zip(*slotted[start : start + BATCH], strict=True)
            subwords, lengths = pad(sequences, 1)
            (states,) = session.run(None, {"subwords": subwords, "lengths": lengths})
            output.write(states[np.arange(len(slots)), slots].tobytes())


if __name__ == "__main__":
    jobs: dict[str, Any] = {job.__name__: job for job in (copy_json, keras_predict, full_encoder)}
    jobs[sys.argv[1]](*sys.argv[2:])
