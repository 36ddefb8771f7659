"""Run a frozen encoder over the training data once, and cache its states."""

import logging
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from gtsense.core.cache import cached_folder
from gtsense.core.processes import threaded_map
from gtsense.core.storage import digest_of
from gtsense.model.features.encoders.base import Encoder

AT_ONCE = 64  # windows, whose states are held in 32 bits

log = logging.getLogger(__name__)


def cached_states(
    encoder: Encoder, inputs: Sequence[Any], on_build: Callable[[Path], None], words: bool = False
) -> Path:
    """Return the file of states for relations or, with `words`, for windows of running text.

    The cache's key is the encoder and its exact input, so other changes of settings don't run it again.
    """

    def build(folder: Path) -> None:
        on_build(folder)
        log.info("Running the encoder over %d %s.", len(inputs), "windows of text" if words else "relations")
        encode, kind = (encoder.encode_words, np.float16) if words else (encoder.encode, np.float32)
        with threaded_map() as parallel_map:
            starts = tqdm(range(0, len(inputs), AT_ONCE), unit="batch", leave=False, disable=None)
            states = [np.asarray(encode(inputs[at : at + AT_ONCE], parallel_map), kind) for at in starts]
        np.save(folder / "states.npy", np.concatenate(states))

    return cached_folder(f"states/{digest_of(encoder.key, inputs)}", build) / "states.npy"
