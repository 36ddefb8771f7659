"""Give a dataset's transformer its adapters, which are trained once and then kept in the cache."""

import logging
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import msgspec

from gtsense.core.cache import cached_folder
from gtsense.core.errors import UsageError
from gtsense.core.settings import ADAPTERS, NETWORKS
from gtsense.core.storage import digest_of
from gtsense.model.bundle import ADAPTER_WEIGHTS
from gtsense.training.dataset import Dataset
from gtsense.training.progress import Epoch

RECIPE = 1  # raise it when a change to `AdapterTrainer` must reach cached adapters
EPOCHS = "epochs.json"

log = logging.getLogger(__name__)


def with_adapters(dataset: Dataset, on_build: Callable[[Path], None]) -> Dataset:
    """The dataset as it is, unless its settings ask for adapters."""
    settings = dataset.settings
    if not settings.adapters.rank:
        return dataset
    networks = [*map(settings.network, NETWORKS)]
    if not dataset.pretrained or any(it.encoder != "transformer" for it in networks):
        raise UsageError("Adapters need encoder=transformer in both networks. Or give --set adapters.rank=0.")
    # Only what the adapters depend on, so that a sweep or an ablation of anything else shares them.
    key = digest_of(
        RECIPE,
        dataset.corpus.digest,
        [it.text for part in dataset.documents.values() for it in part.annotated],
        dataset.text,
        dataset.pretrained.digest,
        [(it.layers, it.word_head, it.int8) for it in networks],
        settings.adapters,
        settings.labelled_like,
        settings.seed,
    )

    def build(folder: Path) -> None:
        from gtsense.training.fitting import fit_component  # TensorFlow takes seconds to import

        on_build(folder)
        log.info("Training the encoder's adapters.")
        epochs: list[Epoch] = []
        fit_component(replace(dataset, key=key), ADAPTERS, settings, folder, epochs.append)
        (folder / EPOCHS).write_bytes(msgspec.json.encode(epochs))

    adapted = replace(dataset.pretrained, adapters=cached_folder(f"adapters/{key}", build) / ADAPTER_WEIGHTS)
    return replace(dataset, pretrained=adapted)


def adapter_epochs(dataset: Dataset) -> list[Epoch]:
    """The history of the adapters that were trained for this dataset, if any."""
    if dataset.base or not (dataset.pretrained and dataset.pretrained.adapters):
        return []
    return msgspec.json.decode(dataset.pretrained.adapters.with_name(EPOCHS).read_bytes(), type=list[Epoch])
