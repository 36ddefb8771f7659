from typing import Any

import click

from gtsense.cli.options import expect_a_kill, experiment_options, from_option, option, registration_options
from gtsense.workflows.options import Options


@click.command()
@experiment_options
@from_option
@option("seeds", "Train with so many seeds, and register the best on dev.", type=click.IntRange(1))
@registration_options
@option("predictions", "Write the labels of the test part, or else of dev, as CoNLL output.", metavar="FILE")
def train(**flags: Any) -> None:
    """Train a model, score it and register it."""
    from gtsense.workflows.train import train

    expect_a_kill()
    click.echo(train(Options.of(flags)).text())
