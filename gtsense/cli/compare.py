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
from gtsense.cli.score import FILE, json_option, mode_option, output_of_option


@click.command()
@click.argument("gold", type=FILE)
@click.argument("a", type=FILE)
@click.argument("b", type=FILE)
@click.option("--seed", type=click.IntRange(0), default=0, show_default=True, help="Of the bootstrap.")
@click.option("--resamples", type=click.IntRange(100, 1_000_000), default=10_000, show_default=True)
@mode_option
@output_of_option
@json_option
@senses_option
@level_option
@language_option
@encoding_option
@columns_option
@sheet_option
def compare(gold: Path, a: Path, b: Path, seed: int, resamples: int, as_json: bool, **reading: Any) -> None:
    """Test whether two systems' F1 differs.

    A and B are their predictions for GOLD, or their parses of its texts. A positive difference means that B is better.
    """
    from gtsense.scoring.files import evaluate_files
    from gtsense.scoring.significance import compare_systems

    comparison = compare_systems(*evaluate_files(gold, [a, b], **reading), resamples=resamples, seed=seed)
    click.echo(
        json.dumps(comparison.as_dict(), indent=1) if as_json else f"A: {a}\nB: {b}\n\n{comparison.table()}"
    )
