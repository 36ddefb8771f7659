import json
from pathlib import Path
from typing import Any

import click

from gtsense.cli.options import (
    columns_option,
    encoding_option,
    language_option,
    level_option,
    senses_option,
    sheet_option,
)

FILE = click.Path(path_type=Path)
mode_option = click.option(
    "--mode",
    type=click.Choice(["supplementary", "scorer"]),
    default="supplementary",
    show_default=True,
    help="The official sense-only track, which needs a prediction for every relation, or scorer.py, "
    "which takes the files as they are.",
)
output_of_option = click.option(
    "--output-of",
    type=click.Choice(["parse", "predict"]),
    help="The command that wrote the predictions.  [default: told from their fields]",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON instead of a table.")


@click.command()
@click.argument("gold", type=FILE)
@click.argument("predicted", type=FILE)
@mode_option
@output_of_option
@json_option
@click.option(
    "--table",
    type=click.Choice(["markdown", "latex"]),
    help="Print the table for a paper, under its signature.",
)
@senses_option
@level_option
@language_option
@encoding_option
@columns_option
@sheet_option
def score(gold: Path, predicted: Path, mode: str, as_json: bool, table: str | None, **reading: Any) -> None:
    """Score predictions against gold senses, or parsed documents against their corpus.

    CoNLL files get the official CoNLL-2016 figures. In text pairs and DISRPT files each row counts by itself.
    The output of `parse` is scored on connectives, arguments and whole relations, by default at level 2.
    """
    from gtsense.scoring.files import evaluate_files
    from gtsense.scoring.tables import paper_table, text_table

    if as_json and table:
        raise click.UsageError("--json and --table each say what to print. Give one of them.")
    (evaluation,) = evaluate_files(gold, [predicted], mode=mode, main_track=mode == "scorer", **reading)
    if as_json:
        click.echo(json.dumps(evaluation.as_dict(), indent=1))
    else:
        click.echo(paper_table(evaluation, table) if table else text_table(evaluation))
