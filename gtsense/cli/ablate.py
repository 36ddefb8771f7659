from typing import Any

import click

from gtsense.cli.options import expect_a_kill, experiment_options, force_option, option
from gtsense.core.settings import NETWORKS
from gtsense.workflows.options import Options


@click.command()
@experiment_options
@option("network", "Which to study.", type=click.Choice([*NETWORKS, "both"]))
@option("output", "Also write the Markdown table to this file.", metavar="FILE")
@force_option
def ablate(**flags: Any) -> None:
    """Add the feature groups one at a time, and tabulate the scores on dev."""
    from gtsense.workflows.ablate import ablate

    expect_a_kill()
    click.echo(ablate(Options.of(flags)).table())
