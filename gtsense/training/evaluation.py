"""What a trained component gets right of the part that it was judged by, one relation at a time."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path

import numpy as np

from gtsense.core.relation import Extent
from gtsense.core.settings import FINDER, Settings
from gtsense.core.storage import scratch_folder
from gtsense.model.bundle import ENCODER
from gtsense.model.features.encoders import encoder_of
from gtsense.model.features.resources import Resources
from gtsense.model.features.text import normaliser
from gtsense.model.features.transformer.weights import EncoderFiles
from gtsense.model.finder.finder import Finder
from gtsense.model.networks import Network
from gtsense.scoring.matching import Placed, letters, match
from gtsense.scoring.significance import Answer
from gtsense.training.batches import split_rows
from gtsense.training.calibration import allowed_senses
from gtsense.training.dataset import Dataset
from gtsense.training.finder.examples import is_real


def score_relations(
    dataset: Dataset, component: str, settings: Settings, folder: Path, fold: tuple[int, int] | None
) -> list[Answer]:
    """Of the one that `fit_component` wrote to the folder: on dev, or on the fold that it left out."""
    if component == FINDER:
        return list(_found(dataset, folder, fold))
    split, network = dataset.splits[component], settings.network(component)
    rows, resources = split_rows(split, fold)[1], Resources.load(dataset.folder)
    relations = [split.relations[row] for row in rows]
    texts = [*map(normaliser(dataset.text, resources.connective_tables), relations)]
    trained = EncoderFiles.in_folder(folder / ENCODER) if (folder / ENCODER).is_dir() else None
    with scratch_folder() as cache:  # for a trial's own encoder, whose graph is of no later use
        model = Network(folder, network, encoder_of(network)(network, resources, folder, trained, cache))
        states = dataset.states.get(component)
        chances = model.given(texts, np.load(states, mmap_mode="r")[rows]) if states else model(texts)
    right = allowed_senses(relations, dataset.corpus.scheme)[np.arange(len(rows)), chances.argmax(axis=1)]
    # Each relation counts as a document, and so is drawn alone, as in `compare`.
    return [Answer(row, 0, int(hit), 1, 1) for row, hit in zip(rows.tolist(), right, strict=True)]


def _found(dataset: Dataset, folder: Path, fold: tuple[int, int] | None) -> Iterator[Answer]:
    """A relation is right if its arguments nearly match, whatever its sense."""
    part = dataset.documents["train" if fold else "dev"]
    first, step = fold or (0, 1)
    judged = {it.doc: number for number, it in enumerate(part.annotated) if number % step == first}
    finder = Finder.load(folder, part.connective_tables)
    for document, passages in groupby(
        (it for it in part.passages() if it[0].doc in judged), lambda it: it[0]
    ):
        gold = [
            _placed(document.text, *(getattr(span, "extents", ()) for span in (it.arg1, it.arg2)))
            for it in filter(is_real, document.relations)
        ]
        found = [
            _placed(
                document.text,
                *([(passage.begins[at], passage.ends[at]) for at in it] for it in (link.arg1, link.arg2)),
            )
            for _, passage, states in passages
            for link in finder.links(
                finder.tag(passage, None if states is None else states.astype(np.float32))
            )
            if finder.believes(link)
        ]
        matched, number = match(gold, found, "arguments_partial"), judged[document.doc]
        hits = set(matched.values())
        yield from (
            Answer(number, _start(it), int(at in hits), int(at in hits), 1) for at, it in enumerate(gold)
        )
        yield from (Answer(number, _start(it), 0, 1, 0) for at, it in enumerate(found) if at not in matched)


def _placed(text: str, arg1: Iterable[Extent], arg2: Iterable[Extent]) -> Placed:
    return Placed(letters(text, arg1), letters(text, arg2), frozenset(), ())


def _start(relation: Placed) -> int:
    return min(relation.arg1 | relation.arg2, default=0)
