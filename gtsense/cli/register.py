from typing import Any, get_args

import click

from gtsense.cli.options import expect_a_kill, language_option_with, level_option, table_option, together
from gtsense.core.senses import SCHEME_NAMES
from gtsense.tracking import DEFAULT_NAME
from gtsense.workflows.options import Promote

# The fields of `ServedModel`.
serving_options = together(
    click.argument("model"),
    click.option(
        "--senses",
        type=click.Choice(SCHEME_NAMES),
        help="The sense scheme that it answers in.  [default: as in predict and parse]",
    ),
    level_option,
    language_option_with("The language that it takes all its texts to be in.  [default: detected for each]"),
    table_option,
    click.option(
        "--with-encoder", is_flag=True, help="Include the pretrained encoder, for machines without a network."
    ),
)


@click.command()
@serving_options
@click.option("--name", default=DEFAULT_NAME, show_default=True, help="The registered model's name.")
@click.option(
    "--promote",
    type=click.Choice(get_args(Promote)),
    default="auto",
    show_default=True,
    help="Whether it becomes the champion. With auto it does if there is none, or one of the sample corpus.",
)
def register(name: str, promote: Promote, **flags: Any) -> None:
    """Register a trained model, ready to serve.

    MODEL is builtin:fast, builtin:accurate, builtin:multilingual, a bundle's folder or an MLflow URI.
    """
    from gtsense.workflows.publish import ServedModel, register

    expect_a_kill()
    click.echo(register(ServedModel(**flags), name, promote))
