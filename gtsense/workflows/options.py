"""The options of the commands that train, from the command line or from Python, and what they name."""

import logging
import os
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

import msgspec
from msgspec import Meta, Struct

from gtsense.core.errors import UsageError
from gtsense.core.settings import DEFAULT_PRESET, FINDER, NETWORKS, Settings, load_preset, packaged_presets
from gtsense.corpora import GDTB, load_corpus
from gtsense.corpora.corpus import SAMPLE, Corpus
from gtsense.corpora.joining import join
from gtsense.text.language_codes import ENGLISH, NONE
from gtsense.tracking import DEFAULT_NAME

if TYPE_CHECKING:
    from gtsense.training.starting_model import StartingPoint

Promote = Literal["auto", "always", "never"]
Objective = Literal["loss", "f1"]
Networks = Literal["explicit", "non_explicit", "both", "finder"]

log = logging.getLogger(__name__)


class Options(Struct, frozen=True, forbid_unknown_fields=True, dict=True):
    """One field for each flag, with its default. Sweeps store them, so they are plain values."""

    data: str | tuple[str, ...] = SAMPLE
    preset: str = DEFAULT_PRESET  # empty for that of the starting model
    from_: str | None = None
    language: str | None = None
    connective_table: str | None = None
    vectors: str | None = None
    seed: int | None = None
    set: dict[str, Any] = {}
    senses: str | None = None
    encoding: str = "utf-8"
    columns: str | dict[str, str] | None = None
    sheet: str | None = None
    name: str = DEFAULT_NAME
    promote: Promote = "auto"
    output: str | None = None
    no_test: bool = False
    predictions: str | None = None
    trials: Annotated[int, Meta(ge=1)] = 6
    network: Networks = "both"
    objective: Objective = "loss"
    folds: Annotated[int, Meta(ge=2)] | None = None
    seeds: Annotated[int, Meta(ge=1)] = 1
    workers: Annotated[int, Meta(ge=1)] | None = None
    spark: str | None = None
    force: bool = False

    @classmethod
    def of(cls, values: Mapping[str, Any]) -> Self:
        """None stands for the default."""
        given = {key: it for key, it in values.items() if it is not None}
        try:
            return msgspec.convert(_plain(({"preset": ""} if "from_" in given else {}) | given), cls)
        except (msgspec.ValidationError, TypeError) as error:
            raise UsageError(f"Bad option: {error}. They are those of `gtsense tune --help`.") from error

    @property
    def networks(self) -> tuple[str, ...]:
        return NETWORKS if self.network == "both" else (self.network,)

    @property
    def sources(self) -> tuple[str, ...]:
        return (self.data,) if isinstance(self.data, str) else self.data

    def path(self, option: str) -> Path | None:
        return Path(name).expanduser() if (name := getattr(self, option)) else None

    @property
    def outputs(self) -> list[Path]:
        return [path for option in ("output", "predictions") if (path := self.path(option))]

    def identity(self, corpus: Corpus) -> tuple[object, ...]:
        """What a run's fingerprint takes from here: the model's name, and the parts that are scored."""
        return self.name, None if self.no_test else corpus.digests

    def experiment(
        self, preset: Settings | None = None, needs_test: bool = False, migrate: bool = True
    ) -> tuple[Corpus, Settings]:
        """Load the corpus and the settings. A `preset` takes the place of the one that is named."""
        from gtsense.text.connective_tables import NO_ENGLISH_TABLE, language_for

        flags = {key: value for key in ("vectors", "seed") if (value := getattr(self, key)) is not None}
        flags |= {FINDER: True} if self.network == FINDER else {}
        if not self.sources:
            raise UsageError("--data names no corpus. Give at least one.")
        preset, start = preset or (load_preset(self.preset) if self.preset else None), self.starting_point
        settings = (start.base.settings(preset) if start.base else preset or load_preset()).changed(
            self.set | flags
        )
        if migrate and settings.trains_whole_layers:
            log.info("Adapters take the place of trained_layers. A checkpoint of whole layers starts again.")
            settings = settings.migrated()
        assumed = NONE if settings.multilingual else ENGLISH
        if start.base and start.base.language is not None:
            assumed = start.base.language
        language = language_for(self.language, start.table)
        detect = language is None
        if language is not None and len(self.sources) > 1:  # it is for those that don't name their own
            assumed = language
            language = None
        reading: dict[str, Any] = {
            "senses": self.senses,
            "encoding": self.encoding,
            "language": language,
            "columns": self.columns,
            "sheet": self.sheet,
            "detect": detect,
            "needs_test": needs_test,
        }
        corpus = join(
            [
                load_corpus(it, assumed=assumed, connective_tables=start.connective_tables, **reading)
                for it in self.sources
            ]
        )
        if start.table and corpus.language == ENGLISH and not settings.multilingual:
            raise UsageError(NO_ENGLISH_TABLE)
        if start.base:
            start.base.check(corpus, settings)
        return corpus, settings

    @cached_property
    def starting_point(self) -> "StartingPoint":
        # Imported late, because `gtsense --help` imports this file.
        from gtsense.training.starting_model import StartingModel, StartingPoint
        from gtsense.workflows.loading import choose

        model = None if self.from_ is None else StartingModel(*choose(self.from_)[:2])
        return StartingPoint.of(model, self.path("connective_table"))

    def with_absolute_paths(self, settings: Settings) -> dict[str, Any]:
        """The options in a form that means the same from another working folder, and when an alias has moved."""

        def place(path: str | None, *names: str) -> str | None:
            return path if not path or path in names else str(Path(path).expanduser().absolute())

        data, base = [place(it, SAMPLE, GDTB) for it in self.sources], self.starting_point.base
        files = {key: str(path.absolute()) for key, path in settings.files().items()}
        return msgspec.to_builtins(self) | {
            "data": data[0] if len(data) == 1 else data,
            "preset": place(self.preset, *packaged_presets()),
            "from_": base and (place(base.name) if Path(base.name).expanduser().is_dir() else base.name),
            "connective_table": place(self.connective_table),
            "output": place(self.output),
            "set": self.set | files,
            "vectors": None,
        }


def _plain(values: dict[str, Any]) -> Any:
    """Callers from Python give paths, and numpy's numbers."""
    return msgspec.to_builtins(
        values, enc_hook=lambda it: it.item() if hasattr(it, "dtype") and not it.shape else os.fspath(it)
    )
