"""The model that `--from` names: the settings, senses and connective tables that a new model takes from it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
from msgspec.structs import replace

from gtsense.core.errors import GtsenseError, UsageError
from gtsense.core.relation import Relation, Unmarked
from gtsense.core.senses import OWN, SCHEMES, Scheme, Spelling, fold
from gtsense.core.settings import COMPONENTS, FINDER, NETWORKS, Settings
from gtsense.core.storage import without_folder
from gtsense.corpora.corpus import Corpus
from gtsense.model.bundle import (
    BUILTIN,
    ENCODER,
    Manifest,
    StartedFrom,
    bundle_digest,
    pretrained_of,
    read_manifest,
    verify,
)
from gtsense.model.classifier import Classifier
from gtsense.model.features.encoders import encoder_of
from gtsense.model.features.resources import Resources
from gtsense.model.features.transformer.weights import EncoderFiles
from gtsense.text.connective_tables import ConnectiveTables
from gtsense.text.language_codes import MANY, NONE

# A new corpus is usually small: it needs more steps an epoch, and weights that stay near the old ones.
BATCH_SIZE, ENCODER_PENALTY, FINDER_RATE = 16, 1.5, 5e-4
# The built-in models' own values of these suit only corpora as large as theirs.
SMALL_CORPUS = {"epochs": 12, "finder.epochs": 8, "min_count": 2, "max_features": 100_000}

_ENCODER_SHAPE = {"layers", "word_head", *(f"lstm{number}" for number in range(1, 7))}
_FINDER_SHAPE = ("embedding", "width", "depth", "argument_lstm")


@dataclass(frozen=True)
class StartingModel:
    folder: Path
    name: str

    @cached_property
    def manifest(self) -> Manifest:
        return read_manifest(self.folder)

    @property
    def record(self) -> StartedFrom:
        return StartedFrom(without_folder(self.name), bundle_digest(self.folder))

    @property
    def language(self) -> str | None:
        """The language to assume for a corpus that names none."""
        return NONE if self.manifest.language == MANY else self.manifest.language

    def has(self, component: str) -> bool:
        return component in self.manifest.components

    def kept_components(self, settings: Settings, trained: Sequence[str]) -> list[str]:
        """Those that the new model takes unchanged: a finder that was neither trained nor switched off."""
        return (
            [FINDER] if self.has(FINDER) and FINDER not in trained and settings.finder.fitted is None else []
        )

    def pretrained(self, component: str) -> EncoderFiles | None:
        return pretrained_of(self.folder, self.manifest, component) if self.has(component) else None

    def has_own_encoder(self, component: str) -> bool:
        """In a bundle of format 1 or 2, a network may hold a fine-tuned copy of the transformer."""
        return (self.folder / component / ENCODER).is_dir()

    def frozen_encoder(self) -> EncoderFiles | None:
        """The transformer that its components share, with any adapters."""
        names = (name for name in self.manifest.components if not self.has_own_encoder(name))
        return next(filter(None, map(self.pretrained, names)), None)

    def _shape(self, settings: Settings) -> dict[str, object]:
        shape: dict[str, object] = {
            "multilingual": settings.multilingual,
            "adapters.rank": settings.adapters.rank,
        }
        for name in NETWORKS:
            network = settings.network(name)
            keys = ["encoder", "dense1", "dense2", *sorted(_ENCODER_SHAPE & {*encoder_of(network).keys})]
            shape |= {f"{name}.{key}": getattr(network, key) for key in keys}
            if encoder_of(network).needs == "transformer":
                shape["transformer"] = settings.portable().transformer
        return shape | {
            f"{FINDER}.{key}": getattr(settings.finder, key) for key in _FINDER_SHAPE * self.has(FINDER)
        }

    def settings(self, preset: Settings | None = None) -> Settings:
        """Its own settings or the preset's, adapted to further training on a small corpus."""
        own = self.manifest.settings.changed(SMALL_CORPUS if self.folder.parent == BUILTIN else {})
        settings = replace(
            (preset or own).migrated(), adapters=own.adapters, mix={}, calibration_mix={}, labelled_like={}
        )
        fixed = {
            f"{section}.search.{key}": None
            for section, _, key in (it.partition(".") for it in self._shape(settings))
            if section in COMPONENTS
        }
        capped: dict[str, object] = {"finder.learning_rate": min(settings.finder.learning_rate, FINDER_RATE)}
        for name in NETWORKS:
            network = settings.network(name)
            capped[f"{name}.batch_size"] = min(network.batch_size, BATCH_SIZE)
            if encoder_of(network).needs == "transformer":
                capped[f"{name}.encoder_penalty"] = max(network.encoder_penalty, ENCODER_PENALTY)
        return settings.changed({"unrelated": 0, FINDER: None} | capped | fixed)

    def check(self, corpus: Corpus, settings: Settings) -> None:
        manifest, now = self.manifest, self._shape(settings)
        verify(self.folder, manifest)
        for key, value in self._shape(manifest.settings).items():
            if now.get(key, value) != value:
                raise UsageError(
                    f"--from {self.name} has {key}={value}, and can't go on with {now[key]}. "
                    "Leave out --preset and that setting, or train from nothing."
                )
        if unread := [it for it in corpus.languages if not manifest.reads(it)]:
            known = " and ".join(manifest.languages) or manifest.language
            raise GtsenseError(
                f"--from {self.name} reads only the language {known}, and {corpus.name} is in "
                f"{unread[0] or 'none'}. Start from builtin:multilingual."
            )
        if not shared_senses(manifest.scheme, corpus.scheme).any():
            raise GtsenseError(
                f"--from {self.name} has no sense in common with {corpus.name}: it has such as "
                f"{manifest.scheme.senses[0]!r}, and the corpus such as {corpus.scheme.senses[0]!r}. "
                "Give some senses the model's names, or train from nothing."
            )

    def as_read(self, relations: Sequence[Relation], scheme: Scheme, table: Path | None) -> list[Relation]:
        """Split the connective off unmarked pairs with its finder, as the new model will at prediction."""
        if not (self.has(FINDER) and any(type(it) is Unmarked for it in relations)):
            return list(relations)
        classifier, read = Classifier(self.folder, connective_table=table), []
        for given, (best, *_) in zip(
            relations, classifier.readings(relations, scheme.name != OWN), strict=True
        ):
            senses = tuple(map(scheme.opposite, given.senses)) if best.swapped else given.senses
            read.append(replace(best.relation, id=given.id, type=given.type, senses=senses))
        return read


