"""Train a network that labels senses: the paper's explicit or non-explicit classifier."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import numpy as np

from gtsense.core.settings import NetworkSettings, Settings
from gtsense.model.bundle import NETWORK_GRAPH, NETWORK_KERAS, TABLES
from gtsense.model.features.encoders import encoder_of
from gtsense.model.features.examples import FeatureTables, SurfaceInputs
from gtsense.model.features.groups import GROUPS
from gtsense.scoring import score_labels
from gtsense.training.adam import FusedAdam
from gtsense.training.backend import keras, tf
from gtsense.training.batches import batches, split_rows
from gtsense.training.calibration import allowed_senses, calibrate
from gtsense.training.dataset import Dataset, Fold, for_scheme
from gtsense.training.encoders import KerasEncoder, TrainingData
from gtsense.training.export import export_network
from gtsense.training.learner import Learner, WarmUpAndDecay, cross_entropy
from gtsense.training.network import build_network, with_softmax
from gtsense.training.progress import checkpoint_path
from gtsense.training.starting_model import shared_senses
from gtsense.training.trainer import Trainer
from gtsense.training.unrelated import UNRELATED, real_odds
from gtsense.training.warm_start import WarmStart


class SenseTrainer(Trainer):
    settings: NetworkSettings

    def __init__(self, dataset: Dataset, name: str, settings: Settings, fold: Fold = None) -> None:
        self.name, self.seed, self._scheme = name, settings.seed, dataset.corpus.scheme
        self.settings = network = for_scheme(settings, self._scheme).network(name)
        self.checkpoint = checkpoint_path(dataset, name, settings, fold) if network.trained_layers else None
        self._relations = dataset.splits[name].relations
        self.train, self.dev = split_rows(dataset.splits[name], fold)
        if not network.unrelated:  # it may share its split with a network that has synthetic pairs
            self.train = self.train[[self._relations[row].type != UNRELATED for row in self.train]]

        self.allowed = allowed_senses(self._relations, self._scheme)
        gold = (self.allowed / self.allowed.sum(axis=1, keepdims=True)).astype(np.float32)
        gold[np.setdiff1d(np.arange(len(gold)), self.train)] = 0

        base, warm = dataset.base, None
        if base and base.has(name):
            warm = WarmStart(base.folder / name, shared_senses(base.manifest.scheme, self._scheme))
        examples = dataset.examples(name)
        self._optional = np.array(
            [GROUPS[it].needs in ("parses", "positions") for it in examples.hashed.groups], bool
        )
        # A starting model's counts already include the usual senses.
        tables = FeatureTables.fit(examples, self.train, gold, network, count_usual=not warm)
        self._tables = replace(
            warm.tables(tables) if warm else tables, offsets=real_odds(self._relations, gold)
        )
        self._surface = SurfaceInputs(examples, self._tables, network, gold)

        encoder = encoder_of(network)(network, dataset.resources(), pretrained=dataset.pretrained_for(name))
        data = TrainingData(
            encoder, dataset.words(self._relations), self.train, gold, dataset.states.get(name)
        )
        self._encoder: KerasEncoder = resolve_name(f"gtsense.training.{encoder.trains_as}")(data)
        self.network = build_network(
            network, len(self._tables.features), gold.shape[1], *self._encoder.build()
        )
        self._model = self._encoder.trainer(self.network)
        if warm:
            warm.restore(self.network, self._tables)
            self._encoder.restore(warm.folder)
        # After a warm start, the L2 penalties pull each weight back to its initial value, and not to zero.
        penalties = {"surface": network.feature_penalty, "encoded": network.encoder_penalty}
        self._penalised = [
            (penalty, layer.kernel, tf.constant(layer.kernel.numpy()) if warm else None)
            for layer in self._model.layers
            if (penalty := penalties.get(layer.name))
        ]
        self._compile()

    def _compile(self) -> None:
        model, settings, pretrained = self._model, self.settings, list(self._encoder.pretrained)
        steps_an_epoch = -(-len(self.train) // settings.batch_size)

        def optimizer(rate: float) -> keras.Optimizer:
            schedule = (
                WarmUpAndDecay(rate, steps_an_epoch * settings.epochs)
                if settings.schedule == "linear"
                else rate
            )
            return keras.optimizers.SGD(schedule) if settings.optimizer == "sgd" else FusedAdam(schedule)

        paths = {weight.path for weight in pretrained}
        fresh = [weight for weight in model.trainable_weights if weight.path not in paths]
        groups = ((settings.learning_rate, fresh), (settings.encoder_rate, pretrained))
        optimizers = [(optimizer(rate), weights) for rate, weights in groups if weights]
        inputs = {name: tf.TensorSpec(tensor.shape, tensor.dtype) for name, tensor in model.input.items()}
        targets = {name: tf.TensorSpec(tensor.shape, tf.bool) for name, tensor in model.output.items()}
        self.learner = Learner(
            model, self._loss, [inputs, targets], optimizers, settings.averaging * steps_an_epoch
        )
        self._logits = tf.function(lambda it: model(it)["senses"], input_signature=[inputs], autograph=False)

    def _loss(self, inputs: Mapping[str, Any], targets: Mapping[str, Any]) -> tuple[Any, Any]:
        """The loss to minimise, and the summed cross-entropy of the senses."""
        outputs = self._model(inputs, training=True)
        losses = {name: tf.reduce_sum(cross_entropy(outputs[name], targets[name])) for name in targets}
        loss = losses["senses"] + self.settings.connective_loss * losses.get("inserted", 0)
        loss /= self.settings.batch_size
        # Penalties are per corpus, not per relation, so a larger corpus is regularised less.
        for penalty, kernel, initial in self._penalised:
            change = kernel.value if initial is None else kernel.value - initial
            loss += penalty / len(self.train) * tf.nn.l2_loss(change)
        return loss, losses["senses"]

    def batches(self, epoch: int, random: np.random.Generator) -> list[np.ndarray]:
        return batches(self.train, self.settings.batch_size, self._encoder.lengths, random)

    def step(self, batch: np.ndarray, random: np.random.Generator) -> tuple[float, int]:
        # Some relations go without parses and positions, as much of users' input does.
        withheld = (random.random((len(batch), 1)) < self.settings.withhold) & self._optional
        inputs = self._surface.training_batch(batch, withheld) | self._encoder.batch(batch)
        targets = {"senses": self.allowed[batch], **self._encoder.targets(batch)}
        return float(self.learner.step(inputs, targets)), len(batch)

    def inputs(self, rows: np.ndarray) -> dict[str, np.ndarray]:
        return self._surface.batch(rows) | self._encoder.batch(rows)

    def dev_logits(self) -> np.ndarray:
        groups = batches(self.dev, self.settings.batch_size, self._encoder.lengths, np.random.default_rng(0))
        logits = np.concatenate([self._logits(self.inputs(rows)) for rows in groups])
        self.check_finite(logits)
        return logits[np.argsort(np.concatenate(groups))]

    def validate(self) -> tuple[dict[str, float], float]:
        logits = self.dev_logits()
        temperature, loss = calibrate(logits, self.allowed[self.dev])
        if (bonus := self._surface.usual_bonus[self.dev]).any():
            # The bonus departs from dev's labels on purpose. Counting it would favour the epoch that best undid it.
            loss = calibrate(logits - bonus, self.allowed[self.dev])[1]
        labels = [self._scheme.senses[best] for best in logits.argmax(axis=1)]
        scores = score_labels([self._relations[row] for row in self.dev], labels, self._scheme)
        return {"dev_loss": loss, "dev_f1": scores.all.f1}, temperature

    def export(self, folder: Path, temperature: float) -> None:
        surface = self.network.get_layer("surface").kernel
        surface.assign(surface.numpy().astype(np.float16))  # as the graph stores it, so both files agree
        kept = self._encoder.export(self.network, folder)
        self._tables.save(folder / TABLES)
        export_network(kept, temperature, folder / NETWORK_GRAPH)
        with_softmax(kept, temperature).save(folder / NETWORK_KERAS)
