from pathlib import Path
from typing import Any

import click

from gtsense.cli.options import expect_a_kill, experiment_options, option
from gtsense.core.settings import NETWORKS
from gtsense.core.storage import check_file, whole_file
from gtsense.workflows.options import Options


@click.command()
@experiment_options
@option("network", "Which to study.", type=click.Choice([*NETWORKS, "both"]))
@click.option("--output", type=Path, metavar="FILE", help="Also write the Markdown table to this file.")
def ablate(output: Path | None, **flags: Any) -> None:
    """Add the feature groups one at a time, and tabulate the scores on dev."""
    if output:
        check_file(output, "--output")
    options = Options.of(flags)
    corpus, settings = options.experiment()

    from gtsense.workflows.ablate import ablate

    expect_a_kill()
    table = ablate(corpus, settings, options.networks, starting_point=options.starting_point).table()
    click.echo(table)
    if output:
        with whole_file(output) as draft:
            draft.write_text(table + "\n", encoding="utf-8")
