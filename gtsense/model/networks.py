"""Run a bundle's sense networks, alone or in a cascade that skips the encoder for easy relations."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from gtsense.core.settings import NetworkSettings
from gtsense.model.bundle import NETWORK_GRAPH, TABLES
from gtsense.model.features.encoders.base import Encoder, Map
from gtsense.model.features.examples import FeatureTables, SurfaceFeatures, SurfaceInputs
from gtsense.model.features.graphs import open_graph
from gtsense.model.features.text import Words

_BATCH = 64


class Network:
    def __init__(self, folder: Path, settings: NetworkSettings, encoder: Encoder) -> None:
        self._folder, self.settings, self.encoder = folder, settings, encoder

    @cached_property
    def _loaded(self) -> tuple[FeatureTables, Any]:
        return FeatureTables.load(self._folder / TABLES), open_graph(self._folder / NETWORK_GRAPH)

    def __call__(self, texts: Sequence[Words], parallel_map: Map = map) -> np.ndarray:
        return self.given(texts, self.encoder.encode(self.encoder.read(texts), parallel_map))

    def given(self, texts: Sequence[Words], encoded: np.ndarray | None) -> np.ndarray:
        """The probabilities of the senses, from encoder output that the caller already has."""
        tables, session = self._loaded
        surface = SurfaceInputs(
            SurfaceFeatures.extract(texts, self.settings, self.encoder.resources), tables, self.settings
        )
        batches = []
        for rows in np.split(np.arange(len(texts)), range(_BATCH, len(texts), _BATCH)):
            inputs = surface.batch(rows) | ({} if encoded is None else {"encoded": encoded[rows]})
            batches.append(session.run(None, inputs)[0])
        return np.concatenate(batches)


@dataclass(frozen=True)
class Cascade:
    gate: Network
    full: Network
    settled: float  # the gate's answer stands if it is this sure
    temperature: float

    def __call__(self, texts: Sequence[Words], parallel_map: Map = map) -> np.ndarray:
        probabilities = self.gate(texts)
        if rows := self.doubtful(probabilities):
            probabilities[rows] = self.full([texts[row] for row in rows], parallel_map)
        tempered = probabilities ** np.float32(1 / self.temperature)
        return tempered / tempered.sum(axis=1, keepdims=True)

    def doubtful(self, probabilities: np.ndarray) -> list[int]:
        return np.flatnonzero(probabilities.max(axis=1) < self.settled).tolist()
