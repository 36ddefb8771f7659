from pathlib import Path
from typing import Any

import click

from gtsense.cli.options import experiment, experiment_options
from gtsense.cli.train import end_runs_on_sigterm, output_file
from gtsense.cli.tune import network_option, networks_of
from gtsense.storage import whole_file


@click.command()
@experiment_options
@network_option
@output_file("--output", help="Also write the Markdown table to this file.")
def ablate(network: str, output: Path | None, **options: Any) -> None:
    """Add the feature groups one at a time, and tabulate the scores on dev."""
    corpus, settings = experiment(**options)

    from gtsense.tracking.ablation import ablate

    end_runs_on_sigterm()
    table = ablate(corpus, settings, networks_of(network)).table()
    click.echo(table)
    if output:
        with whole_file(output) as draft:
            draft.write_text(table + "\n", encoding="utf-8")
