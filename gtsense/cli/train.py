import signal
from pathlib import Path
from typing import Any, Literal

import click

from gtsense.cli.options import Decorator, experiment, experiment_options, registration_options

no_test_option = click.option("--no-test", is_flag=True, help="Leave the test and blind parts unscored.")


def output_file(flag: str, help: str) -> Decorator:
    """An option for a file that is written after long work, and so is checked before it."""

    def check(context: click.Context, _: click.Parameter, path: Path | None) -> Path | None:
        if path and not path.absolute().parent.is_dir():
            raise click.BadParameter(f"The folder {path.parent} doesn't exist. Create it first.")
        return path

    kind = click.Path(dir_okay=False, writable=True, path_type=Path)
    return click.option(flag, type=kind, callback=check, help=help)


def end_runs_on_sigterm() -> None:
    """Treat SIGTERM as Ctrl-C, which closes the open runs. By default it would leave them RUNNING."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)


@click.command()
@experiment_options
@registration_options
@no_test_option
@output_file("--predictions", help="Write the labels of the test part, or else of dev, as CoNLL output.")
def train(
    name: str,
    promote: Literal["auto", "always", "never"],
    output: Path | None,
    no_test: bool,
    predictions: Path | None,
    **options: Any,
) -> None:
    """Train a model, score it and register it."""
    data = Path(options["data"]).expanduser().resolve()
    if predictions and predictions.exists() and predictions.resolve().is_relative_to(data):
        raise click.BadParameter("It would overwrite a file of the corpus.", param_hint="--predictions")
    corpus, settings = experiment(**options)

    from gtsense.tracking.release import Release
    from gtsense.tracking.train import train

    end_runs_on_sigterm()
    click.echo(train(corpus, settings, Release(name, promote, output, not no_test, predictions)).text())
