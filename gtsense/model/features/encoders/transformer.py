"""A pretrained transformer, read at the slot or at every word. Its graph, word embeddings and tokenizer are cached."""

import logging
import shutil
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from gtsense.core.cache import cached_folder
from gtsense.core.relation import Relation
from gtsense.model.features.encoders.base import FROZEN, Encoder, Map
from gtsense.model.features.graphs import open_graph
from gtsense.model.features.text import Words, v1
from gtsense.model.features.transformer.graph import build_graph
from gtsense.model.features.transformer.roberta import WORDS, Roberta
from gtsense.model.features.transformer.tokenizer import Slotted, Tokenizer
from gtsense.model.features.transformer.weights import TOKENIZER, EncoderFiles
from gtsense.model.features.transformer.windows import Window, windows
from gtsense.text.passages import Passage

GRAPH_FORMAT = 2  # raise it when a change to the builder must reach cached graphs

_PROBES = (
    ("The ferry was cancelled at 9 a.m. on Monday, so we waited", "Nobody had told the harbour office why"),
    ("I don't know, it's kind of hard to say", "you never really get used to it, do you", "but"),
    (
        "Yields rose by 4% (from $12 to $12.48) in the third quarter",
        "analysts had expected a fall",
        "although",
    ),
    ("Stir the flour into the butter", "let the dough rest for an hour; it should feel firm. Cut it"),
)

log = logging.getLogger(__name__)


class Transformer(Encoder):
    keys = ("layers", "word_head", "int8")
    needs = "transformer"
    trains_as = FROZEN
    pretrained: EncoderFiles

    @property
    def seconds(self) -> float:
        return 2e-2 if self.settings.int8 else 8e-2

    @property
    def key(self) -> str:
        states = "-".join(map(str, self.settings.layers)) + "-head" * self.settings.word_head
        return f"v{GRAPH_FORMAT}-{self.pretrained.key}-{states}-{'int8' if self.settings.int8 else 'float32'}"

    def prepare(self) -> list[Path]:
        return [self._built]

    @cached_property
    def _built(self) -> Path:
        return cached_folder(f"encoders/{self.key}", self._build, self.cache)

    def _build(self, target: Path) -> None:
        source = self.pretrained.locate()
        log.info("Building the encoder's inference graph, once.")
        roberta = Roberta(*self.pretrained.read(), self.settings)
        shutil.copyfile(source / TOKENIZER, target / TOKENIZER)
        np.save(target / "embeddings.npy", roberta.weights[WORDS])
        tokenizer = Tokenizer(source / TOKENIZER)
        probes = (v1.normalise(Relation.from_text(*probe)).slotted(tokenizer) for probe in _PROBES)
        build_graph(
            roberta,
            [_feed(roberta.weights[WORDS], ids, [slot]) for ids, slot in probes],
            target / "encoder.onnx",
        )

    @cached_property
    def tokenizer(self) -> Tokenizer:
        return Tokenizer(self._built / TOKENIZER)

    @cached_property
    def _runtime(self) -> tuple[Any, np.ndarray]:
        # Mapped, so that workers share one copy and only the rows in use are read.
        embeddings = np.load(self._built / "embeddings.npy", mmap_mode="r")
        return open_graph(self._built / "encoder.onnx"), embeddings

    def read(self, texts: Sequence[Words]) -> list[Slotted]:
        return [text.slotted(self.tokenizer) for text in texts]

    def encode(self, inputs: Sequence[Slotted], parallel_map: Map = map) -> np.ndarray:
        return self.encode_words([(ids, [slot]) for ids, slot in inputs], parallel_map)

    def read_words(self, passage: Passage) -> list[Window]:
        return list(windows(passage, self.tokenizer))

    def encode_words(self, inputs: Sequence[Window], parallel_map: Map = map) -> np.ndarray:
        session, embeddings = self._runtime
        return np.concatenate(
            list(parallel_map(lambda it: session.run(None, _feed(embeddings, *it))[0], inputs))
        )


def _feed(embeddings: np.ndarray, ids: list[int], places: list[int]) -> dict[str, np.ndarray]:
    return {"words": np.asarray(embeddings[ids])[None], "slot": np.array(places, np.int64)}
