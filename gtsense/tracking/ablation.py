"""Add the feature groups one at a time, as in Table 2 of the paper."""

import logging
from collections.abc import Iterator, Sequence
from functools import partial

import mlflow
from msgspec import Struct

from gtsense.corpora.corpus import Corpus
from gtsense.settings import NETWORKS, Settings
from gtsense.tracking.features import log_network_settings, prepare
from gtsense.tracking.runs import (
    command_run,
    fingerprint,
    finished_result,
    log_metrics,
    log_params,
    log_result,
    nested_run,
)
from gtsense.tracking.store import check_store
from gtsense.tracking.trials import log_epoch, log_fits
from gtsense.training.worker import Worker

log = logging.getLogger(__name__)


class Row(Struct, frozen=True):
    """One network's scores on dev with this row's group and all those above it."""

    network: str
    label: str
    dev_f1: float
    dev_loss: float
    run_id: str


class Ablation(Struct, frozen=True):
    run_id: str
    rows: list[Row]

    def table(self) -> str:
        """In Markdown."""
        lines = ["| network | features | dev F1 | change | dev cross-entropy |", "|---|---|---:|---:|---:|"]
        for above, row in zip([None, *self.rows], self.rows, strict=False):
            change = f"{row.dev_f1 - above.dev_f1:+.4f}" if above and above.network == row.network else ""
            network = "" if change else row.network.replace("_", "-")
            lines.append(f"| {network} | {row.label} | {row.dev_f1:.4f} | {change} | {row.dev_loss:.4f} |")
        return "\n".join(lines)


def ablate(
    corpus: Corpus, settings: Settings, networks: Sequence[str] = NETWORKS, *, reuse: bool = False
) -> Ablation:
    """Train a nested run for each row. With `reuse`, finished runs of the same inputs stand in."""
    check_store(create=True)
    prepared = prepare(corpus, settings)
    settings = prepared.dataset.settings
    mark = fingerprint("ablate", prepared.identity(), list(networks))
    if reuse and (ablation := finished_result(mark, Ablation)):
        return ablation

    rows = []
    with (
        command_run("ablate", f"ablate {settings.preset} on {corpus.name}", create=True) as run_id,
        Worker(prepared.dataset) as worker,
    ):
        prepared.log()
        log_network_settings(settings)
        for network in prepared.learnable(networks):
            for step, (label, own) in enumerate(_steps(settings, network)):
                row_mark = fingerprint("ablation row", prepared.identity(), network, step)
                row = finished_result(row_mark, Row) if reuse else None
                rows.append(row or _train_row(worker, network, step, label, own, row_mark))
                log_metrics({f"{network}/dev_f1": rows[-1].dev_f1}, step)
        ablation = Ablation(run_id, rows)
        mlflow.log_text(ablation.table() + "\n", "ablation.md")
        log_result(ablation, mark)
    return ablation


def _steps(settings: Settings, network: str) -> Iterator[tuple[str, Settings]]:
    own = settings.network(network)
    groups = [group for group, on in own.features.items() if on]
    alone = "no features" if own.encoder == "none" else f"{own.encoder} alone"
    for step, label in enumerate([alone, *(f"+ {group}" for group in groups)]):
        yield label, settings.changed({f"{network}.features.{group}": False for group in groups[step:]})


def _train_row(worker: Worker, network: str, step: int, label: str, settings: Settings, mark: str) -> Row:
    name = f"{network} {step}: {label}"
    log.info("%s", name)
    with nested_run(name, {"network": network}) as run_id:
        log_params({"network": network} | settings.flat(network))
        fit = worker.fit(network, settings, None, partial(log_epoch, ""))
        log_fits([fit])
        row = Row(network, label, fit.dev_f1, fit.dev_loss, run_id)
        log_result(row, mark)
    return row
