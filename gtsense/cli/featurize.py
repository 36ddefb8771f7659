from typing import Any

import click

from gtsense.cli.options import experiment_options, from_option
from gtsense.workflows.options import Options


@click.command()
@experiment_options
@from_option
def featurize(**flags: Any) -> None:
    """Describe a corpus, and compute the features that `train` reuses."""
    from gtsense.workflows.featurize import featurize

    click.echo(featurize(Options.of(flags)).text())
