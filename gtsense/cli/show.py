from pathlib import Path
from typing import Any

import click

from gtsense.cli.options import encoding_option, force_option, option, senses_option, sheet_option


@click.command()
@click.argument("corpus", type=click.Path(exists=True, path_type=Path))
@click.argument("page", metavar="OUT.html")
@click.option(
    "--summary", metavar="FILE", help="Also write a table with each document's count of each sense."
)
@click.option(
    "--texts",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    metavar="FOLDER",
    help="The .txt files that the table's rows point into.  [default: text/ beside the table]",
)
@senses_option
@encoding_option
@option("columns", "The table's column of senses, as in sense=label.", metavar="sense=NAME")
@sheet_option
@force_option
def show(**options: Any) -> None:
    """Draw a table of relations as a reading page, in which they can be corrected.

    CORPUS is a folder with relations.csv (or .tsv, .xlsx, .jsonl) beside text/, a CoNLL folder with raw/, or any
    table that `parse` wrote.
    """
    from gtsense.workflows.show import ShowOptions, show

    show(ShowOptions(**options))
