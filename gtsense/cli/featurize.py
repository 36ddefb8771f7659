from typing import Any

import click

from gtsense.cli.options import experiment, experiment_options


@click.command()
@experiment_options
def featurize(**options: Any) -> None:
    """Describe a corpus, and compute the features that `train` reuses."""
    corpus, settings = experiment(**options)

    from gtsense.tracking.features import featurize_run

    click.echo(featurize_run(corpus, settings).text())
