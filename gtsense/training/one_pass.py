"""Each relation of a corpus as the one pass sees it."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from gtsense.cache import cached_folder
from gtsense.features.encoders.one_pass import pooled
from gtsense.layout.passages import Passage
from gtsense.relation import Relation, Span
from gtsense.storage import code_digest, digest_of
from gtsense.training.finder.data import Documents


def pass_states(relations: Sequence[Relation], documents: Sequence[Documents]) -> Path:
    """A row for each relation. One whose arguments lie in no one passage has the mean of the others."""

    def build(folder: Path) -> None:
        by_document: dict[str, list[int]] = {}
        for row, relation in enumerate(relations):
            by_document.setdefault(relation.doc, []).append(row)
        rows: dict[int, np.ndarray] = {}
        for document, passage, states in (it for part in documents for it in part.passages()):
            assert states is not None
            for row in by_document.get(document.doc, ()):
                relation = relations[row]
                arg1, arg2, connective = (
                    _words(it, passage) for it in (relation.arg1, relation.arg2, relation.connective)
                )
                if arg1 and arg2 and (anchor := (connective or arg2)[0]) in range(*passage.own):
                    rows[row] = pooled(states, anchor, arg1, arg2)
        mean = np.mean([*rows.values()], axis=0)
        np.save(folder / "states.npy", np.stack([rows.get(row, mean) for row in range(len(relations))]))

    code = code_digest("training/one_pass.py", "features/encoders/one_pass.py")
    key = digest_of(relations, [str(part.states) for part in documents], code)
    return cached_folder(f"states/{key}", build) / "states.npy"


def _words(span: Span, passage: Passage) -> list[int]:
    return [
        at for at in passage.within(getattr(span, "extents", ())) if any(map(str.isalnum, passage.forms[at]))
    ]