@dataclass(frozen=True)
class StartingPoint:
    """The inputs of training besides the corpus and settings: a starting model and connective tables."""

    base: StartingModel | None = None
    connective_tables: ConnectiveTables = field(default_factory=ConnectiveTables.load)
    table: Path | None = None  # the user's own table, which `connective_tables` includes

    @classmethod
    def of(cls, base: StartingModel | None, connective_table: Path | None) -> Self:
        """The starting model's tables replace the packaged ones, and the user's table replaces both."""
        inherited = Resources.load(base.folder).connective_tables.files if base else {}
        tables = ConnectiveTables({**ConnectiveTables.load().files, **inherited})
        return cls(base, tables.with_table(connective_table), connective_table)


def _names(scheme: Scheme, sense: str) -> Iterator[tuple[Scheme | None, str]]:
    if scheme.name != OWN:
        yield scheme, sense
        return
    yield None, fold(sense)
    yield from ((it, full) for it in SCHEMES.values() for full in it.expand(Spelling(it).of(sense)))


def shared_senses(old: Scheme, new: Scheme) -> np.ndarray:
    """A matrix of old senses by new ones: True where they are the same, or one is a subtype of the other."""

    def with_coarser(scheme: Scheme, sense: str) -> tuple[set[object], set[object]]:
        names = [*_names(scheme, sense)]
        coarser = ((to, it.counterpart(name, to)) for it, name in names if it for to in SCHEMES.values())
        return {*names}, {*names, *coarser}

    olds, news = ([with_coarser(it, sense) for sense in it.senses] for it in (old, new))
    return np.array([[bool(a & wide_b or b & wide_a) for b, wide_b in news] for a, wide_a in olds])
