"""The interface of an argument encoder."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from gtsense.core.settings import NetworkSettings
from gtsense.model.features.resources import Resources
from gtsense.model.features.text import Words
from gtsense.model.features.transformer.weights import EncoderFiles
from gtsense.text.passages import Passage

Map = Callable[..., Any]
"""`map`, perhaps over threads."""

FROZEN = "encoders:FrozenEncoder"


@dataclass
class Encoder:
    """The base class, which as it stands is no encoder: the network then has surface features only."""

    settings: NetworkSettings
    resources: Resources
    folder: Path | None = None  # of the trained network
    pretrained: EncoderFiles | None = None
    cache: Path | None = None

    keys: ClassVar[tuple[str, ...]] = ()  # the settings that it alone reads
    needs: ClassVar[str] = ""  # from `featurize`: vectors or a transformer

    @property
    def trains_as(self) -> str:
        """The name of its Keras class in `training/`. With FROZEN, `featurize` runs it and caches the states."""
        return "encoders:KerasEncoder"

    @property
    def seconds(self) -> float:
        """Roughly the CPU time that a relation takes."""
        return 6e-5

    @property
    def key(self) -> str:
        """Equal for encoders that give the same output for the same input."""
        return str(self.folder)

    def prepare(self) -> list[Path]:
        """Download and build what the first call would, and return those folders of the cache."""
        return []

    def read(self, texts: Sequence[Words]) -> Sequence[Any]:
        """Convert each relation to the input of `encode`, as plain values that can be hashed for the cache."""
        return ()

    def encode(self, inputs: Sequence[Any], parallel_map: Map = map) -> np.ndarray | None:
        """Return a vector for each relation."""
        return None

    def read_words(self, passage: Passage) -> Sequence[Any]:
        """Convert a passage to the inputs of `encode_words`. There are none if a finder can't use this encoder."""
        return ()

    def encode_words(self, inputs: Sequence[Any], parallel_map: Map = map) -> np.ndarray | None:
        """Return a vector for each word."""
        return None
