"""Train one network, stopping early on dev."""

import gc
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from pkgutil import resolve_name

import msgspec
import numpy as np
from tqdm import tqdm

from gtsense.core.settings import FINDER, QUICK, Settings
from gtsense.model.bundle import NETWORK_GRAPH, NETWORK_KERAS, TABLES
from gtsense.model.features.encoders import encoder_of
from gtsense.model.features.examples import Surface, Tables
from gtsense.model.features.groups import GROUPS
from gtsense.model.features.resources import Resources
from gtsense.model.features.text import normaliser
from gtsense.scoring import score_labels
from gtsense.training.backend import keras
from gtsense.training.batches import batches, split_rows
from gtsense.training.calibration import allowed_senses, calibrate
from gtsense.training.dataset import Dataset, for_scheme
from gtsense.training.encoders import KerasEncoder, TrainingData
from gtsense.training.export import export_network
from gtsense.training.finder.fitting import fit_finder
from gtsense.training.learner import Learner, assign, values_of
from gtsense.training.network import build_network, with_softmax
from gtsense.training.progress import (
    Diverged,
    Epoch,
    Fit,
    Progress,
    checkpoint_path,
    load_checkpoint,
    report_epoch,
    save_checkpoint,
)
from gtsense.training.starting_model import shared_senses
from gtsense.training.unrelated import UNRELATED, real_odds
from gtsense.training.warm_start import WarmStart


class Training:
    """A network with its data, ready to learn."""

    def __init__(
        self, dataset: Dataset, name: str, settings: Settings, fold: tuple[int, int] | None = None
    ) -> None:
        keras.utils.clear_session()
        gc.collect()
        keras.utils.set_random_seed(settings.seed)
        self._name, self._seed, self._scheme = name, settings.seed, dataset.corpus.scheme
        self.settings = network = for_scheme(settings, self._scheme).network(name)
        self._relations = dataset.splits[name].relations
        self.train, self.dev = split_rows(dataset.splits[name], fold)
        if not network.unrelated:  # it may share the relations of a network that has made-up ones
            self.train = self.train[[self._relations[row].type != UNRELATED for row in self.train]]

        senses = self._scheme.senses
        self.allowed = allowed_senses(self._relations, self._scheme)
        gold = (self.allowed / self.allowed.sum(axis=1, keepdims=True)).astype(np.float32)
        gold[np.setdiff1d(np.arange(len(gold)), self.train)] = 0

        examples = dataset.examples(name)
        self._optional = np.array(
            [GROUPS[group].needs in ("parses", "positions") for group in examples.hashed.groups], bool
        )
        self._tables = replace(
            Tables.fit(examples, self.train, gold, network), offsets=real_odds(self._relations, gold)
        )
        base, inherited = dataset.base, None
        if base and base.has(name):
            inherited = WarmStart(base.folder / name, shared_senses(base.manifest.scheme, self._scheme))
            seen = Tables.fit(examples, self.train, gold, msgspec.structs.replace(network, usual_count=0))
            self._tables = inherited.tables(self._tables, seen.prior)
        self._surface = Surface(examples, self._tables, network, gold)
        encoder = encoder_of(network)(
            network, Resources.load(dataset.folder), pretrained=dataset.pretrained_for(name)
        )
        texts = [*map(normaliser(dataset.text, encoder.resources.connective_tables), self._relations)]
        data = TrainingData(encoder, texts, self.train, gold, dataset.states.get(name))
        self._encoder: KerasEncoder = resolve_name(f"gtsense.training.{encoder.trains_as}")(data)
        self.network = build_network(network, len(self._tables.features), len(senses), *self._encoder.build())
        trainer = self._encoder.trainer(self.network)
        if inherited:
            inherited.restore(self.network, self._tables)
            self._encoder.restore(inherited.folder)
        self.learner = Learner(trainer, self._encoder.pretrained, network, len(self.train), bool(inherited))

    def inputs(self, rows: np.ndarray) -> dict[str, np.ndarray]:
        return self._surface.batch(rows) | self._encoder.batch(rows)

    def learn(self, epoch: int) -> float:
        """One pass over train; returns its mean cross-entropy."""
        random, total = np.random.default_rng([self._seed, epoch]), 0.0
        groups = batches(self.train, self.settings.batch_size, self._encoder.lengths, random)
        for rows in tqdm(
            groups, f"{self._name} epoch {epoch}", unit="batch", leave=False, delay=1, disable=None
        ):
            # Some relations go without parses and positions, as much of users' input does.
            withheld = (random.random((len(rows), 1)) < self.settings.withhold) & self._optional
            targets = {"senses": self.allowed[rows], **self._encoder.targets(rows)}
            inputs = self._surface.training_batch(rows, withheld) | self._encoder.batch(rows)
            total += float(self.learner.step(inputs, targets))
            self._check(total)
        return total / len(self.train)

    def dev_logits(self) -> np.ndarray:
        groups = batches(self.dev, self.settings.batch_size, self._encoder.lengths, np.random.default_rng(0))
        logits = np.concatenate([self.learner.logits(self.inputs(rows)) for rows in groups])
        self._check(logits)
        return logits[np.argsort(np.concatenate(groups))]

    def validate(self) -> tuple[dict[str, float], float]:
        """Dev's scores with the temperature that suits it best, and that temperature."""
        logits = self.dev_logits()
        temperature, loss = calibrate(logits, self.allowed[self.dev])
        if (lead := self._surface.usual_lead[self.dev]).any():
            # It goes against dev's habits on purpose, so the epoch that best undid it would be chosen.
            loss = calibrate(logits - lead, self.allowed[self.dev])[1]
        labels = [self._scheme.senses[best] for best in logits.argmax(axis=1)]
        scores = score_labels([self._relations[row] for row in self.dev], labels, self._scheme)
        return {"dev_loss": loss, "dev_f1": scores.all.f1}, temperature

    def _check(self, numbers: float | np.ndarray) -> None:
        if not np.isfinite(numbers).all():
            raise Diverged(
                f"The {self._name} network diverged at learning rate {self.settings.learning_rate:g}. "
                f"Lower it with --set {QUICK.get(self._name, self._name)}.learning_rate=…"
            )

    def export(self, folder: Path, temperature: float) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        kept = self._encoder.export(self.network, folder)
        self._tables.save(folder / TABLES)
        export_network(kept, temperature, folder / NETWORK_GRAPH)
        with_softmax(kept, temperature).save(folder / NETWORK_KERAS)


