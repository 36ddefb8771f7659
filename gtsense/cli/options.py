"""Options that several commands share."""

import os
import signal
import tempfile
from collections.abc import Callable
from functools import partial
from typing import Any, get_args

import click

from gtsense.core.processes import ONE_THREAD
from gtsense.core.senses import LEVELS, SCHEME_NAMES
from gtsense.core.settings import parse_changes
from gtsense.core.storage import scratch_folder
from gtsense.text.language_codes import code_of
from gtsense.workflows.options import Options, Promote

Decorator = Callable[[Callable[..., None]], Callable[..., None]]


def option(name: str, help: str, **details: Any) -> Decorator:
    """A field of `Options`. It stays None unless it is given, so that a resumed sweep can tell."""
    default = getattr(Options(), name)
    help += f"  [default: {default}]" if default else ""
    return click.option(f"--{name.strip('_').replace('_', '-')}", name, help=help, default=None, **details)


def together(*options: Decorator) -> Decorator:
    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def language_option_with(help: str) -> Decorator:
    return option(
        "language", help, metavar="CODE", callback=lambda *it: None if it[2] is None else code_of(it[2])
    )


encoding_option = click.option("--encoding", default="utf-8", show_default=True, help="Of the input's text.")
force_option = click.option(
    "--force", is_flag=True, help="Replace an output file even if it was edited, or is no earlier output."
)
senses_option = option(
    "senses", "The sense scheme.  [default: from the data]", type=click.Choice(SCHEME_NAMES)
)
level_option = click.option(
    "--level",
    type=click.IntRange(min(LEVELS), max(LEVELS)),
    metavar="1|2|3",
    help="The depth of the senses: 1 gives the top classes.  [default: the finest]",
)
language_option = language_option_with(
    "The text's language, such as de or deu.  [default: detected, else the model's]"
)
table_option = option("connective_table", "Your own table of one language's connectives.", metavar="FILE")
columns_option = option(
    "columns",
    "A table's names for the fields, as in arg1=sentence1,arg2=sentence2,sense=label.",
    metavar="FIELD=NAME,...",
)
sheet_option = option(
    "sheet", "A workbook's sheet.  [default: the one with the needed columns]", metavar="NAME"
)
from_option = option("from_", "Start from this model, and take its preset.", metavar="MODEL")
experiment_options = together(
    option(
        "data",
        "sample, gdtb, a folder or a file. It may be given several times.",
        multiple=True,
        callback=lambda *it: it[2][0] if len(it[2]) == 1 else it[2] or None,
    ),
    option("preset", "paper, fast, accurate, multilingual, finetuned or a preset file."),
    option("vectors", "A word2vec file, google-news or corpus.  [default: the preset's]"),
    option("seed", "[default: the preset's]", type=int),
    option(
        "set",
        "Change a setting.",
        multiple=True,
        metavar="KEY=VALUE",
        callback=lambda *it: parse_changes(it[2]),
    ),
    senses_option,
    language_option,
    table_option,
    option("encoding", "Of the input's text."),
    columns_option,
    sheet_option,
)
registration_options = together(
    option("name", "The registered model's name."),
    option("promote", "Whether the new version becomes the champion.", type=click.Choice(get_args(Promote))),
    option("output", "Also write the bundle to this folder.", type=click.Path()),
    option("no_test", "Leave the test and blind parts unscored.", is_flag=True),
    force_option,
)


def job_options(done: str, senses: str, formats: str, columns: Decorator = columns_option) -> Decorator:
    """The arguments and options of a command that runs a batch job: the fields of `workflows.jobs.JobOptions`."""
    return together(
        click.argument("source", metavar="IN"),
        click.argument("target", metavar="OUT"),
        click.option(
            "--model",
            help="builtin:fast, builtin:accurate, builtin:multilingual, a bundle's folder or an MLflow URI.  "
            "[default: $GTSENSE_MODEL, else the store's champion, else the built-in one for the language]",
        ),
        language_option,
        table_option,
        click.option(
            "--senses", type=click.Choice(SCHEME_NAMES), help=f"The sense scheme.  [default: {senses}]"
        ),
        level_option,
        click.option("--probabilities", is_flag=True, help="Also write the probability of every sense."),
        click.option(
            "--workers", type=click.IntRange(min=1), help="Cores to use.  [default: all that are allowed]"
        ),
        click.option(
            "--on-error",
            type=click.Choice(["fail", "skip"]),
            default="fail",
            show_default=True,
            help=f"With skip, what is bad goes to OUT.rejects.jsonl and the rest is {done}.",
        ),
        force_option,
        click.option("--no-track", is_flag=True, help="Log no run, even where a tracking store exists."),
        click.option(
            "--spark", metavar="MASTER", help="Run on Spark. IN may then be a glob, and OUT is a folder."
        ),
        encoding_option,
        click.option("--format", help=formats),
        columns,
        sheet_option,
        click.option(
            "--encoder", metavar="FOLDER", help="The model's pretrained encoder, instead of a download."
        ),
    )


def use_one_thread() -> None:
    """A job is spread over processes. Call this before numpy is imported."""
    os.environ.update(ONE_THREAD)


def expect_a_kill() -> None:
    """SIGTERM acts as Ctrl-C, which closes the open runs. Libraries' temporary files go into a scratch folder,
    which the next run removes after SIGKILL."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    context = click.get_current_context()
    context.call_on_close(partial(setattr, tempfile, "tempdir", tempfile.tempdir))
    tempfile.tempdir = str(context.with_resource(scratch_folder()))
