"""Featurize a corpus, and log what went into a run: data, features and settings."""

import logging
import time
from collections.abc import Sequence
from dataclasses import dataclass

import mlflow

from gtsense.corpora.corpus import Corpus
from gtsense.corpora.summary import Summary, summarise
from gtsense.errors import GtsenseError
from gtsense.settings import NETWORKS, Settings
from gtsense.tracking.runs import command_run, log_metrics, log_params
from gtsense.training.dataset import Dataset, featurize

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Prepared:
    dataset: Dataset
    summary: Summary
    seconds: float

    def text(self) -> str:
        coverage = (f"{name}: {share:.1%}" for name, share in self.dataset.coverage.items())
        return "\n".join([self.summary.text(), "", *coverage]).rstrip()

    def identity(self) -> tuple[object, ...]:
        """What a run's fingerprint takes from its input."""
        return self.dataset.corpus.digest, self.dataset.key, self.dataset.settings.portable()

    def learnable(self, networks: Sequence[str]) -> list[str]:
        """Those of the networks that have relations to train on and to be judged by."""
        parts = self.dataset.corpus.parts
        routes = [{"explicit" if r.explicit else "non_explicit" for r in parts[p]} for p in ("train", "dev")]
        for network in networks:
            if not all(network in taken for taken in routes):
                log.info("Train or dev has no relation for the %s network, so it is not studied.", network)
        found = [network for network in networks if all(network in taken for taken in routes)]
        if not found:
            raise GtsenseError("No network is left to study. Choose another --network, or other data.")
        return found

    def log(self) -> None:
        """Log to the active run."""
        corpus, settings = self.dataset.corpus, self.dataset.settings.portable()
        shared = {key: getattr(settings, key) for key in Settings.__struct_fields__ if key not in NETWORKS}
        log_params({"data": corpus.name, "data_digest": corpus.digest, "senses": corpus.scheme.name} | shared)
        mlflow.set_tags({"features_key": self.dataset.key, "features_reused": self.dataset.reused})
        coverage = {f"coverage/{name}": value for name, value in self.dataset.coverage.items()}
        log_metrics(self.summary.metrics() | coverage | {"featurize_seconds": round(self.seconds, 1)})
        mlflow.log_text(self.text() + "\n", "data.txt")


def prepare(corpus: Corpus, settings: Settings, *, brief: bool = False) -> Prepared:
    """Describe the corpus, which shows a wrong one before any long work, and featurize it."""
    summary = summarise(corpus)
    if not brief:
        log.info("%s\n", summary.text())
    start = time.monotonic()
    dataset = featurize(corpus, settings)
    prepared = Prepared(dataset, summary, time.monotonic() - start)
    if not brief and (coverage := prepared.text().removeprefix(summary.text()).strip()):
        log.info("%s", coverage)
    how = "Reused the cached features" if dataset.reused else "Computed and cached the features"
    log.info("%s %s in %.1f s.", how, dataset.key[:12], prepared.seconds)
    return prepared


def featurize_run(corpus: Corpus, settings: Settings) -> Prepared:
    """Featurize as a step of its own."""
    prepared = prepare(corpus, settings, brief=True)
    with command_run("featurize", f"featurize {settings.preset} on {corpus.name}", create=True):
        prepared.log()
    return prepared


def log_network_settings(settings: Settings) -> None:
    """Log both networks' settings to the active run, under the keys that `--set` takes."""
    log_params({f"{name}.{key}": value for name in NETWORKS for key, value in settings.flat(name).items()})
