import logging
from pathlib import Path
from typing import Any

import click

from gtsense.cli.options import expect_a_kill, force_option
from gtsense.cli.register import serving_options

log = logging.getLogger(__name__)


@click.command()
@serving_options
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
@force_option
def export(folder: Path, force: bool, **flags: Any) -> None:
    """Write a trained model as an MLflow model folder, which needs no store.

    MODEL is builtin:fast, builtin:accurate, builtin:multilingual, a bundle's folder or an MLflow URI.
    """
    from gtsense.workflows.publish import ServedModel, export

    expect_a_kill()
    export(ServedModel(**flags), folder.expanduser(), force)
    log.info("Wrote the MLflow model to %s.", folder)
