"""Options that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from gtsense.corpora.corpus import SAMPLE, Corpus
from gtsense.senses import CONLL_SCHEMES, OWN
from gtsense.settings import DEFAULT_PRESET, Settings, load_preset, parse_changes
from gtsense.tracking import DEFAULT_NAME

Decorator = Callable[[Callable[..., None]], Callable[..., None]]


def _together(*options: Decorator) -> Decorator:
    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


encoding_option = click.option("--encoding", default="utf-8", show_default=True, help="Of the input's text.")
senses_option = click.option(
    "--senses", type=click.Choice([*CONLL_SCHEMES, OWN]), help="The sense scheme.  [default: from the data]"
)
experiment_options = _together(
    click.option("--data", default=SAMPLE, show_default=True, help="sample, gdtb, a folder or a file."),
    click.option(
        "--preset",
        default=DEFAULT_PRESET,
        show_default=True,
        help="paper, fast, accurate, finetuned or a preset file.",
    ),
    click.option("--vectors", help="A word2vec file, google-news or corpus.  [default: the preset's]"),
    click.option("--seed", type=int, help="[default: the preset's]"),
    click.option("--set", "assignments", multiple=True, metavar="KEY=VALUE", help="Change a setting."),
    senses_option,
    encoding_option,
)
registration_options = _together(
    click.option("--name", default=DEFAULT_NAME, show_default=True, help="The registered model's name."),
    click.option(
        "--promote",
        type=click.Choice(["auto", "always", "never"]),
        default="auto",
        show_default=True,
        help="Whether the new version becomes the champion.",
    ),
    click.option("--output", type=click.Path(path_type=Path), help="Also write the bundle to this folder."),
)


def experiment(
    data: str,
    preset: str,
    vectors: str | None,
    seed: int | None,
    assignments: tuple[str, ...],
    senses: str | None,
    encoding: str,
) -> tuple[Corpus, Settings]:
    """The corpus and the settings that `experiment_options` name."""
    from gtsense.corpora import load_corpus

    flags: dict[str, Any] = {"vectors": vectors, "seed": seed}
    given = {key: value for key, value in flags.items() if value is not None}
    settings = load_preset(preset).changed(parse_changes(assignments) | given)
    return load_corpus(data, senses=senses, encoding=encoding), settings
