"""The LSTMs' input: each argument as a sequence of word vectors."""

from collections.abc import Sequence

import numpy as np

from gtsense.features.text import Text
from gtsense.features.vocabulary import UNKNOWN, Vocabulary

ARGUMENTS = ("arg1", "arg2")


def word_rows(texts: Sequence[Text], argument: str, vocabulary: Vocabulary) -> list[list[int]]:
    """Each text's rows in the vocabulary. An empty argument reads as one unknown word."""
    return [vocabulary.rows(getattr(text, argument)) or [UNKNOWN] for text in texts]


def pad(sequences: Sequence[Sequence[int]], filler: int = 0) -> tuple[np.ndarray, np.ndarray]:
    """The sequences as a matrix as wide as the longest, and their lengths."""
    lengths = np.array([len(sequence) for sequence in sequences], np.int32)
    padded = np.full((len(sequences), lengths.max()), filler, np.int32)
    padded[np.arange(lengths.max()) < lengths[:, None]] = np.concatenate(sequences)
    return padded, lengths
