"""The `gtsense` command. Each subcommand is a module that imports its heavy parts only when it runs."""

import logging
from importlib import import_module
from typing import Any

import click

from gtsense.errors import GtsenseError, UsageError

COMMANDS = (
    "predict",
    "score",
    "validate",
    "compare",
    "report",
    "featurize",
    "train",
    "tune",
    "ablate",
    "convert",
)


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return getattr(import_module(f"gtsense.cli.{cmd_name}"), cmd_name) if cmd_name in COMMANDS else None

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except UsageError as error:
            raise click.UsageError(str(error)) from error
        except BrokenPipeError:
            raise  # click ends quietly
        except (GtsenseError, OSError) as error:
            raise click.ClickException(str(error)) from error


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="gtsense")
def main() -> None:
    """Label the sense of discourse relations."""
    notices = logging.getLogger("gtsense")
    notices.handlers = [logging.StreamHandler()]
    notices.setLevel(logging.INFO)
    notices.propagate = False
