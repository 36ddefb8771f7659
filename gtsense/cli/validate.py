from pathlib import Path

import click

from gtsense.cli.options import encoding_option
from gtsense.core.senses import CONLL_SCHEMES


@click.command()
@click.argument("output", type=click.Path(path_type=Path))
@click.option(
    "--senses", type=click.Choice(list(CONLL_SCHEMES)), help="[default: the one that most senses belong to]"
)
@encoding_option
def validate(output: Path, senses: str | None, encoding: str) -> None:
    """Check a CoNLL output by the official validator's rules.

    Prints each fault with its line, and exits with 1 if there is one.
    """
    from gtsense.scoring.validation import validate_output

    relations, scheme = validate_output(output, CONLL_SCHEMES[senses] if senses else None, encoding)
    click.echo(f"{output} is valid: {relations:,} relations, senses {scheme.name}.")
