"""The documents that a finder learns from, with the encoder's states of their words."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gtsense.io.annotated import Annotated
from gtsense.model.features.encoders.base import Encoder
from gtsense.text.connective_tables import ConnectiveTables
from gtsense.text.passages import Passage, passages
from gtsense.training.states import cached_states


class EncodedPassage(NamedTuple):
    document: Annotated
    passage: Passage
    states: np.ndarray | None  # a row for each word, if the finder has an encoder


@dataclass(frozen=True)
class EncodedDocuments:
    """The documents of train or dev, with the file of their words' encoder states."""

    annotated: Sequence[Annotated]
    states: Path | None
    connective_tables: ConnectiveTables

    @classmethod
    def encoded(
        cls, annotated: Sequence[Annotated], encoder: Encoder, on_build: Callable[[Path], None]
    ) -> "EncodedDocuments":
        bare = cls(annotated, None, encoder.resources.connective_tables)
        windows = [it for _, passage, _ in bare.passages() for it in encoder.read_words(passage)]
        states = cached_states(encoder, windows, on_build, words=True) if windows else None
        return cls(annotated, states, bare.connective_tables)

    def passages(self) -> Iterator[EncodedPassage]:
        states, start = np.load(self.states, mmap_mode="r") if self.states else None, 0
        for document in self.annotated:
            rules = self.connective_tables.rules(document.language)
            for passage in passages(document.text, document.markdown, rules):
                end = start + len(passage.forms)
                yield EncodedPassage(document, passage, None if states is None else states[start:end])
                start = end


def split_passages(
    parts: Mapping[str, EncodedDocuments], fold: tuple[int, int] | None
) -> list[list[EncodedPassage]]:
    """Train and dev; or, for fold i of k, the rest of train and every k-th of its documents."""
    if fold is None:
        return [list(parts[name].passages()) for name in ("train", "dev")]
    held_out = {document.doc for document in parts["train"].annotated[fold[0] :: fold[1]]}
    train = list(parts["train"].passages())
    return [[it for it in train if (it.document.doc in held_out) == side] for side in (False, True)]
