"""The fitting loop of every component: epochs, early stopping on dev, checkpoints, and export of the best epoch."""

import gc
import time
from collections.abc import Callable
from pathlib import Path
from pkgutil import resolve_name

from gtsense.core.settings import ADAPTERS, Settings
from gtsense.model.components import kind_of
from gtsense.training import lstm, network  # noqa: F401  (registers the layers of `network.keras` files)
from gtsense.training.adapters import AdapterTrainer
from gtsense.training.backend import keras
from gtsense.training.dataset import Dataset, Fold
from gtsense.training.learner import assign, values_of
from gtsense.training.progress import Epoch, Fit, Progress, load_checkpoint, report_epoch, save_checkpoint
from gtsense.training.trainer import Trainer


def build_trainer(dataset: Dataset, component: str, settings: Settings, fold: Fold = None) -> Trainer:
    """Build a component's network from the seed, after freeing the memory of the last one."""
    keras.utils.clear_session()
    gc.collect()
    keras.utils.set_random_seed(settings.seed)
    trainer = AdapterTrainer if component == ADAPTERS else resolve_name(kind_of(component).trainer)
    return trainer(dataset, component, settings, fold)


def fit_component(
    dataset: Dataset,
    component: str,
    settings: Settings,
    folder: Path | None,
    on_epoch: Callable[[Epoch], bool | None] | None = None,
    fold: Fold = None,
) -> Fit:
    """Train a component, and write its best epoch to `folder`. `on_epoch` ends training by returning True."""
    trainer = build_trainer(dataset, component, settings, fold)
    learner, checkpoint, epochs = trainer.learner, trainer.checkpoint, trainer.settings.epochs
    progress = Progress()

    def best() -> Epoch:
        return min(progress.history, key=trainer.rank)

    def validate(number: int, **train_metrics: float) -> Epoch:
        with learner.averaged():
            metrics, temperature = trainer.validate()
            progress.history.append(Epoch(number, train_metrics | metrics, temperature))
            if best().number == number:
                progress.best_weights = values_of(learner.weights)
        return progress.history[-1]

    if checkpoint and (saved := load_checkpoint(checkpoint)):
        progress = saved[0]
        assign(learner.state, saved[1])
        del saved
    elif trainer.may_stay_unchanged:
        validate(0)

    done = [epoch for epoch in progress.history if epoch.number]
    number, stop = len(done), any([on_epoch and on_epoch(epoch) for epoch in done])  # noqa: C419
    while (
        not stop and number < epochs and not (number and number - best().number >= trainer.settings.patience)
    ):
        number, began = number + 1, time.monotonic()
        epoch = validate(number, train_loss=trainer.train_epoch(number))
        if checkpoint:
            save_checkpoint(checkpoint, progress, values_of(learner.state))
        report_epoch(component, epoch, epochs, time.monotonic() - began)
        stop = bool(on_epoch and on_epoch(epoch))

    if folder is not None:
        folder.mkdir(parents=True, exist_ok=True)
        assign(learner.weights, progress.best_weights)
        trainer.export(folder, best().temperature)
    if checkpoint:
        checkpoint.unlink(missing_ok=True)
    return Fit(best().metrics["dev_loss"], best().metrics["dev_f1"], number, best().number)
