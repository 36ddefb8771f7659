"""Add the feature groups one at a time, as in Table 2 of the paper."""

import logging
from collections.abc import Iterator
from functools import partial

from msgspec import Struct

from gtsense.core.outputs import Kind, check_replaceable, record_output
from gtsense.core.settings import FINDER, Settings
from gtsense.core.storage import check_file, whole_file
from gtsense.model.features.groups import groups_on
from gtsense.tracking import runs
from gtsense.tracking.results import log_epoch, log_fits, log_settings, with_network_f1
from gtsense.tracking.trials import network_run
from gtsense.training.worker import Worker
from gtsense.workflows.featurize import prepare
from gtsense.workflows.options import Options

log = logging.getLogger(__name__)

TABLE = Kind("table of an ablation", rb"\A\| network \| features \|")


class AblationRow(Struct, frozen=True):
    """One network's scores on dev with this row's group and all those above it."""

    network: str
    label: str
    dev_f1: float
    dev_loss: float
    run_id: str


class Ablation(Struct, frozen=True):
    run_id: str
    rows: list[AblationRow]

    def table(self) -> str:
        """In Markdown."""
        lines = ["| network | features | dev F1 | change | dev cross-entropy |", "|---|---|---:|---:|---:|"]
        for above, row in zip([None, *self.rows], self.rows, strict=False):
            change = f"{row.dev_f1 - above.dev_f1:+.4f}" if above and above.network == row.network else ""
            network = "" if change else row.network.replace("_", "-")
            lines.append(f"| {network} | {row.label} | {row.dev_f1:.4f} | {change} | {row.dev_loss:.4f} |")
        return "\n".join(lines)


def ablate(options: Options, *, reuse: bool = False) -> Ablation:
    """Train a nested run for each row. With `reuse`, take rows from finished runs of the same inputs."""
    if output := options.path("output"):
        check_file(output, "--output")
        check_replaceable(output, TABLE, options.force)
    corpus, settings = options.experiment()
    data = prepare(corpus, settings.changed({FINDER: False, "shortcuts.settled": 0}), options)
    inputs = runs.fingerprint("ablate", data.identity(), options.networks)
    if reuse and (ablation := runs.finished_result(inputs, Ablation, options.outputs)):
        return ablation

    rows = []
    with runs.command_run("ablate", data.run_name("ablate")) as run_id, Worker(data.dataset) as worker:
        data.log()
        log_settings(data.dataset.settings)
        for network in data.with_examples(options.networks):
            for step, (label, reduced) in enumerate(_steps(data.dataset.settings, network)):
                row_inputs = runs.fingerprint("ablation row", data.identity(), network, step)
                row = runs.finished_result(row_inputs, AblationRow) if reuse else None
                rows.append(row or _train_row(worker, network, step, label, reduced, row_inputs))
                log_epoch(f"{network}/", step, with_network_f1(network, {"dev_f1": rows[-1].dev_f1}))
        ablation = Ablation(run_id, rows)
        runs.log_text(ablation.table() + "\n", "ablation.md")
        if output:
            with whole_file(output) as draft:
                draft.write_bytes(f"{ablation.table()}\n".encode())
            record_output(output, TABLE)
        runs.log_result(ablation, inputs, options.outputs)
    return ablation


def _steps(settings: Settings, network: str) -> Iterator[tuple[str, Settings]]:
    groups, encoder = groups_on(settings.network(network)), settings.network(network).encoder
    alone = "no features" if encoder == "none" else f"{encoder} alone"
    for step, label in enumerate([alone, *(f"+ {group}" for group in groups)]):
        yield label, settings.changed({f"{network}.features.{group}": False for group in groups[step:]})


def _train_row(
    worker: Worker, network: str, step: int, label: str, settings: Settings, inputs: str
) -> AblationRow:
    name = f"{network} {step}: {label}"
    log.info("%s", name)
    with network_run(name, network, settings) as run_id:
        fit = worker.fit(network, settings, None, partial(log_epoch, ""))
        log_fits([fit])
        row = AblationRow(network, label, fit.dev_f1, fit.dev_loss, run_id)
        runs.log_result(row, inputs)
    return row
