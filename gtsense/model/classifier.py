"""Label relations with a bundle, and parse texts with it. Nothing here imports TensorFlow."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any, overload

import numpy as np

from gtsense.core.errors import UsageError
from gtsense.core.processes import threaded_map
from gtsense.core.relation import Connected, Prediction, Relation, Unmarked
from gtsense.core.senses import OWN
from gtsense.core.senses.view import View
from gtsense.core.settings import FINDER, GATE, NETWORKS, PASSES
from gtsense.io.frames import relations_in, texts_in
from gtsense.io.naming import Spec
from gtsense.model.bundle import BUILTIN, pretrained_of, read_manifest, verify
from gtsense.model.features.encoders import encoder_of
from gtsense.model.features.encoders.base import Encoder, Map
from gtsense.model.features.groups import groups_on, needs
from gtsense.model.features.resources import Resources
from gtsense.model.features.text import Words, normaliser
from gtsense.model.finder.pairs import Reading, read_pair
from gtsense.model.finder.parsed import ParsedDocument
from gtsense.model.finder.parser import Parser, StoredFinder
from gtsense.model.networks import Cascade, Network
from gtsense.text.connective_tables import NO_ENGLISH_TABLE, ConnectiveTables, read_table
from gtsense.text.language_choice import Languages
from gtsense.text.language_codes import ENGLISH, code_of

_CHUNK = 1024  # relations read ahead: enough to find arguments of like length

log = logging.getLogger(__name__)


class Classifier:
    """A loaded model. `gtsense.load` makes one.

    The folder `encoder` stands in for a transformer on the hub. `senses` and `level` pick the view. `finder` is
    the bundle whose finder it parses with, if it has none. `language` is that of its texts, and `connective_table`
    a file that takes the place of its own table for one language.
    """

    def __init__(
        self,
        folder: Path,
        threads: int | None = None,
        *,
        encoder: Path | None = None,
        cache: Path | None = None,
        senses: str | None = None,
        level: int | None = None,
        finder: Path | None = None,
        language: str | None = None,
        connective_table: Path | None = None,
    ) -> None:
        self.folder, self.encoder, self.cache, self._threads = folder, encoder, cache, threads
        self.manifest = manifest = read_manifest(folder)
        self.view = View(manifest.scheme, senses or manifest.view, level)
        self.senses = self.view.senses
        verify(folder, manifest)
        self._resources, self.connective_table = Resources.load(folder), connective_table
        connective_tables = (
            self._resources.connective_tables if manifest.text > 1 else ConnectiveTables.load()
        ).with_table(connective_table)
        self.languages = Languages(
            manifest.language, manifest.reads, connective_tables, _code(language), manifest.text == 1
        )
        if connective_table and manifest.text == 1 and read_table(connective_table).language == ENGLISH:
            raise UsageError(NO_ENGLISH_TABLE)
        self._normalise = normaliser(manifest.text, connective_tables)
        self._encoders: dict[str, Encoder] = {}
        self._networks = {
            name: Network(folder / name, manifest.settings.network(name), self._encoder(name))
            for name, component in manifest.components.items()
            if component.kind == "senses"
        }
        self._finder = (
            StoredFinder(folder / FINDER, self._encoder(FINDER), connective_tables)
            if FINDER in manifest.components
            else None
        )
        self._asked, self._lender = (senses, level), finder
        self._parsers: dict[Path | None, Parser] = {}
        self.stand_in: Callable[[str | None], Classifier] | None = None  # what parses a language in its place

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

    def predict(
        self, relations: Iterable[Any], *, language: str | None = None, columns: Spec = None
    ) -> Iterator[Prediction]:
        """Yield a prediction for each `Relation`, mapping or row of a DataFrame, in order.

        They may be a stream of any length. `columns` names a table's fields: `{"arg1": "sentence1"}`.
        """
        stream, asked = relations_in(relations, columns), _code(language)
        while chunk := list(islice(stream, _CHUNK)):
            self.check_language(chunk, asked)
            for predictions, _ in self.predict_chunks([self.languages.apply(it, asked) for it in chunk]):
                yield from predictions

    def check_language(self, relations: Sequence[Relation], asked: str | None = None) -> None:
        texts = (span.text for relation in relations for span in (relation.arg1, relation.arg2))
        self.languages.check(texts, asked, relations[0].language)

    def predict_chunks(self, relations: Iterable[Relation]) -> Iterator[tuple[Iterator[Prediction], int]]:
        """Runs of predictions, each with the number of its relations whose best sense the view lacks.

        The relations have been through `languages.apply`.
        """
        stream = iter(relations)
        while chunk := list(islice(stream, _CHUNK)):
            unmarked = self._finder and any(map(self._needs_finder, chunk))
            found, learnt = self._read_and_label(chunk) if unmarked else (None, self._probabilities(chunk))
            predictions = self._predictions(self.view.add_up(learnt))
            yield (
                map(_connected, predictions, found) if found else predictions,
                int(self.view.outside(learnt).sum()),
            )

    def _needs_finder(self, relation: Relation) -> bool:
        """In a language that the finder doesn't read, a pair stays as that language's rules have split it."""
        return type(relation) is Unmarked and (
            not relation.language or self.languages.reads(relation.language)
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

    def _read_and_label(self, relations: list[Relation]) -> tuple[list[str | None], np.ndarray]:
        """Each unmarked pair's connective, and each relation's probabilities over its likely readings."""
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
        return found, np.add.reduceat(learnt * np.array(weights, np.float32)[:, None], starts)

    @cached_property
    def _opposites(self) -> list[int]:
        scheme = self.manifest.scheme
        return [scheme.senses.index(scheme.opposite(sense)) for sense in scheme.senses]

    def _predictions(self, probabilities: np.ndarray) -> Iterator[Prediction]:
        senses = self.senses
        for best, row in zip(probabilities.argmax(axis=1).tolist(), probabilities.tolist(), strict=True):
            yield Prediction(senses[best], row[best], dict(zip(senses, row, strict=True)))

    @overload
    def parse(  # type: ignore[overload-overlap]
        self, text: str, *, min_confidence: float = 0.0, markdown: bool = False, language: str | None = None
    ) -> ParsedDocument: ...

    @overload
    def parse(
        self,
        text: Iterable[Any],
        *,
        min_confidence: float = 0.0,
        markdown: bool = False,
        language: str | None = None,
        columns: Spec = None,
    ) -> Iterator[ParsedDocument]: ...

    def parse(
        self,
        text: Any,
        *,
        min_confidence: float = 0.0,
        markdown: bool = False,
        language: str | None = None,
        columns: Spec = None,
    ) -> Any:
        """A text's relations, in order. For several texts, or rows with `text`, it yields those of each.

        With `markdown`, indented blocks are code, and are passed over as fenced ones always are.
        """
        asked = _code(language)
        model = self.stand_in(asked) if self.stand_in else self
        chosen = model.languages.choose(asked)

        def parse(one: str) -> ParsedDocument:
            parsed = ParsedDocument.of(one, model.parser_for(chosen), min_confidence, markdown, chosen)
            model.languages.check([one], asked)
            return parsed

        return (
            map(parse, texts_in(text, columns))
            if isinstance(text, Iterable) and not isinstance(text, str | bytes)
            else parse(text)
        )

    @property
    def parser(self) -> Parser:
        model = self.stand_in(None) if self.stand_in else self
        return model.parser_for(model.languages.choose())

    def parser_for(self, language: str) -> Parser:
        lender = None if self._finder else self._lender or self._builtin_finder(language)
        if lender not in self._parsers:
            scheme, finder = self.manifest.scheme, self._borrowed(lender) if lender else self._finder
            assert finder
            one_pass = self._in_one_pass if self._networks.keys() >= PASSES.keys() else None
            view = View(scheme, *self._asked)
            self._parsers[lender] = Parser(
                finder, scheme, view, self._probabilities, one_pass, self.prepare, self.cost, self._threads
            )
        return self._parsers[lender]

    def _builtin_finder(self, language: str) -> Path:
        """In English, a model that needs no download keeps needing none."""
        if language != ENGLISH or self.manifest.settings.multilingual:
            return BUILTIN / "multilingual"
        return BUILTIN / (
            "accurate" if any(it.encoder for it in self.manifest.components.values()) else "fast"
        )

    def _borrowed(self, folder: Path) -> StoredFinder:
        if not self._lender:
            kind = "one" if folder.name == "multilingual" else "English one"
            log.info("This model has no finder, so it borrows the %s of builtin:%s.", kind, folder.name)
        lender = Classifier(
            folder, encoder=self.encoder, cache=self.cache, connective_table=self.connective_table
        )
        assert lender._finder
        encoder = self._encoders.get(lender._finder.encoder.key, lender._finder.encoder)
        return StoredFinder(lender._finder.folder, encoder, lender._finder.connective_tables)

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


def _code(language: str | None) -> str | None:
    return None if language is None else code_of(language)


def _connected(prediction: Prediction, connective: str | None) -> Prediction:
    if connective is None:
        return prediction
    return Connected(prediction.sense, prediction.confidence, prediction.probabilities, connective)


def _routes(relations: Sequence[Relation]) -> list[list[int]]:
    """The rows of those with a connective, and of the others."""
    explicit = np.array([relation.explicit for relation in relations], bool)
    return [np.flatnonzero(chosen).tolist() for chosen in (explicit, ~explicit)]
