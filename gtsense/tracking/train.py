"""Train both networks once, as one run."""

import time
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import mlflow

from gtsense.corpora.corpus import Corpus
from gtsense.settings import NETWORKS, Settings
from gtsense.tracking.features import log_network_settings, prepare
from gtsense.tracking.release import Release, Released, release
from gtsense.tracking.runs import command_run, fingerprint, finished_result, log_metrics, log_result
from gtsense.tracking.store import check_store
from gtsense.training.progress import Epoch, checkpoint_path


def train(corpus: Corpus, settings: Settings, how: Release, *, reuse: bool = False) -> Released:
    """Featurize, fit, score and register. With `reuse`, a finished run of the same inputs stands in."""
    how.check()
    check_store(create=True)
    prepared = prepare(corpus, settings)
    dataset, settings = prepared.dataset, prepared.dataset.settings
    mark = fingerprint("train", prepared.identity(), how.identity(corpus))
    if reuse and (released := finished_result(mark, Released)):
        return released

    from gtsense.training.fitting import fit_network

    with (
        command_run("train", f"train {settings.preset} on {corpus.name}", create=True) as run_id,
        TemporaryDirectory() as scratch,
    ):
        prepared.log()
        log_network_settings(settings)
        mlflow.log_text(settings.portable().to_yaml(), "settings.yaml")
        networks = {network: Path(scratch, network) for network in NETWORKS}
        for network, folder in networks.items():
            start = time.monotonic()
            on_epoch = partial(_log_epoch, network)
            fit = fit_network(dataset, network, settings, folder, on_epoch, keep_checkpoint=True)
            seconds = round(time.monotonic() - start, 1)
            log_metrics({f"{network}/best_epoch": fit.best_epoch, f"{network}/seconds": seconds})
        released = release(dataset, settings, networks, Path(scratch), how, run_id)
        log_result(released, mark)
    # Only now: a kill while the other network trains, or a failing store, must not cost a finished one.
    for network in NETWORKS:
        checkpoint_path(dataset, network, settings).unlink(missing_ok=True)
    return released


def _log_epoch(network: str, epoch: Epoch) -> None:
    log_metrics({f"{network}/{name}": value for name, value in epoch.metrics.items()}, epoch.number)
