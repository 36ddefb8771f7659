"""One bundle's components at work: the probabilities of the senses that it learnt, and its parser."""

import logging
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from gtsense.core.errors import UsageError
from gtsense.core.processes import threaded_map
from gtsense.core.relation import Relation, Unmarked
from gtsense.core.senses import OWN
from gtsense.core.senses.view import View
from gtsense.core.settings import FINDER, GATE, NETWORKS, PASSES
from gtsense.model.bundle import BUILTIN, pretrained_of, read_manifest, verify
from gtsense.model.components import kind_of
from gtsense.model.features.encoders import encoder_of
from gtsense.model.features.encoders.base import Encoder, Map
from gtsense.model.features.groups import groups_on, needs
from gtsense.model.features.resources import Resources
from gtsense.model.features.text import Words, normaliser
from gtsense.model.finder.pairs import Reading, read_pair
from gtsense.model.finder.parser import Parser, StoredFinder
from gtsense.model.networks import Cascade, Network
from gtsense.text.connective_tables import NO_ENGLISH_TABLE, ConnectiveTables, read_table
from gtsense.text.language_codes import ENGLISH

log = logging.getLogger(__name__)


class Classifier:
    """A loaded bundle. `Model` decides which texts it gets, in which language, and which senses are shown."""

    def __init__(
        self,
        folder: Path,
        threads: int | None = None,
        encoder: Path | None = None,
        cache: Path | None = None,
        connective_table: Path | None = None,
    ) -> None:
        self.folder, self.encoder, self.cache, self._threads = folder, encoder, cache, threads
        self.manifest = manifest = read_manifest(folder)
        verify(folder, manifest)
        self._resources, self.connective_table = Resources.load(folder), connective_table
        tables = self._resources.connective_tables if manifest.text > 1 else ConnectiveTables.load()
        self.connective_tables = tables = tables.with_table(connective_table)
        if connective_table and manifest.text == 1 and read_table(connective_table).language == ENGLISH:
            raise UsageError(NO_ENGLISH_TABLE)
        self._normalise = normaliser(manifest.text, tables)
        self._encoders: dict[str, Encoder] = {}
        loaded = {
            name: kind_of(name).load(
                folder / name, manifest.settings.encoding(name), self._encoder(name), tables
            )
            for name in manifest.components
        }
        self._networks = {name: it for name, it in loaded.items() if isinstance(it, Network)}
        self._finder: StoredFinder | None = loaded.get(FINDER)
        self._finders: dict[Path, StoredFinder] = {}  # borrowed ones, by their bundles

    def _encoder(self, component: str) -> Encoder:
        """Components that read the same states share one copy."""
        settings = self.manifest.settings.encoding(component)
        pretrained = pretrained_of(self.folder, self.manifest, component, self.encoder)
        built = encoder_of(settings)(
            settings, self._resources, self.folder / component, pretrained, self.cache
        )
        return self._encoders.setdefault(built.key, built)

    @property
    def wants_parses(self) -> bool:
        return any("parses" in needs(groups_on(network.settings)) for network in self._networks.values())

    @property
    def cost(self) -> float:
        """Roughly the CPU seconds that a relation takes, for sizing chunks of work."""
        return max(network.encoder.seconds for network in self._networks.values())

    def prepare(self) -> list[Path]:
        """Download and build what the first prediction would, and return those folders of the cache."""
        return sorted({folder for encoder in self._encoders.values() for folder in encoder.prepare()})

    def probabilities(self, relations: Sequence[Relation]) -> tuple[np.ndarray, list[str | None] | None]:
        """A row for each relation, over the learnt senses. And the connectives, if the finder looked for any."""
        if self._finder and any(map(self._needs_finder, relations)):
            return self._read_and_label(relations)
        return self._probabilities(relations), None

    def _needs_finder(self, relation: Relation) -> bool:
        """In a language that the finder doesn't read, a pair stays as that language's rules have split it."""
        return type(relation) is Unmarked and (
            not relation.language or self.manifest.reads(relation.language)
        )

    def readings(self, relations: Sequence[Relation], may_swap: bool) -> list[list[Reading]]:
        """Each relation's likely ones, by the finder."""
        finder = self._finder
        assert finder

        def read(relation: Any) -> list[Reading]:
            return (
                read_pair(finder, relation, may_swap) if self._needs_finder(relation) else [Reading(relation)]
            )

        with threaded_map(self._threads if finder.encoder.needs else 1) as parallel_map:
            # One goes ahead, or each thread would load the graphs for itself.
            ahead = 1 + [*map(self._needs_finder, relations), True].index(True)
            return [*map(read, relations[:ahead]), *parallel_map(read, relations[ahead:])]

    def _read_and_label(self, relations: Sequence[Relation]) -> tuple[np.ndarray, list[str | None]]:
        """Each relation's probabilities over its likely readings, and each unmarked pair's connective."""
        groups = self.readings(
            relations, self.manifest.scheme.name != OWN
        )  # own labels have no known opposites
        readings, swapped, weights = zip(*(it for group in groups for it in group), strict=True)
        learnt = self._probabilities(readings)
        learnt = np.where(np.array(swapped)[:, None], learnt[:, self._opposites], learnt)
        starts = np.cumsum([0, *map(len, groups[:-1])])
        found = [
            it[0].relation.connective.text if type(given) is Unmarked else None
            for it, given in zip(groups, relations, strict=True)
        ]
        return np.add.reduceat(learnt * np.array(weights, np.float32)[:, None], starts), found

    @cached_property
    def _opposites(self) -> list[int]:
        scheme = self.manifest.scheme
        return [scheme.senses.index(scheme.opposite(sense)) for sense in scheme.senses]

    def parser(self, language: str, view: View) -> Parser:
        """With this bundle's finder, or else with the built-in one for the language."""
        finder = self._finder or self._borrowed(self._builtin_finder(language))
        one_pass = self._in_one_pass if self._networks.keys() >= PASSES.keys() else None
        scheme = self.manifest.scheme
        return Parser(
            finder, scheme, view, self._probabilities, one_pass, self.prepare, self.cost, self._threads
        )

    def _builtin_finder(self, language: str) -> Path:
        """In English, a model that needs no download keeps needing none."""
        if language != ENGLISH or self.manifest.settings.multilingual:
            return BUILTIN / "multilingual"
        return BUILTIN / (
            "accurate" if any(it.encoder for it in self.manifest.components.values()) else "fast"
        )

    def _borrowed(self, folder: Path) -> StoredFinder:
        if folder not in self._finders:
            kind = "one" if folder.name == "multilingual" else "English one"
            log.info("This model has no finder, so it borrows the %s of builtin:%s.", kind, folder.name)
            finder = Classifier(folder, None, self.encoder, self.cache, self.connective_table)._finder
            assert finder
            encoder = self._encoders.get(finder.encoder.key, finder.encoder)
            self._finders[folder] = StoredFinder(finder.folder, encoder, finder.connective_tables)
        return self._finders[folder]

    def _probabilities(self, relations: Sequence[Relation]) -> np.ndarray:
        explicit, non_explicit = (self._networks[name] for name in NETWORKS)
        if gate := self._networks.get(GATE):
            settled, temperature = (
                self.manifest.settings.shortcuts.settled,
                self.manifest.components[GATE].temperature,
            )
            return self._routed(relations, Cascade(gate, explicit, settled, temperature), non_explicit)
        return self._routed(relations, explicit, non_explicit)

    def _routed(
        self, relations: Sequence[Relation], *networks: Callable[[list[Words], Map], np.ndarray]
    ) -> np.ndarray:
        probabilities = np.empty((len(relations), len(self.manifest.scheme.senses)), np.float32)
        with threaded_map(self._threads) as parallel_map:
            for network, rows in zip(networks, _routes(relations), strict=True):
                if rows:
                    probabilities[rows] = network(
                        [self._normalise(relations[row]) for row in rows], parallel_map
                    )
        return probabilities

    def _in_one_pass(self, relations: Sequence[Relation], pooled: np.ndarray) -> np.ndarray:
        """From the finder's states. A close call is read again as a pair, and the two readings count alike."""
        probabilities = np.empty((len(relations), len(self.manifest.scheme.senses)), np.float32)
        for name, rows in zip(PASSES, _routes(relations), strict=True):
            if rows:
                texts = [self._normalise(relations[row]) for row in rows]
                probabilities[rows] = self._networks[name].given(texts, pooled[rows])
        ranked = np.sort(np.pad(probabilities, ((0, 0), (1, 0))), axis=1)
        close = np.flatnonzero(ranked[:, -1] - ranked[:, -2] < self.manifest.settings.shortcuts.reread)
        again = self._routed(
            [relations[row] for row in close.tolist()], *(self._networks[name] for name in NETWORKS)
        )
        both = np.sqrt(probabilities[close] * again)
        probabilities[close] = both / both.sum(axis=1, keepdims=True)
        return probabilities


def _routes(relations: Sequence[Relation]) -> list[list[int]]:
    """The rows of those with a connective, and of the others."""
    explicit = np.array([relation.explicit for relation in relations], bool)
    return [np.flatnonzero(chosen).tolist() for chosen in (explicit, ~explicit)]
