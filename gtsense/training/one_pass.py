"""Training inputs of the `one_pass` shortcut: each relation's encoding, pooled from the finder's word states."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from gtsense.core.cache import cached_folder
from gtsense.core.errors import GtsenseError
from gtsense.core.relation import Relation, Span
from gtsense.core.storage import code_digest, digest_of
from gtsense.model.features.encoders.one_pass import pooled
from gtsense.text.passages import Passage
from gtsense.training.finder.data import EncodedDocuments


def pass_states(parts: Sequence[Sequence[Relation]], documents: Sequence[EncodedDocuments]) -> Path:
    """Cache a row for each relation of train and then of dev. One that spans passages gets the mean row."""

    def build(folder: Path) -> None:
        rows = [
            row for relations, part in zip(parts, documents, strict=True) for row in _pooled(relations, part)
        ]
        if not (placed := [row for row in rows if row is not None]):
            raise GtsenseError(
                "No relation has words in both arguments. Go on with --set shortcuts.one_pass=off."
            )
        mean = np.mean(placed, axis=0)
        np.save(folder / "states.npy", np.stack([mean if row is None else row for row in rows]))

    code = code_digest("training/one_pass.py", "model/features/encoders/one_pass.py")
    key = digest_of(parts, [str(part.states) for part in documents], code)
    return cached_folder(f"states/{key}", build) / "states.npy"


def _pooled(relations: Sequence[Relation], documents: EncodedDocuments) -> list[np.ndarray | None]:
    by_document = defaultdict(list)
    for row, relation in enumerate(relations):
        by_document[relation.doc].append(row)
    rows: list[np.ndarray | None] = [None] * len(relations)
    for document, passage, states in documents.passages():
        assert states is not None
        for row in by_document[document.doc]:
            spans = relations[row].arg1, relations[row].arg2, relations[row].connective
            arg1, arg2, connective = (_words(span, passage) for span in spans)
            if arg1 and arg2 and (anchor := (connective or arg2)[0]) in range(*passage.own):
                rows[row] = pooled(states, anchor, arg1, arg2)
    return rows


def _words(span: Span, passage: Passage) -> list[int]:
    return [
        at for at in passage.within(getattr(span, "extents", ())) if any(map(str.isalnum, passage.forms[at]))
    ]
