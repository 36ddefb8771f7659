"""A transformer that trains with the network, on a task kept close to its pretraining.

The slot is read through the masked-word head's transform, each sense's output starts from the embeddings of
its connectives, and the annotator's inserted connective is a second target. It is never an input.
"""

import shutil
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import save_file

from gtsense.model.bundle import ENCODER
from gtsense.model.features.graphs import pad
from gtsense.model.features.transformer import weights as files
from gtsense.model.features.transformer.roberta import WORDS, Roberta
from gtsense.model.features.transformer.tokenizer import Tokenizer
from gtsense.training.backend import keras
from gtsense.training.encoders import KerasEncoder, TrainingData, standardiser
from gtsense.training.network import build_network, hidden_layers
from gtsense.training.roberta import RobertaLayer

SAMPLE = 128  # relations from which the states' mean and spread are taken
START_SHARPNESS = 0.5  # the masked-word head is surer of a word than one may be of its sense


class TrainedEncoder(KerasEncoder):
    def __init__(self, data: TrainingData) -> None:
        assert data.encoder.pretrained
        self._source = source = data.encoder.pretrained.locate()
        self._settings, train = data.encoder.settings, data.train
        config, weights = files.read_config(source), files.read_weights(source)
        self._roberta = RobertaLayer(Roberta(config, weights, self._settings))
        self.pretrained = self._roberta.trainable_weights

        tokenizer = Tokenizer(source / files.TOKENIZER)
        self._slotted = [text.slotted(tokenizer) for text in data.texts]
        self.lengths = [np.array([len(subwords) for subwords, _ in self._slotted])]
        sample = sorted(np.random.default_rng(0).permutation(train)[:SAMPLE], key=self.lengths[0].__getitem__)
        groups = np.array_split(sample, -(-len(sample) // 16))
        self._standardise = standardiser(
            np.concatenate([self._roberta(**self.batch(rows)) for rows in groups])
        )

        inserted = {row: " ".join(data.texts[row].relation.inserted.lower().split()) for row in train}
        connectives = sorted(word for word, count in Counter(inserted.values()).items() if word and count > 1)
        known = np.array(
            [[inserted.get(row) == word for word in connectives] for row in range(len(data.texts))], bool
        )
        self._inserted = known | ~known.any(axis=1, keepdims=True)
        embeddings = [weights[WORDS][tokenizer.subwords(f" {word}")].mean(axis=0) for word in connectives]
        self._embeddings = np.array(embeddings).reshape(len(connectives), config.hidden_size)
        self._sense_counts = data.gold.T @ known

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
