"""A transformer that trains with the network, on a task kept close to its pretraining.

The slot is read through the masked-word head's transform, each sense's output starts from the embeddings of
its connectives, and the annotator's inserted connective is a second target. It is never an input.
"""

import shutil
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import save_file

from gtsense.bundle import ENCODER
from gtsense.features.sequences import pad
from gtsense.features.text import normalise
from gtsense.features.transformer import weights as files
from gtsense.features.transformer.encoder import check_readout
from gtsense.features.transformer.graph import Readout
from gtsense.features.transformer.slot import SlotTokenizer
from gtsense.relation import Relation
from gtsense.settings import NetworkSettings
from gtsense.training.backend import keras
from gtsense.training.encoders import Encoder, standardiser
from gtsense.training.network import build_network, hidden_layers
from gtsense.training.roberta import WORDS, Roberta, used_weights

SAMPLE = 128  # relations from which the states' mean and spread are taken
START_SHARPNESS = 0.5  # the masked-word head is surer of a word than one may be of its sense


class TrainedEncoder(Encoder):
    def __init__(
        self,
        source: Path,
        relations: Sequence[Relation],
        train: np.ndarray,
        shares: np.ndarray,
        settings: NetworkSettings,
    ) -> None:
        self._source, self._settings = source, settings
        config, weights, readout = files.read_config(source), files.read_weights(source), Readout.of(settings)
        check_readout(readout, config, weights)
        self._roberta = Roberta(
            used_weights(weights, config, readout), config, readout, settings.trained_layers
        )
        self.pretrained = self._roberta.trainable_weights

        tokenizer = SlotTokenizer(source / files.TOKENIZER)
        self._slotted = [tokenizer(normalise(relation)) for relation in relations]
        self.lengths = [np.array([len(subwords) for subwords, _ in self._slotted])]
        sample = sorted(np.random.default_rng(0).permutation(train)[:SAMPLE], key=self.lengths[0].__getitem__)
        groups = np.array_split(sample, -(-len(sample) // 16))
        self._standardise = standardiser(
            np.concatenate([self._roberta(**self.batch(rows)) for rows in groups])
        )

        inserted = {row: " ".join(relations[row].inserted.lower().split()) for row in train}
        connectives = sorted(word for word, count in Counter(inserted.values()).items() if word and count > 1)
        known = np.array(
            [[inserted.get(row) == word for word in connectives] for row in range(len(relations))], bool
        )
        self._inserted = known | ~known.any(axis=1, keepdims=True)
        embeddings = [weights[WORDS][tokenizer.subwords(f" {word}")].mean(axis=0) for word in connectives]
        self._embeddings = np.array(embeddings).reshape(len(connectives), config.hidden_size)
        self._sense_counts = shares.T @ known

    def build(self) -> tuple[dict[str, Any], Any]:
        subwords = keras.Input((None,), dtype="int32", name="subwords")
        slots = keras.Input((), dtype="int32", name="slots")
        self._encoded = self._standardise(self._roberta(subwords, slots))
        return {"subwords": subwords, "slots": slots}, self._encoded

    def batch(self, rows: np.ndarray) -> dict[str, np.ndarray]:
        subwords, slots = zip(*(self._slotted[row] for row in rows), strict=True)
        return {
            "subwords": pad(subwords, self._roberta.config.pad_token_id)[0],
            "slots": np.array(slots, np.int32),
        }

    def trainer(self, network: keras.Model) -> keras.Model:
        if not len(self._embeddings):
            return super().trainer(network)
        guesser = keras.layers.Dense(len(self._embeddings), kernel_initializer="zeros", name="inserted")
        guesses = guesser(self._encoded)
        guesser.bias.assign(np.log(self._sense_counts.sum(axis=0)))
        if self._settings.word_head:
            centred = self._embeddings - self._embeddings.mean(axis=0)
            self._start(guesser, centred)
            if not hidden_layers(self._settings):
                mixture = self._sense_counts / np.maximum(self._sense_counts.sum(axis=1, keepdims=True), 1)
                self._start(network.get_layer("encoded"), mixture @ centred)
        return keras.Model(network.input, {"senses": network.output, "inserted": guesses})

    def _start(self, layer: keras.layers.Dense, embeddings: np.ndarray) -> None:
        """Make the layer score each output by its embedding, as the masked-word head scores words."""
        kernel = np.zeros(layer.kernel.shape, np.float32)
        kernel[-embeddings.shape[1] :] = START_SHARPNESS * embeddings.T
        layer.kernel.assign(kernel * np.sqrt(self._standardise.variance).T)

    def targets(self, rows: np.ndarray) -> dict[str, np.ndarray]:
        return {"inserted": self._inserted[rows]} if len(self._embeddings) else {}

    def export(self, network: keras.Model, folder: Path) -> keras.Model:
        """The trained weights become an encoder folder, and the rest a network like a frozen encoder's."""
        (folder / ENCODER).mkdir()
        for name in (files.CONFIG, files.TOKENIZER):
            shutil.copyfile(self._source / name, folder / ENCODER / name)
        trained = {name: weight.numpy() for name, weight in self._roberta.named.items()}
        save_file(trained, folder / ENCODER / files.WEIGHTS)

        states = keras.Input(self._encoded.shape[1:], name="states")
        features, senses = network.get_layer("surface").features, network.output.shape[1]
        kept = build_network(self._settings, features, senses, {"states": states}, self._standardise(states))
        for layer in kept.layers:
            if layer.trainable_weights:
                layer.set_weights(network.get_layer(layer.name).get_weights())
        return kept
