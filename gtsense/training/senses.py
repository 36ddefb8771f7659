"""Train a network that labels senses: the paper's explicit or non-explicit classifier."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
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
from gtsense.training.calibration import allowed_senses, calibrate, sense_targets
from gtsense.training.dataset import Dataset, Fold, for_scheme
from gtsense.training.encoders import KerasEncoder, TrainingData
from gtsense.training.export import export_network
from gtsense.training.learner import Learner, WarmUpAndDecay, sense_loss
from gtsense.training.network import BY_CORPUS, add_mark, build_network, with_marks, with_softmax
from gtsense.training.starting_model import shared_senses
from gtsense.training.trainer import Trainer
from gtsense.training.unrelated import UNRELATED, real_odds
from gtsense.training.warm_start import WarmStart


class SenseTrainer(Trainer):
    settings: NetworkSettings

    def __init__(self, dataset: Dataset, name: str, settings: Settings, fold: Fold = None) -> None:
        self.name, self.seed, self._scheme = name, settings.seed, dataset.corpus.scheme
        self.settings = network = for_scheme(settings, self._scheme).network(name)
        self._relations = dataset.splits[name].relations
        self.train, self.dev = split_rows(dataset.splits[name], fold)
        if not network.unrelated:  # it may share its split with a network that has synthetic pairs
            self.train = self.train[[self._relations[row].type != UNRELATED for row in self.train]]
        # Without a connective to go by, a corpus of causes alone would teach that its whole genre is causal.
        biased = [not it.explicit and it.corpus in dataset.marks.partial for it in self._relations]
        self.train = self.train[~np.array(biased)[self.train]]

        self.allowed = allowed_senses(self._relations, self._scheme)
        self._targets = sense_targets(self._relations, self._scheme)
        self._marks, self._mixed = dataset.marks.in_turn(self._relations), dataset.marks.mixed
        self._dev_weights = dataset.marks.weights([self._relations[row].corpus for row in self.dev])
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
            encoder, partial(dataset.words, self._relations), self.train, dataset.states.get(name)
        )
        self._encoder: KerasEncoder = resolve_name(f"gtsense.training.{encoder.trains_as}")(data)
        self.network = build_network(
            network, len(self._tables.features), gold.shape[1], *self._encoder.build()
        )
        self._model = with_marks(self.network, len(dataset.marks)) if dataset.marks else self.network
        if warm:
            warm.restore(self.network, self._tables)
            self._encoder.restore(warm.folder)
        # After a warm start, the L2 penalties pull each weight back to its initial value, and not to zero.
        penalties = {"surface": network.feature_penalty, "encoded": network.encoder_penalty}
        self._penalised = [
            (penalty, layer.kernel, tf.constant(layer.kernel.numpy()) if warm else None)
            for layer in self._model.layers
            if (penalty := penalties.get(layer.name.removesuffix(BY_CORPUS)))
        ]
        self._compile()

    def _compile(self) -> None:
        model, settings = self._model, self.settings
        steps_an_epoch, rate = -(-len(self.train) // settings.batch_size), settings.learning_rate
        schedule = (
            WarmUpAndDecay(rate, steps_an_epoch * settings.epochs) if settings.schedule == "linear" else rate
        )
        optimizer = keras.optimizers.SGD(schedule) if settings.optimizer == "sgd" else FusedAdam(schedule)
        self.learner = Learner(
            model, [(optimizer, model.trainable_weights)], settings.averaging * steps_an_epoch
        )
        inputs = {name: tf.TensorSpec(tensor.shape, tensor.dtype) for name, tensor in model.input.items()}
        targets = tf.TensorSpec((None, *self._targets.shape[1:]), tf.bool)
        self._step = self.learner.stepper(self._loss, [inputs, targets])
        self._logits = tf.function(lambda it: model(it), input_signature=[inputs], autograph=False)

    def _loss(self, inputs: Mapping[str, Any], targets: Any) -> tuple[Any, Any]:
        """The loss to minimise, and the summed cross-entropy."""
        total = tf.reduce_sum(sense_loss(self._model(inputs, training=True), targets))
        loss = total / self.settings.batch_size
        # Penalties are per corpus, not per relation, so a larger corpus is regularised less.
        for penalty, kernel, initial in self._penalised:
            change = kernel.value if initial is None else kernel.value - initial
            loss += penalty / len(self.train) * tf.nn.l2_loss(change)
        return loss, total

    def batches(self, epoch: int, random: np.random.Generator) -> list[np.ndarray]:
        return batches(self.train, self.settings.batch_size, self._encoder.lengths, random)

    def step(self, batch: np.ndarray, random: np.random.Generator) -> tuple[float, int]:
        # Some relations go without parses and positions, as much of users' input does.
        withheld = (random.random((len(batch), 1)) < self.settings.withhold) & self._optional
        inputs = self._surface.training_batch(batch, withheld) | self._encoder.batch(batch)
        return float(self._step(inputs | self._marks_of(batch), self._targets[batch])), len(batch)

    def inputs(self, rows: np.ndarray) -> dict[str, np.ndarray]:
        return self._surface.batch(rows) | self._encoder.batch(rows)

    def _marks_of(self, rows: np.ndarray, marked: bool = True) -> dict[str, np.ndarray]:
        marks = self._marks[rows] if marked else np.tile(self._mixed, (len(rows), 1))
        return {"corpora": marks} if marks.size else {}

    def dev_logits(self, marked: bool = False) -> np.ndarray:
        """As in prediction, unless each relation is `marked` with its corpus."""
        groups = batches(self.dev, self.settings.batch_size, self._encoder.lengths, np.random.default_rng(0))
        logits = np.concatenate([self._logits(self.inputs(it) | self._marks_of(it, marked)) for it in groups])
        self.check_finite(logits)
        return logits[np.argsort(np.concatenate(groups))]

    def validate(self) -> tuple[dict[str, float], float]:
        """The temperature is fitted on all corpora without their marks, so that it allows for their disagreement.

        The mix and the bonus for usual senses depart from dev's labels on purpose. The loss leaves them out, or it
        would favour the epoch that best undid them.
        """
        logits, allowed = self.dev_logits(), self.allowed[self.dev]
        temperature = calibrate(logits, allowed, self._dev_weights)[0]
        own = self.dev_logits(marked=True) if self._marks.size else logits
        loss = calibrate(own - self._surface.usual_bonus[self.dev], allowed, self._dev_weights)[1]
        labels = [self._scheme.senses[best] for best in logits.argmax(axis=1)]
        scores = score_labels([self._relations[row] for row in self.dev], labels, self._scheme)
        return {"dev_loss": loss, "dev_f1": scores.all.f1}, temperature

    def export(self, folder: Path, temperature: float) -> None:
        add_mark(self._model, self._mixed)
        surface = self.network.get_layer("surface").kernel
        surface.assign(surface.numpy().astype(np.float16))  # as the graph stores it, so both files agree
        self._encoder.export(folder)
        self._tables.save(folder / TABLES)
        export_network(self.network, temperature, folder / NETWORK_GRAPH)
        with_softmax(self.network, temperature).save(folder / NETWORK_KERAS)
