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

    import gtsense.training.fitting  # noqa: F401  (registers the layers)
    from gtsense import read_relations
    from gtsense.core.settings import NETWORKS
    from gtsense.model.bundle import NETWORK_KERAS, TABLES, read_manifest
    from gtsense.model.features.encoders.lstm import StackedLstms
    from gtsense.model.features.examples import FeatureTables, SurfaceFeatures, SurfaceInputs
    from gtsense.model.features.resources import Resources
    from gtsense.model.features.text import normaliser
    from gtsense.training.backend import keras
    from gtsense.training.encoders import LstmEncoder, TrainingData

    folder, relations = Path(bundle), list(read_relations(source))
    manifest, resources, senses = read_manifest(folder), Resources.load(folder), [""] * len(relations)
    for name in NETWORKS:
        rows = [row for row, relation in enumerate(relations) if relation.explicit == (name == "explicit")]
        texts, settings = (
            [normaliser(manifest.text)(relations[row]) for row in rows],
            manifest.settings.network(name),
        )
        surface = SurfaceInputs(
            SurfaceFeatures.extract(texts, settings, resources),
            FeatureTables.load(folder / name / TABLES),
            settings,
        )
        everything = np.arange(len(texts))
        encoder = LstmEncoder(TrainingData(StackedLstms(settings, resources), texts.copy, everything, None))
        inputs = surface.batch(everything) | encoder.batch(everything)
        network = plain_keras(keras.saving.load_model(folder / name / NETWORK_KERAS))
        for row, best in zip(rows, network.predict(padded(inputs), BATCH, verbose=0).argmax(1), strict=True):
            senses[row] = manifest.scheme.senses[best]
    Path(target).write_text("\n".join(senses))


def build_full_encoder(folder: Path, path: Path) -> None:
    """All layers in float32 over a padded batch, with the runtime's fused attention."""
    import numpy as np

    from gtsense.core.settings import NetworkSettings
    from gtsense.model.features.transformer.graph import Float32
    from gtsense.model.features.transformer.roberta import WORDS, Roberta
    from gtsense.model.features.transformer.weights import read_config, read_weights

    class Padded(Float32):
        def attend(self, queries: str, keys: str, values: str) -> str:
            heads = self.config.num_attention_heads
            return self.op("MultiHeadAttention", queries, keys, values, "", "lengths", num_heads=heads)

        def at_slot(self, states: str) -> str:
            return states

    config = read_config(folder)
    roberta = Roberta(config, read_weights(folder), NetworkSettings(layers=(config.num_hidden_layers,)))
    graph = Padded(roberta)
    words = graph.op("Gather", roberta.weights[WORDS], graph.input("subwords", np.int32, [None, None]))
    graph.input("lengths", np.int32, [None])
    graph.save(graph.states_of(words)[0], path)


def full_encoder(source: str, target: str, graph: str, tokenizer: str) -> None:
    """Only the encoder, with no features and no labels, which flatters the baseline."""
    import gtsense  # noqa: I001  (first, to switch the runtime's telemetry off)
    import numpy as np
    import onnxruntime

    from gtsense.model.features.graphs import pad
    from gtsense.model.features.text.v1 import normalise
    from gtsense.model.features.transformer.tokenizer import Tokenizer

    session, splitter = onnxruntime.InferenceSession(graph), Tokenizer(Path(tokenizer))
    slotted = [normalise(relation).slotted(splitter) for relation in gtsense.read_relations(source)]
    with open(target, "wb") as output:
        for start in range(0, len(slotted), BATCH):
            sequences, slots = zip(*slotted[start : start + BATCH], strict=True)
            subwords, lengths = pad(sequences, 1)
            (states,) = session.run(None, {"subwords": subwords, "lengths": lengths})
            output.write(states[np.arange(len(slots)), slots].tobytes())


if __name__ == "__main__":
    jobs: dict[str, Any] = {job.__name__: job for job in (copy_json, keras_predict, full_encoder)}
    jobs[sys.argv[1]](*sys.argv[2:])
