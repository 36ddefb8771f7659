"""The options of the commands that train, from the command line or from Python, and what they name."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import msgspec
from msgspec import Meta, Struct

from gtsense.corpora import GDTB, load_corpus
from gtsense.corpora.corpus import SAMPLE, Corpus
from gtsense.errors import UsageError
from gtsense.settings import DEFAULT_PRESET, FINDER, NETWORKS, Settings, load_preset, packaged_presets
from gtsense.tracking import DEFAULT_NAME

Promote = Literal["auto", "always", "never"]
Objective = Literal["loss", "f1"]
Networks = Literal["explicit", "non_explicit", "both", "finder"]


class Options(Struct, frozen=True, forbid_unknown_fields=True):
    """A field a flag, with its default. Sweeps store them, so they are plain values."""

    data: str = SAMPLE
    preset: str = DEFAULT_PRESET
    vectors: str | None = None
    seed: int | None = None
    set: dict[str, Any] = {}
    senses: str | None = None
    encoding: str = "utf-8"
    name: str = DEFAULT_NAME
    promote: Promote = "auto"
    output: str | None = None
    no_test: bool = False
    predictions: str | None = None
    trials: Annotated[int, Meta(ge=1)] = 6
    network: Networks = "both"
    objective: Objective = "loss"
    folds: Annotated[int, Meta(ge=2)] | None = None

    @classmethod
    def of(cls, values: Mapping[str, Any]) -> Self:
        """None stands for the default."""
        try:
            return msgspec.convert(_plain({key: it for key, it in values.items() if it is not None}), cls)
        except (msgspec.ValidationError, TypeError) as error:
            raise UsageError(f"Bad option: {error}. They are those of `gtsense tune --help`.") from error

    @property
    def networks(self) -> tuple[str, ...]:
        return NETWORKS if self.network == "both" else (self.network,)

    def experiment(self, base: Settings | None = None) -> tuple[Corpus, Settings]:
        """`base` stands in for the preset."""
        flags = {key: value for key in ("vectors", "seed") if (value := getattr(self, key)) is not None}
        flags |= {FINDER: True} if self.network == FINDER else {}
        settings = (base or load_preset(self.preset)).changed(self.set | flags)
        return load_corpus(self.data, senses=self.senses, encoding=self.encoding), settings

    def anchored(self, settings: Settings) -> dict[str, Any]:
        """The options in a form that means the same from another working folder."""
        names = {"data": (SAMPLE, GDTB), "preset": (*packaged_presets(),), "output": (None,)}
        paths = {key: getattr(self, key) for key in names if getattr(self, key) not in names[key]}
        files = {key: str(path.absolute()) for key, path in settings.files().items()}
        anchors = {key: str(Path(path).expanduser().absolute()) for key, path in paths.items()}
        return msgspec.to_builtins(self) | anchors | {"set": self.set | files, "vectors": None}


def _plain(values: dict[str, Any]) -> Any:
    """Callers from Python give paths, and numpy's numbers."""
    return msgspec.to_builtins(
        values, enc_hook=lambda it: it.item() if hasattr(it, "dtype") and not it.shape else os.fspath(it)
    )
