"""Label relations with a bundle, and parse texts with it. Nothing here imports TensorFlow."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property, partial
from itertools import islice
from pathlib import Path
from typing import Any, overload

import numpy as np

from gtsense.bundle import BUILTIN, read_manifest, verify
from gtsense.features.encoders import encoder_of
from gtsense.features.encoders.base import Encoder, Map
from gtsense.features.groups import groups_on, needs
from gtsense.features.resources import Resources
from gtsense.features.text import Words, normaliser
from gtsense.features.transformer.weights import EncoderFiles
from gtsense.networks import Cascade, Network
from gtsense.parsing.pairs import Reading, read_pair
from gtsense.parsing.parsed import ParsedDocument
from gtsense.parsing.parser import Parser, StoredFinder
from gtsense.processes import threaded_map
from gtsense.relation import Connected, Prediction, Relation, Unmarked
from gtsense.senses import OWN
from gtsense.senses.view import View
from gtsense.settings import FINDER, GATE, NETWORKS, PASSES

_CHUNK = 1024  # relations read ahead: enough to find arguments of like length

log = logging.getLogger(__name__)


class Classifier:
    """A loaded model. `gtsense.load` makes one.

    The folder `encoder` stands in for a transformer on the hub. `senses` and `level` pick the view. `finder` is
    the bundle whose finder it parses with, if it has none.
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
    ) -> None:
        self.folder, self.encoder, self.cache, self._threads = folder, encoder, cache, threads
        self.manifest = manifest = read_manifest(folder)
        self.view = View(manifest.scheme, senses or manifest.view, level)
        self.senses = self.view.senses
        verify(folder, manifest)
        self._normalise, self._resources = normaliser(manifest.text), Resources.load(folder)
        self._encoders: dict[str, Encoder] = {}
        self._networks = {
            name: Network(folder / name, manifest.settings.network(name), self._encoder(name))
            for name, component in manifest.components.items()
            if component.kind == "senses"
        }
        self._finder = (
            StoredFinder(folder / FINDER, self._encoder(FINDER)) if FINDER in manifest.components else None
        )
        self._asked, self._lender = (senses, level), finder
        self.stand_in: Callable[[], Classifier] | None = None  # loads the model that parses in its place

    def _encoder(self, component: str) -> Encoder:
        """Components that read the same states share one copy."""
        settings, pretrained = self.manifest.settings.encoding(component), self._pretrained(component)
        built = encoder_of(settings)(
            settings, self._resources, self.folder / component, pretrained, self.cache
        )
        return self._encoders.setdefault(built.key, built)

    def _pretrained(self, component: str) -> EncoderFiles | None:
        place = self.manifest.components[component].encoder
        if place and place.folder:
            return EncoderFiles(place.digest, self.folder / place.folder)
        return EncoderFiles(place.digest, self.encoder, self.manifest.settings.transformer) if place else None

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

    def predict(self, relations: Iterable[Relation]) -> Iterator[Prediction]:
        """Yield a prediction for each relation, in order. The relations may be a stream of any length."""
        for predictions, _ in self.predict_chunks(relations):
            yield from predictions

    def predict_chunks(self, relations: Iterable[Relation]) -> Iterator[tuple[Iterator[Prediction], int]]:
        """Runs of predictions, each with the number of its relations whose best sense the view lacks."""
        stream = iter(relations)
        while chunk := list(islice(stream, _CHUNK)):
            unmarked = self._finder and any(type(relation) is Unmarked for relation in chunk)
            found, learnt = self._read_and_label(chunk) if unmarked else (None, self._probabilities(chunk))
            predictions = self._predictions(self.view.add_up(learnt))
            yield (
                map(_connected, predictions, found) if found else predictions,
                int(self.view.outside(learnt).sum()),
            )

    def _read_and_label(self, relations: list[Relation]) -> tuple[list[str | None], np.ndarray]:
        """Each unmarked pair's connective, and each relation's probabilities over its likely readings."""
        finder, may_swap = (
            self._finder,
            self.manifest.scheme.name != OWN,
        )  # own labels have no known opposites
        assert finder

        def read(relation: Relation) -> list[Reading]:
            return (
                read_pair(finder, relation, may_swap) if type(relation) is Unmarked else [Reading(relation)]
            )

        with threaded_map(self._threads if finder.encoder.needs else 1) as spread:
            # One goes ahead, or each thread would load the graphs for itself.
            ahead = 1 + [*map(type, relations)].index(Unmarked)
            groups = [*map(read, relations[:ahead]), *spread(read, relations[ahead:])]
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
    def parse(self, text: str, *, min_confidence: float = 0.0, markdown: bool = False) -> ParsedDocument: ...  # type: ignore[overload-overlap]

    @overload
    def parse(
        self, text: Iterable[str], *, min_confidence: float = 0.0, markdown: bool = False
    ) -> Iterator[ParsedDocument]: ...

    def parse(self, text: Any, *, min_confidence: float = 0.0, markdown: bool = False) -> Any:
        """A text's relations, in order. For several texts, which may be a stream, it yields those of each.

        With `markdown`, indented blocks are code, and are passed over as fenced ones always are.
        """
        parse = partial(
            ParsedDocument.of, parser=self.parser, min_confidence=min_confidence, markdown=markdown
        )
        return (
            map(parse, text)
            if isinstance(text, Iterable) and not isinstance(text, str | bytes)
            else parse(text)
        )

    @cached_property
    def parser(self) -> Parser:
        if self.stand_in:
            return self.stand_in().parser
        scheme, finder = self.manifest.scheme, self._finder or self._borrowed()
        view = View(scheme, *self._asked)
        one_pass = self._in_one_pass if self._networks.keys() >= PASSES.keys() else None
        return Parser(
            finder, scheme, view, self._probabilities, one_pass, self.prepare, self.cost, self._threads
        )

    def _borrowed(self) -> StoredFinder:
        """A model that needs no download keeps needing none."""
        name = "accurate" if any(it.encoder for it in self.manifest.components.values()) else "fast"
        if not self._lender:
            log.info("This model has no finder, so it borrows the English one of builtin:%s.", name)
        lender = Classifier(self._lender or BUILTIN / name, encoder=self.encoder, cache=self.cache)
        assert lender._finder
        encoder = self._encoders.get(lender._finder.encoder.key, lender._finder.encoder)
        return StoredFinder(lender._finder.folder, encoder)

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
        with threaded_map(self._threads) as spread:
            for network, rows in zip(networks, _routes(relations), strict=True):
                if rows:
                    probabilities[rows] = network([self._normalise(relations[row]) for row in rows], spread)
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


def _connected(prediction: Prediction, connective: str | None) -> Prediction:
    if connective is None:
        return prediction
    return Connected(prediction.sense, prediction.confidence, prediction.probabilities, connective)


def _routes(relations: Sequence[Relation]) -> list[list[int]]:
    """The rows of those with a connective, and of the others."""
    explicit = np.array([relation.explicit for relation in relations], bool)
    return [np.flatnonzero(chosen).tolist() for chosen in (explicit, ~explicit)]
