"""Label relations with a bundle. Nothing here imports TensorFlow."""

import os
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from gtsense.bundle import NETWORK_GRAPH, TABLES, read_manifest, verify
from gtsense.features.encoders import encoder_of
from gtsense.features.encoders.base import Encoder, Map
from gtsense.features.examples import Examples, Surface, Tables
from gtsense.features.graphs import open_graph
from gtsense.features.groups import groups_on, needs
from gtsense.features.resources import Resources
from gtsense.features.text import Words, normaliser
from gtsense.features.transformer.weights import EncoderFiles
from gtsense.relation import Prediction, Relation
from gtsense.senses.view import View
from gtsense.settings import NETWORKS, NetworkSettings

_CHUNK = 1024  # relations read ahead: enough to find arguments of like length
_BATCH = 64


class Classifier:
    """A loaded model. `gtsense.load` makes one.

    The folder `encoder` stands in for a transformer on the hub. `senses` and `level` pick the view.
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
    ) -> None:
        self.folder, self.encoder, self.cache, self._threads = folder, encoder, cache, threads
        self.manifest = manifest = read_manifest(folder)
        self.view = View(manifest.scheme, senses or manifest.view, level)
        self.senses = self.view.senses
        verify(folder, manifest)
        self._normalise, resources = normaliser(manifest.text), Resources.load(folder)
        self._networks: list[_Network] = []
        loaded: dict[str, Encoder] = {}  # networks that read the same states share one copy
        for name in NETWORKS:
            settings = manifest.settings.network(name)
            built = encoder_of(settings)(settings, resources, folder / name, self._pretrained(name), cache)
            self._networks.append(_Network(folder / name, settings, loaded.setdefault(built.key, built)))

    def _pretrained(self, component: str) -> EncoderFiles | None:
        place = self.manifest.components[component].encoder
        if place and place.folder:
            return EncoderFiles(place.digest, self.folder / place.folder)
        return EncoderFiles(place.digest, self.encoder, self.manifest.settings.transformer) if place else None

    @property
    def wants_parses(self) -> bool:
        return any("parses" in needs(groups_on(network.settings)) for network in self._networks)

    @property
    def cost(self) -> float:
        """Roughly the CPU seconds that a relation takes, for sizing chunks of work."""
        return max(network.encoder.seconds for network in self._networks)

    def prepare(self) -> list[Path]:
        """Download and build what the first prediction would, and return those folders of the cache."""
        return sorted({folder for network in self._networks for folder in network.encoder.prepare()})

    def predict(self, relations: Iterable[Relation]) -> Iterator[Prediction]:
        """Yield a prediction for each relation, in order. The relations may be a stream of any length."""
        for predictions, _ in self.predict_chunks(relations):
            yield from predictions

    def predict_chunks(self, relations: Iterable[Relation]) -> Iterator[tuple[Iterator[Prediction], int]]:
        """Runs of predictions, each with the number of its relations whose best sense the view lacks."""
        stream = iter(relations)
        while chunk := list(islice(stream, _CHUNK)):
            learnt = self._probabilities(chunk)
            yield self._predictions(self.view.add_up(learnt)), int(self.view.outside(learnt).sum())

    def _predictions(self, probabilities: np.ndarray) -> Iterator[Prediction]:
        senses = self.senses
        for best, row in zip(probabilities.argmax(axis=1).tolist(), probabilities.tolist(), strict=True):
            yield Prediction(senses[best], row[best], dict(zip(senses, row, strict=True)))

    def _probabilities(self, relations: Sequence[Relation]) -> np.ndarray:
        explicit = np.array([relation.explicit for relation in relations])
        probabilities = np.empty((len(relations), len(self.manifest.scheme.senses)), np.float32)
        with threaded_map(self._threads) as spread:
            for network, chosen in zip(self._networks, (explicit, ~explicit), strict=True):
                if rows := np.flatnonzero(chosen).tolist():
                    probabilities[rows] = network([self._normalise(relations[row]) for row in rows], spread)
        return probabilities


class _Network:
    def __init__(self, folder: Path, settings: NetworkSettings, encoder: Encoder) -> None:
        self._folder, self.settings, self.encoder = folder, settings, encoder
        self._tables = Tables.load(folder / TABLES)

    @cached_property
    def _session(self) -> Any:
        return open_graph(self._folder / NETWORK_GRAPH)

    def __call__(self, texts: Sequence[Words], spread: Map) -> np.ndarray:
        examples = Examples.extract(texts, self.settings, self.encoder.resources)
        surface = Surface(examples, self._tables, self.settings)
        encoded = self.encoder.encode(self.encoder.read(texts), spread)
        batches = []
        for rows in np.split(np.arange(len(texts)), range(_BATCH, len(texts), _BATCH)):
            inputs = surface.batch(rows) | ({} if encoded is None else {"encoded": encoded[rows]})
            batches.append(self._session.run(None, inputs)[0])
        return np.concatenate(batches)


@contextmanager
def threaded_map(threads: int | None = None) -> Iterator[Map]:
    """A `map` over that many threads, or over all the cores that the process may use."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    if (threads or cores) == 1:
        yield map
    else:
        with ThreadPoolExecutor(threads or cores) as pool:
            yield pool.map
