"""Initialise a sense network from the starting model's, mapping its senses to those of the new corpus."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from gtsense.model.bundle import NETWORK_GRAPH, TABLES
from gtsense.model.features.examples import FeatureTables
from gtsense.model.features.prior import FLOOR, Prior
from gtsense.model.features.surface import find
from gtsense.training.backend import keras
from gtsense.training.export import stored_weights


class WarmStart:
    def __init__(self, folder: Path, shared: np.ndarray) -> None:
        """`shared` is the matrix of `shared_senses`: old senses by new ones."""
        self.folder, self._old = folder, FeatureTables.load(folder / TABLES)
        self._parts = (shared / np.maximum(shared.sum(axis=1, keepdims=True), 1)).astype(np.float32)
        counts = shared * (self._old.prior.counts[0, :, None] + 1)
        self._means = (counts / np.maximum(counts.sum(axis=0), 1)).astype(np.float32)

    def tables(self, new: FeatureTables) -> FeatureTables:
        """Merge the starting model's features and connective counts with those of the new corpus."""
        old, seen = self._old.prior, new.prior
        keys = np.union1d(old.keys, seen.keys)

        def aligned(own: np.ndarray, values: np.ndarray) -> np.ndarray:
            rows = np.zeros((len(keys), values.shape[1]), np.float32)
            rows[find(keys, own)[0]] = values
            return rows

        counts = aligned(old.keys, old.counts @ self._parts) + aligned(seen.keys, seen.counts)
        usual = None if seen.usual is None else aligned(seen.keys, seen.usual)
        # The old counts would keep a new sense out of reach, so its bias makes up for them.
        ours, all_told = (it / it.sum() + FLOOR for it in (seen.counts[0], counts[0]))
        self._bias = np.log(ours / all_told) * ~self._means.any(axis=0)
        return replace(
            new, features=np.union1d(self._old.features, new.features), prior=Prior(keys, counts, usual)
        )

    def restore(self, network: keras.Model, tables: FeatureTables) -> None:
        """Set the network's weights from the stored graph, read in the order in which `export_network` wrote."""
        layers = {layer.name: layer for layer in network.layers}
        stored = stored_weights(self.folder / NETWORK_GRAPH)
        rows, bias = next(stored), next(stored)
        surface = np.zeros((len(tables.features), rows.shape[1]), np.float32)
        surface[find(tables.features, self._old.features)[0]] = rows
        weights = {"surface": [surface, bias]}
        if "standard" in layers:  # which the new corpus has set anew
            mean, stddev, kernel = next(stored).ravel(), next(stored).ravel(), next(stored)
            standard, kernel = layers["standard"], kernel / stddev[:, None]
            weights["surface"][1] = bias + (np.ravel(standard.mean) - mean) @ kernel
            weights["encoded"] = [kernel * np.sqrt(np.ravel(standard.variance))[:, None]]
        elif "encoded" in layers:
            weights["encoded"] = [next(stored)]
        dense = [name for name in ("dense1", "dense2") if name in layers]
        weights |= {name: [next(stored), next(stored)] for name in dense}

        last = dense[-1:] or [*weights]
        if self._old.offsets is not None:
            weights[last[0]][1] = weights[last[0]][1] + self._old.offsets
        weights |= {name: [it @ self._means for it in weights[name]] for name in last}
        weights[last[0]][1] += self._bias
        for name, values in weights.items():
            layers[name].set_weights(values)
