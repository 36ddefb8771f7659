"""The end of `train --from`: the starting model against the new one, on data that had no part in the training."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from textwrap import wrap
from typing import Any, NamedTuple

import numpy as np

from gtsense.core.relation import Relation
from gtsense.core.senses import Scheme
from gtsense.corpora.corpus import Corpus
from gtsense.corpora.splitting import FEWEST_DOCUMENTS, FEWEST_PAIRS
from gtsense.corpora.texts import annotated, with_texts
from gtsense.model.model import Model
from gtsense.scoring.gold import SenseView
from gtsense.scoring.parsed import DEFAULT_LEVEL, ParseScorer
from gtsense.scoring.significance import FEWEST_UNITS, LEVEL, F1Difference, RelationCounts, compare_counts
from gtsense.training.calibration import allowed_senses
from gtsense.training.starting_model import StartingModel, shared_senses
from gtsense.workflows.trained import TrainedModel

PART = "test"
MOST_NAMED = 30  # documents
TITLES = {"senses": "Senses of given arguments (accuracy)", "parse": "Relations found in the texts (F1)"}
NO_TEST_PART = (
    "There is no score before and after: each relation trained the model or stopped its training, so any gain on "
    f"them would flatter it. Give a test part. `train` holds one out itself if {FEWEST_DOCUMENTS} documents "
    f"are left beside dev, or {FEWEST_PAIRS} pairs that name no document."
)


class BeforeAndAfter(NamedTuple):
    start: str  # the starting model's name
    documents: list[str]
    differences: dict[str, F1Difference]  # by the keys of `TITLES`

    def as_dict(self) -> dict[str, Any]:
        return {"documents": self.documents} | {name: asdict(it) for name, it in self.differences.items()}

    def metrics(self) -> dict[str, float]:
        return {
            f"before_after/{name}_{figure}": value
            for name, it in self.differences.items()
            for figure, value in (("before", it.f1_a), ("after", it.f1_b), ("p", it.p_value))
        }

    def text(self) -> str:
        named, more = ", ".join(self.documents[:MOST_NAMED]), len(self.documents) - MOST_NAMED
        opening = [
            f"Before ({self.start}) and after, on {self.differences['senses'].relations:,} relations that "
            "neither trained the model nor stopped its training:"
        ]
        if named:
            listed = f"Documents: {named}{f' and {more:,} more' * (more > 0)}."
            opening += wrap(
                listed, 110, initial_indent="  ", subsequent_indent="    ", break_on_hyphens=False
            )
        lines = [
            f"  {TITLES[name]}: {it.f1_a:.4f} before, {it.f1_b:.4f} after.\n    {_verdict(it)}"
            for name, it in self.differences.items()
        ]
        return "\n".join([*opening, *lines])


def _verdict(difference: F1Difference) -> str:
    change = f"The difference of {difference.difference:+.4f}"
    if difference.relations < FEWEST_UNITS:
        return f"{change} may be chance: fewer than {FEWEST_UNITS} relations can't tell."
    low, high = difference.interval
    test = f"paired bootstrap: {LEVEL:.0%} interval [{low:+.4f}, {high:+.4f}], p = {difference.p_value:.4f}"
    if difference.p_value >= 1 - LEVEL:
        return f"{change} may be chance ({test})."
    direction = "better" if difference.difference > 0 else "worse"
    return f"{change} is more than chance: the new model is {direction} ({test})."


def compare_with_start(start: StartingModel, model: TrainedModel, table: Path | None) -> BeforeAndAfter:
    """The trained model has been scored on the test part. `table` is the user's own table of connectives."""
    corpus, gold = model.corpus, model.corpus.parts[PART]
    before = Model(start.folder, senses=start.manifest.scheme.name, connective_table=table)
    after = Model(model.bundle, senses=corpus.scheme.name)
    differences = {"senses": compare_counts(*(_label(it, gold, corpus.scheme) for it in (before, after)))}
    if with_texts(corpus, PART) and before.manifest.has_finder and after.manifest.has_finder:
        differences["parse"] = compare_counts(_parse(before, corpus), _parse(after, corpus))
    return BeforeAndAfter(start.name, sorted({it.doc for it in gold} - {""}), differences)


def _label(model: Model, gold: Sequence[Relation], scheme: Scheme) -> list[RelationCounts]:
    """A model's probabilities are added up to the corpus's senses, so other names for them cost it nothing."""
    shared, allowed = shared_senses(model.view.scheme, scheme), allowed_senses(gold, scheme)
    numbers: dict[str, int] = {}
    counts = []
    for row, (relation, prediction) in enumerate(zip(gold, model.predict(gold), strict=True)):
        chances = np.array([prediction.probabilities.get(it, 0) for it in model.senses]) @ shared
        right = chances.any() and allowed[row, chances.argmax()]
        counts.append(RelationCounts(numbers.setdefault(relation.doc, len(numbers)), row, int(right), 1, 1))
    return counts


def _parse(model: Model, corpus: Corpus) -> list[RelationCounts]:
    """A found relation is right if it has the sense and nearly the arguments of a gold one."""
    shared = shared_senses(model.view.scheme, corpus.scheme)
    counterparts = {
        sense: corpus.scheme.senses[row.argmax()]
        for sense, row in zip(model.senses, shared, strict=True)
        if row.any()
    }
    scorer = ParseScorer(SenseView(corpus.scheme, DEFAULT_LEVEL), (), counterparts, quoted=False)
    for document in annotated(corpus, PART):
        scorer.add(
            document, model.parse(document.text, markdown=document.markdown, language=document.language)
        )
    return [RelationCounts(*it) for it in scorer.evaluation.measures["relations_partial"].rows().tolist()]
