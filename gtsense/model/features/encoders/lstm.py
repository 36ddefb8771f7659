"""The paper's distributed representations (2.1): stacked bidirectional LSTMs over each argument's word vectors."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from gtsense.model.features.encoders.base import Encoder, Map
from gtsense.model.features.graphs import open_graph, pad
from gtsense.model.features.text import Words
from gtsense.model.features.vocabulary import UNKNOWN

ARGUMENTS = ("arg1", "arg2")
_BATCH = 24


class StackedLstms(Encoder):
    """Each argument has a graph of its own, so that each is batched by its own length, with little padding."""

    keys = ("lstm1", "lstm2", "lstm3", "lstm4", "lstm5", "lstm6")
    needs = "vectors"
    trains_as = "encoders:LstmEncoder"
    seconds = 2.5e-3

    def read(self, texts: Sequence[Words]) -> list[list[list[int]]]:
        """Each argument's rows in the vocabulary. An empty one reads as one unknown word."""
        rows = self.resources.vocabulary.rows
        return [[rows(words) or [UNKNOWN] for words in (text.arg1, text.arg2)] for text in texts]

    @cached_property
    def _sessions(self) -> list[Any]:
        assert self.folder
        return [open_graph(self.folder / f"{argument}.onnx") for argument in ARGUMENTS]

    def encode(self, inputs: Sequence[Any], parallel_map: Map = map) -> np.ndarray:
        arguments = zip(self._sessions, zip(*inputs, strict=True), strict=True)
        return np.hstack([self._encode(session, sequences, parallel_map) for session, sequences in arguments])

    def _encode(self, session: Any, sequences: Sequence[list[int]], parallel_map: Map) -> np.ndarray:
        def run(rows: np.ndarray) -> np.ndarray:
            words, lengths = pad([sequences[row] for row in rows])
            return session.run(
                None, {"words": self.resources.vocabulary.vectors[words.T], "lengths": lengths}
            )[0]

        order = np.argsort([len(sequence) for sequence in sequences], kind="stable")
        batches = np.split(order, range(_BATCH, len(order), _BATCH))
        return np.concatenate(list(parallel_map(run, batches)))[np.argsort(order)]
