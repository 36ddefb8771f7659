from pathlib import Path

import click

from gtsense.cli.options import encoding_option
from gtsense.errors import GtsenseError
from gtsense.senses import CONLL_SCHEMES

MAX_FAULTS = 50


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

    result = validate_output(output, CONLL_SCHEMES[senses] if senses else None, encoding)
    if not result.faults:
        click.echo(f"{output} is valid: {result.relations:,} relations, senses {result.scheme.name}.")
        return
    shown = result.faults[:MAX_FAULTS]
    listing = "".join(f"\n{output}, line {line}: {fault}" for line, fault in shown)
    more = f"\n... and {len(result.faults) - len(shown):,} more" if len(shown) < len(result.faults) else ""
    raise GtsenseError(f"{output} is not a valid CoNLL output.{listing}{more}")
