"""Describe a corpus and compute its features: the first step of every workflow."""

import logging
import time
from collections.abc import Sequence
from dataclasses import dataclass

from gtsense.core.errors import GtsenseError
from gtsense.core.settings import ADAPTERS, Settings
from gtsense.corpora.corpus import Corpus
from gtsense.corpora.summary import CorpusSummary, summarise
from gtsense.tracking import runs
from gtsense.tracking.results import log_epoch, log_inputs
from gtsense.tracking.store import check_store
from gtsense.training import featurize as features
from gtsense.training.adaptation import adapter_epochs
from gtsense.training.dataset import Dataset
from gtsense.workflows.options import Options

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class PreparedData:
    dataset: Dataset
    summary: CorpusSummary
    seconds: float

    def coverage(self) -> str:
        return "\n".join(f"{name}: {share:.1%}" for name, share in self.dataset.coverage.items())

    def text(self) -> str:
        return f"{self.summary.text()}\n\n{self.coverage()}".rstrip()

    def identity(self) -> tuple[object, ...]:
        """What a run's fingerprint takes from its input."""
        dataset, settings = self.dataset, self.dataset.settings.portable()
        return (
            dataset.corpus.digest,
            dataset.key,
            settings.identity(),
            *[settings.finder] * bool(dataset.documents),
        )

    def run_name(self, command: str) -> str:
        return f"{command} {self.dataset.settings.preset} on {self.dataset.corpus.name}"

    def with_examples(self, networks: Sequence[str]) -> list[str]:
        """Those of the networks that have relations to train on and to be judged by."""
        found = [network for network in networks if self.dataset.has_examples(network)]
        for network in set(networks) - set(found):
            log.info("Train or dev has no relation for the %s network, so it is not studied.", network)
        if not found:
            raise GtsenseError("No network is left to study. Choose another --network, or other data.")
        return found

    def log(self) -> None:
        log_inputs(self.dataset, self.text(), self.seconds)
        for epoch in adapter_epochs(self.dataset):
            log_epoch(f"{ADAPTERS}/", epoch.number, epoch.metrics)


def prepare(
    corpus: Corpus, settings: Settings, options: Options, *, brief: bool = False, text: int | None = None
) -> PreparedData:
    """Check the store, summarise the corpus and compute its features. With `brief`, the summary is not shown."""
    check_store(create=True)
    summary = summarise(corpus)
    if not brief:
        log.info("%s\n", summary.text())
    start = time.monotonic()
    dataset = features.featurize(corpus, settings, text, starting_point=options.starting_point)
    prepared = PreparedData(dataset, summary, time.monotonic() - start)
    if dataset.coverage and not brief:
        log.info("%s", prepared.coverage())
    done = "Reused the cached features" if dataset.reused else "Computed and cached the features"
    log.info("%s %s in %.1f s.", done, dataset.key[:12], prepared.seconds)
    return prepared


def featurize(options: Options) -> PreparedData:
    prepared = prepare(*options.experiment(), options, brief=True)
    with runs.command_run("featurize", prepared.run_name("featurize")):
        prepared.log()
        # Only here: in a training run they would bury its scores.
        coverage = {f"coverage/{name}": share for name, share in prepared.dataset.coverage.items()}
        runs.log_metrics(prepared.summary.metrics() | coverage)
    return prepared
