"""A transformer ready to run: its cached inference graph, word embeddings and tokenizer."""

import hashlib
import logging
import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Self

import numpy as np

from gtsense.errors import GtsenseError
from gtsense.features.graphs import open_graph
from gtsense.features.text import Text, normalise
from gtsense.features.transformer import weights as files
from gtsense.features.transformer.graph import Readout, build_graph
from gtsense.features.transformer.slot import Slotted, SlotTokenizer
from gtsense.relation import Relation
from gtsense.storage import cached_folder, file_digest

GRAPH_FORMAT = 1  # raise it when a change to the builder must reach cached graphs

_PROBES = (
    (
        "The ferry was cancelled at 9 a.m. on Monday, so we waited",
        "Nobody had told the harbour office why",
        None,
    ),
    ("I don't know, it's kind of hard to say", "you never really get used to it, do you", "but"),
    (
        "Yields rose by 4% (from $12 to $12.48) in the third quarter",
        "analysts had expected a fall",
        "although",
    ),
    ("Stir the flour into the butter", "let the dough rest for an hour; it should feel firm. Cut it", None),
)

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class EncoderFiles:
    """Where an encoder's weights are, and the digest that tells them from any others."""

    digest: str
    locate: Callable[[], Path]

    @classmethod
    def in_folder(cls, folder: Path) -> Self:
        files.read_config(folder)
        digests = "".join(file_digest(folder / name) for name in files.FILES)
        return cls(hashlib.sha256(digests.encode()).hexdigest(), lambda: folder)

    @classmethod
    def on_hub(cls, name: str, digest: str) -> Self:
        """The hub is asked only if no graph is cached, and must then give the weights of that digest."""

        def locate() -> Path:
            folder = files.hub_folder(name)
            if cls.in_folder(folder).digest != digest:
                raise GtsenseError(
                    f"{folder} does not hold {name}, which this model was trained on. "
                    "Fetch those files again."
                )
            return folder

        return cls(digest, locate)


class Transformer:
    def __init__(self, source: EncoderFiles, readout: Readout) -> None:
        self.source, self.readout = source, readout
        states = "-".join(map(str, readout.layers)) + "-head" * readout.word_head
        self.key = f"v{GRAPH_FORMAT}-{source.digest[:20]}-{states}-{'int8' if readout.int8 else 'float32'}"

    @cached_property
    def folder(self) -> Path:
        return cached_folder(f"encoders/{self.key}", self._build)

    def _build(self, target: Path) -> None:
        source = self.source.locate()
        log.info("Building the encoder's inference graph, once.")
        config, weights = files.read_config(source), files.read_weights(source)
        check_readout(self.readout, config, weights)
        embeddings = weights["embeddings.word_embeddings.weight"]
        shutil.copyfile(source / files.TOKENIZER, target / files.TOKENIZER)
        np.save(target / "embeddings.npy", embeddings)
        tokenizer = SlotTokenizer(source / files.TOKENIZER)
        probes = [_feed(embeddings, tokenizer(normalise(Relation.from_text(*probe)))) for probe in _PROBES]
        build_graph(weights, config, self.readout, probes, target / "encoder.onnx")

    @cached_property
    def tokenizer(self) -> SlotTokenizer:
        return SlotTokenizer(self.folder / files.TOKENIZER)

    @cached_property
    def _runtime(self) -> tuple[Any, np.ndarray]:
        # Mapped, so that workers share one copy and only the rows in use are read.
        return open_graph(self.folder / "encoder.onnx"), np.load(
            self.folder / "embeddings.npy", mmap_mode="r"
        )

    def states(self, slotted: Sequence[Slotted], each: Callable[..., Any] = map) -> np.ndarray:
        """A row of slot states for each input. `each` is a `map`, perhaps over threads."""
        return np.stack(list(each(partial(_run, *self._runtime), slotted)))

    def __call__(self, texts: Sequence[Text], each: Callable[..., Any] = map) -> np.ndarray:
        return self.states([self.tokenizer(text) for text in texts], each)


def check_readout(readout: Readout, config: files.Config, weights: dict[str, np.ndarray]) -> None:
    if not (readout.layers or readout.word_head) or max(readout.layers, default=0) > config.num_hidden_layers:
        raise GtsenseError(
            f"The setting layers is {list(readout.layers)}, but the encoder has layers 1 to "
            f"{config.num_hidden_layers}. Choose with --set 'layers=[{config.num_hidden_layers}]'."
        )
    if readout.word_head and "lm_head.dense.weight" not in weights:
        raise GtsenseError("The encoder has no masked-word head. Switch it off with --set word_head=off.")


def _feed(embeddings: np.ndarray, slotted: Slotted) -> dict[str, np.ndarray]:
    ids, slot = slotted
    return {"words": np.asarray(embeddings[ids])[None], "slot": np.array([slot], np.int64)}


def _run(session: Any, embeddings: np.ndarray, slotted: Slotted) -> np.ndarray:
    return session.run(None, _feed(embeddings, slotted))[0]
