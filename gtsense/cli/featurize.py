from typing import Any

import click

from gtsense.cli.options import experiment_options
from gtsense.workflows.options import Options


@click.command()
@experiment_options
def featurize(**flags: Any) -> None:
    """Describe a corpus, and compute the features that `train` reuses."""
    corpus, settings = Options.of(flags).experiment()

    from gtsense.workflows.featurize import featurize

    click.echo(featurize(corpus, settings).text())
