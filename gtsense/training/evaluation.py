"""Score a trained component one relation at a time, for the significance test of a search's winner."""

from pathlib import Path
from pkgutil import resolve_name

import numpy as np

from gtsense.core.settings import Settings
from gtsense.model.components import kind_of
from gtsense.model.features.encoders import encoder_of
from gtsense.model.networks import Network
from gtsense.scoring.significance import RelationCounts
from gtsense.training.batches import split_rows
from gtsense.training.calibration import allowed_senses
from gtsense.training.dataset import Dataset, Fold


def score_relations(
    dataset: Dataset, name: str, settings: Settings, folder: Path, fold: Fold
) -> list[RelationCounts]:
    """Score the component that was exported to `folder`: on dev, or on the fold that its training left out."""
    return list(resolve_name(kind_of(name).scorer)(dataset, name, settings, folder, fold))


def score_senses(
    dataset: Dataset, name: str, settings: Settings, folder: Path, fold: Fold
) -> list[RelationCounts]:
    split, network = dataset.splits[name], settings.network(name)
    rows = split_rows(split, fold)[1]
    relations = [split.relations[row] for row in rows]
    texts, states = dataset.words(relations), dataset.states.get(name)
    model = Network(folder, network, encoder_of(network)(network, dataset.resources(), folder))
    probabilities = model.given(texts, np.load(states, mmap_mode="r")[rows]) if states else model(texts)
    right = allowed_senses(relations, dataset.corpus.scheme)[
        np.arange(len(rows)), probabilities.argmax(axis=1)
    ]
    # Each relation counts as a document, so the bootstrap draws it alone, as in `compare`.
    return [RelationCounts(row, 0, int(hit), 1, 1) for row, hit in zip(rows.tolist(), right, strict=True)]
