from pathlib import Path
from typing import Any

import click

from gtsense.cli.options import encoding_option, force_option


@click.command()
@click.argument("counts", type=click.Path(dir_okay=False, path_type=Path))
@click.argument("out", type=click.Path())
@click.option(
    "--by",
    metavar="COLUMN|folder",
    help="The column with each document's group, or the first folder of its name.  [default: one group]",
)
@click.option(
    "--corrected",
    metavar="CORPUS",
    type=click.Path(exists=True, path_type=Path),
    help="A random sample of the documents, corrected. The rates then allow for the model's errors.",
)
@click.option(
    "--only",
    metavar="SENSE",
    multiple=True,
    help="Study just this sense or top class, which makes for fewer comparisons. It may be given several times.",
)
@click.option(
    "--relations",
    type=click.Choice(["all", "with-connective", "without-connective"]),
    default="all",
    show_default=True,
    help="Which to count. The model is far less sure of those without a connective.",
)
@click.option(
    "--differences", metavar="FILE", help="Also write a table of every difference between two groups."
)
@encoding_option
@force_option
@click.option("--no-track", is_flag=True, help="Log no run, even where a tracking store exists.")
def study(**options: Any) -> None:
    """Compare groups of documents by how often each sense occurs in them.

    COUNTS is the table of `gtsense parse --summary`. OUT is an .html page, or a table of each group's rates per
    1,000 words with their 95% intervals. What differs is also printed.
    """
    from gtsense.workflows.study import StudyOptions, study

    click.echo(study(StudyOptions(**options)))
