"""The `gtsense` command. Each subcommand is a module that imports its heavy parts only when it runs."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any

import click

from gtsense.core.errors import GtsenseError, UsageError, doing
from gtsense.core.libraries import naming_missing_libraries

COMMANDS = (
    "parse",
    "show",
    "study",
    "predict",
    "score",
    "validate",
    "compare",
    "report",
    "senses",
    "featurize",
    "train",
    "tune",
    "ablate",
    "convert",
    "register",
    "export",
)
_SWITCH = dict.fromkeys(["", "true", "yes", "on", "1"], True) | dict.fromkeys(
    ["false", "no", "off", "0"], False
)


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return getattr(import_module(f"gtsense.cli.{cmd_name}"), cmd_name) if cmd_name in COMMANDS else None

    def resolve_command(self, ctx: click.Context, args: list[str]) -> tuple[Any, Any, list[str]]:
        name, command, args = super().resolve_command(ctx, args)
        return (
            name,
            command,
            _from_mlflow(command, args) if command and "MLFLOW_RUN_ID" in os.environ else args,
        )

    def make_context(self, *arguments: Any, **options: Any) -> click.Context:
        with _reported():  # --help and --version print here
            return super().make_context(*arguments, **options)

    def invoke(self, ctx: click.Context) -> Any:
        with _reported():
            return super().invoke(ctx)


@contextmanager
def _reported() -> Iterator[None]:
    try:
        with doing("finish this command"), naming_missing_libraries():
            yield
    except UsageError as error:
        raise click.UsageError(str(error)) from error
    except GtsenseError as error:
        raise click.ClickException(str(error)) from error
    except BrokenPipeError:  # a reader such as `head` has all that it wants
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # or Python would fail on the same bytes at exit
        raise click.exceptions.Exit from None


def _from_mlflow(command: click.Command, args: list[str]) -> list[str]:
    """`mlflow run -P no_test=true` arrives as `--no_test true`."""
    named = ((name, option) for option in command.params for name in (*option.opts, *option.secondary_opts))
    options = {name: option for name, option in named if name.startswith("--")}
    words, kept = args.copy(), []
    while words:
        word = words.pop(0)
        option = options.get(name := word.replace("_", "-"))
        if not isinstance(option, click.Option):
            kept.append(word)
        elif not option.is_flag:
            kept += [name, words.pop(0)] if words else [name]
        elif not words or words[0].lower() not in _SWITCH or _SWITCH[words.pop(0).lower()]:
            kept.append(name)
        else:
            kept += option.opts if name in option.secondary_opts else option.secondary_opts
    return kept


def _show_version(context: click.Context, _: click.Parameter, asked: bool) -> None:
    if asked and not context.resilient_parsing:
        from gtsense.cli.version import version_text

        click.echo(version_text())
        context.exit()


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.option(
    "--version",
    is_flag=True,
    is_eager=True,
    expose_value=False,
    callback=_show_version,
    help="Show the version and the stored formats that it opens.",
)
def main() -> None:
    """Find discourse relations, and label their senses."""
    notices = logging.getLogger("gtsense")
    notices.handlers = [logging.StreamHandler()]
    notices.setLevel(logging.INFO)
    notices.propagate = False