def fit_component(
    dataset: Dataset,
    network: str,
    settings: Settings,
    folder: Path | None,
    on_epoch: Callable[[Epoch], bool | None] | None = None,
    fold: tuple[int, int] | None = None,
    *,
    keep_checkpoint: bool = False,
) -> Fit:
    """Train, and write the best epoch's network to `folder`. `on_epoch` returning True ends training.

    With `keep_checkpoint`, the caller deletes the last checkpoint once the network is safe elsewhere.
    """
    if network == FINDER:
        return fit_finder(
            dataset.documents["train"],
            dataset.documents["dev"],
            settings,
            folder,
            on_epoch,
            fold,
            dataset.teacher,
            dataset.base.folder / FINDER if dataset.base and dataset.base.has(FINDER) else None,
        )
    training = Training(dataset, network, settings, fold)
    epochs, patience = training.settings.epochs, training.settings.patience
    learner, progress = training.learner, Progress()
    checkpoint = (
        checkpoint_path(dataset, network, settings, fold) if training.settings.trained_layers else None
    )
    if checkpoint and (saved := load_checkpoint(checkpoint)):
        progress = saved[0]
        assign(learner.state, saved[1])
        del saved
    stop = any([on_epoch(epoch) for epoch in progress.history]) if on_epoch else False  # noqa: C419

    while not stop and len(progress.history) < epochs and not progress.stalled(patience):
        number, start = len(progress.history) + 1, time.monotonic()
        train_loss = training.learn(number)
        with learner.averaged():
            metrics, temperature = training.validate()
            epoch = Epoch(number, {"train_loss": train_loss, **metrics}, temperature)
            progress.history.append(epoch)
            if progress.best is epoch:
                progress.best_weights = values_of(learner.weights)
        if checkpoint:
            save_checkpoint(checkpoint, progress, values_of(learner.state))
        report_epoch(network, epoch, epochs, time.monotonic() - start)
        stop = bool(on_epoch and on_epoch(epoch))

    best = progress.best
    if folder is not None:
        assign(learner.weights, progress.best_weights)
        surface = training.network.get_layer("surface").kernel
        surface.assign(surface.numpy().astype(np.float16))  # most of a bundle, which stores it so
        training.export(folder, best.temperature)
    if checkpoint and not keep_checkpoint:
        checkpoint.unlink(missing_ok=True)
    return Fit(best.metrics["dev_loss"], best.metrics["dev_f1"], len(progress.history), best.number)
