import logging
from pathlib import Path
from typing import Any

import click

from gtsense.cli.options import expect_a_kill
from gtsense.cli.register import edition_options

log = logging.getLogger(__name__)


@click.command()
@edition_options
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
def export(folder: Path, **edition: Any) -> None:
    """Write a trained model as an MLflow model folder, which needs no store.

    MODEL is builtin:fast, builtin:accurate, builtin:multilingual, a bundle's folder or an MLflow URI.
    """
    from gtsense.workflows.publish import Edition, export

    expect_a_kill()
    export(Edition(**edition), folder.expanduser())
    log.info("Wrote the MLflow model to %s.", folder)
