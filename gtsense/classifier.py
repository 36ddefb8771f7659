"""Label relations with a bundle. Nothing here imports TensorFlow."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from gtsense.bundle import NETWORK_GRAPH, TABLES, Manifest, read_manifest, verify
from gtsense.features.examples import Examples, Surface, Tables
from gtsense.features.graphs import open_graph
from gtsense.features.groups import groups_on, needs
from gtsense.features.lstm import Lstms
from gtsense.features.resources import Resources
from gtsense.features.text import Text, normalise
from gtsense.features.transformer.encoder import EncoderFiles, Transformer
from gtsense.features.transformer.graph import Readout
from gtsense.relation import Prediction, Relation
from gtsense.settings import NETWORKS

_CHUNK = 1024  # relations read ahead: enough to find arguments of like length
_BATCH = 64
_SECONDS = {"none": 6e-5, "lstm": 2.5e-3, "transformer": 8e-2}
_INT8_SECONDS = 2e-2


class Classifier:
    """A loaded model. `gtsense.load` makes one."""

    def __init__(self, folder: Path, threads: int | None = None) -> None:
        self.folder = folder
        self.manifest = read_manifest(folder)
        verify(folder, self.manifest)
        self.senses = self.manifest.scheme.senses
        self._threads = threads
        resources = Resources.load(folder)
        self._networks = [_Network(folder, name, self.manifest, resources) for name in NETWORKS]
        explicit, other = (network.encoder for network in self._networks)
        if isinstance(explicit, Transformer) and isinstance(other, Transformer) and explicit.key == other.key:
            self._networks[1].encoder = explicit

    @property
    def wants_parses(self) -> bool:
        return any("parses" in needs(groups_on(network.settings)) for network in self._networks)

    @property
    def cost(self) -> float:
        """Roughly the CPU seconds that a relation takes, for sizing chunks of work."""
        return max(
            _INT8_SECONDS if own.encoder == "transformer" and own.int8 else _SECONDS[own.encoder]
            for own in (network.settings for network in self._networks)
        )

    def prepare(self) -> list[Path]:
        """Download and build what the first prediction would, and return those folders of the cache."""
        encoders = (network.encoder for network in self._networks)
        return sorted({encoder.folder for encoder in encoders if isinstance(encoder, Transformer)})

    def predict(self, relations: Iterable[Relation]) -> Iterator[Prediction]:
        """Yield a prediction for each relation, in order. The relations may be a stream of any length."""
        stream, senses = iter(relations), self.senses
        while chunk := list(islice(stream, _CHUNK)):
            probabilities = self._probabilities(chunk)
            for best, row in zip(probabilities.argmax(axis=1).tolist(), probabilities.tolist(), strict=True):
                yield Prediction(senses[best], row[best], dict(zip(senses, row, strict=True)))

    def _probabilities(self, relations: Sequence[Relation]) -> np.ndarray:
        explicit = np.array([relation.explicit for relation in relations])
        probabilities = np.empty((len(relations), len(self.senses)), np.float32)
        with threaded_map(self._threads) as each:
            for network, chosen in zip(self._networks, (explicit, ~explicit), strict=True):
                if rows := np.flatnonzero(chosen).tolist():
                    probabilities[rows] = network([normalise(relations[row]) for row in rows], each)
        return probabilities


class _Network:
    def __init__(self, bundle: Path, name: str, manifest: Manifest, resources: Resources) -> None:
        self._folder, self._resources = bundle / name, resources
        self.settings = manifest.settings.network(name)
        self._tables = Tables.load(self._folder / TABLES)
        self.encoder: Lstms | Transformer | None = None
        if self.settings.encoder == "lstm":
            self.encoder = Lstms(self._folder, resources.vocabulary)
        elif self.settings.encoder == "transformer":
            place = manifest.encoders[name]
            files = EncoderFiles(place.digest, lambda: bundle / place.folder)
            if not place.folder:
                files = EncoderFiles.on_hub(manifest.settings.transformer, place.digest)
            self.encoder = Transformer(files, Readout.of(self.settings))

    @cached_property
    def _session(self) -> Any:
        return open_graph(self._folder / NETWORK_GRAPH)

    def __call__(self, texts: Sequence[Text], each: Callable[..., Any]) -> np.ndarray:
        surface = Surface(
            Examples.extract(texts, self.settings, self._resources), self._tables, self.settings
        )
        encoded = self.encoder(texts, each) if self.encoder else None
        batches = []
        for rows in np.split(np.arange(len(texts)), range(_BATCH, len(texts), _BATCH)):
            inputs = surface.batch(rows) | ({} if encoded is None else {"encoded": encoded[rows]})
            batches.append(self._session.run(None, inputs)[0])
        return np.concatenate(batches)


@contextmanager
def threaded_map(threads: int | None = None) -> Iterator[Callable[..., Any]]:
    """A `map` over that many threads, or over all the cores that the process may use."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    if (threads or cores) == 1:
        yield map
    else:
        with ThreadPoolExecutor(threads or cores) as pool:
            yield pool.map
