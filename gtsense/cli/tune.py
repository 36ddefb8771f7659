from typing import Any, get_args

import click

from gtsense.cli.options import (
    expect_a_kill,
    experiment_options,
    from_option,
    option,
    registration_options,
)
from gtsense.workflows.options import Networks, Objective


@click.command()
@experiment_options
@from_option
@option("trials", "For each network.", type=click.IntRange(1))
@option(
    "network", "Which to search: both means the two that label senses.", type=click.Choice(get_args(Networks))
)
@option("objective", "Cross-entropy or F1.", type=click.Choice(get_args(Objective)))
@option("folds", "Cross-validate on train, by document, and not on dev.", type=click.IntRange(2))
@option(
    "workers", "Trials at a time.  [default: 1, or as many as Spark has room for]", type=click.IntRange(1)
)
@option("spark", "Run the trials on Spark's executors.", metavar="MASTER")
@click.option(
    "--resume",
    metavar="RUN_ID",
    help="Go on with a sweep, which remembers all options but --workers, --spark and --force.",
)
@registration_options
def tune(resume: str | None, **flags: Any) -> None:
    """Search for the best settings, and register the winner."""
    from gtsense.workflows.tune import tune

    expect_a_kill()
    click.echo(tune(flags, resume).text())
