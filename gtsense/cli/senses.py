import click

from gtsense.cli.options import level_option
from gtsense.core.senses import PDTB3, SCHEMES
from gtsense.core.senses.glossary import ROLES, glossary


@click.command()
@click.option(
    "--senses",
    type=click.Choice(list(SCHEMES)),
    default=PDTB3.name,
    show_default=True,
    help="The sense scheme.",
)
@level_option
def senses(senses: str, level: int | None) -> None:
    """Explain each sense in plain words, with an example."""
    scheme = SCHEMES[senses]
    click.echo(f"{scheme.name}: {scheme.definition.about}\n{ROLES}\nThe examples are model-labelled.")
    for gloss in glossary(scheme, level):
        click.echo(f"\n{gloss.sense}: {gloss.name}\n    {gloss.example}")
