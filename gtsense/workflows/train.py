"""Train each network once, as one run."""

import time
from contextlib import suppress
from functools import partial
from pathlib import Path

from gtsense.corpora.corpus import Corpus
from gtsense.settings import NETWORKS, Settings
from gtsense.tracking import runs
from gtsense.tracking.results import log_epoch, log_settings, name_f1
from gtsense.tracking.store import STORE_FAULTS
from gtsense.training.base import Outset
from gtsense.training.dataset import Dataset
from gtsense.training.progress import Epoch, checkpoint_path
from gtsense.workflows.featurize import prepare
from gtsense.workflows.release import Release, Released, build_and_release


def train(
    corpus: Corpus, settings: Settings, release: Release, *, reuse: bool = False, outset: Outset | None = None
) -> Released:
    """Featurize, fit, score and register. With `reuse`, a finished run of the same inputs stands in."""
    release.check()
    prepared = prepare(corpus, settings, outset=outset)
    dataset, settings = prepared.dataset, prepared.dataset.settings
    inputs = runs.fingerprint("train", prepared.identity(), release.identity(corpus))
    if reuse and (released := runs.finished_result(inputs, Released)):
        return released

    with runs.command_run("train", prepared.run_name("train"), create=True) as run_id:
        prepared.log()
        log_settings(settings, dataset.components)
        runs.log_text(settings.portable().to_yaml(), "settings.yaml")
        released = build_and_release(dataset, partial(_fit, dataset), release, run_id)
        runs.log_result(released, inputs)
    # Only now: a kill while the other network trains, or a failing store, must not cost a finished one.
    for network in NETWORKS:
        checkpoint_path(dataset, network, settings).unlink(missing_ok=True)
    return released


def _fit(dataset: Dataset, network: str, settings: Settings, folder: Path) -> None:
    from gtsense.training.fitting import fit_network  # TensorFlow takes seconds to import

    def on_epoch(epoch: Epoch) -> None:
        with suppress(*STORE_FAULTS):  # a gap in a curve is no reason to lose the model
            log_epoch(f"{network}/", epoch.number, name_f1(network, epoch.metrics))

    start = time.monotonic()
    fit = fit_network(dataset, network, settings, folder, on_epoch, keep_checkpoint=True)
    seconds = round(time.monotonic() - start, 1)
    with suppress(*STORE_FAULTS):
        runs.log_metrics({f"{network}/best_epoch": fit.best_epoch, f"{network}/seconds": seconds})
