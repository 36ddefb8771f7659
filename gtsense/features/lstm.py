"""Run a bundle's LSTM encoders."""

from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from gtsense.features.graphs import open_graph
from gtsense.features.sequences import ARGUMENTS, pad, word_rows
from gtsense.features.text import Text
from gtsense.features.vocabulary import Vocabulary

_BATCH = 24


class Lstms:
    """Each argument has a graph of its own, so that each is batched by its own length, with little padding."""

    def __init__(self, folder: Path, vocabulary: Vocabulary) -> None:
        self._folder, self._vocabulary = folder, vocabulary

    @cached_property
    def _sessions(self) -> dict[str, Any]:
        return {argument: open_graph(self._folder / f"{argument}.onnx") for argument in ARGUMENTS}

    def __call__(self, texts: Sequence[Text], each: Callable[..., Any] = map) -> np.ndarray:
        return np.hstack([self._encode(texts, argument, each) for argument in ARGUMENTS])

    def _encode(self, texts: Sequence[Text], argument: str, each: Callable[..., Any]) -> np.ndarray:
        session, sequences = self._sessions[argument], word_rows(texts, argument, self._vocabulary)

        def run(rows: np.ndarray) -> np.ndarray:
            words, lengths = pad([sequences[row] for row in rows])
            return session.run(None, {"words": self._vocabulary.vectors[words.T], "lengths": lengths})[0]

        order = np.argsort([len(sequence) for sequence in sequences], kind="stable")
        batches = np.split(order, range(_BATCH, len(order), _BATCH))
        return np.concatenate(list(each(run, batches)))[np.argsort(order)]
