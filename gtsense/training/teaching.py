"""What a better model makes of unlabelled text, for a model without an encoder to learn from."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import msgspec
import numpy as np
from msgspec.structs import asdict

from gtsense.bundle import bundle_digest
from gtsense.cache import cached_folder
from gtsense.classifier import Classifier
from gtsense.formats.annotated import Annotated
from gtsense.parsing.spans import Spans
from gtsense.relation import Relation
from gtsense.storage import digest_of
from gtsense.training.finder.data import Documents

TAUGHT = "Taught"  # their type, by which no validation takes them for real ones


class Taught(Relation, frozen=True, gc=False):
    """A model-labelled relation."""

    shares: tuple[float, ...] = ()  # for each sense, the chance that it is there and has that sense


@dataclass(frozen=True)
class Teacher:
    finder: Path
    texts: Documents  # with the states of the teacher's encoder
    relations: list[Taught]  # without a connective: teaching the others gained nothing

    @classmethod
    def of(cls, model: Classifier, unlabelled: Sequence[Annotated], labelled: Sequence[Annotated]) -> Self:
        """Its senses are taught on the `labelled` documents too, but a finder has the gold for those."""
        encoder = model.parser.stored.encoder
        texts, known = (Documents.encoded(it, encoder, lambda _: None) for it in (unlabelled, labelled))
        return cls(model.parser.stored.folder, texts, [*_relations(model, texts), *_relations(model, known)])


def _relations(model: Classifier, texts: Documents) -> list[Taught]:
    def build(folder: Path) -> None:
        parser, finder, taught = model.parser, model.parser.stored.finder, []
        for _, passage, states in texts.passages():
            tagged = finder.tag(passage, None if states is None else states.astype(np.float32))
            if links := [it for it in finder.links(tagged) if finder.believes(it) and not it.connective]:
                spans = Spans(passage)
                for link, row in zip(links, parser.probabilities(tagged, links), strict=True):
                    fields = asdict(spans.relation(link)) | {
                        "type": TAUGHT,
                        "senses": (parser.learnt.senses[row.argmax()],),
                    }
                    taught.append(Taught(**fields, shares=tuple((row * finder.presence(link)).tolist())))
        (folder / "taught.msgpack").write_bytes(msgspec.msgpack.encode(taught))

    folder = cached_folder(
        f"taught/{digest_of(bundle_digest(model.folder), [it.text for it in texts.annotated])}", build
    )
    return msgspec.msgpack.decode((folder / "taught.msgpack").read_bytes(), type=list[Taught])
