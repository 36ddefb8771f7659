"""How well a finder does on dev, whatever the senses, and how far its links can be believed."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import msgspec
import numpy as np
from sklearn.linear_model import LogisticRegression

from gtsense.io.annotated import Annotated
from gtsense.model.finder.finder import Finder, Link
from gtsense.scoring.matching import Placed, letters, match
from gtsense.text.passages import Passage
from gtsense.training.finder.examples import Lesson, is_real

MEASURES = ("connectives", "arguments", "arguments_partial")
FEWEST = 20  # right links, and as many wrong ones, to calibrate by


def judge(
    finder: Finder, dev: Sequence[tuple[Annotated, Sequence[Lesson]]]
) -> tuple[dict[str, float], Finder]:
    """F1 by measure, and the finder with the weights that make its chances true."""
    documents = []
    for document, lessons in dev:
        tagged = (
            finder.tag(it.passage, None if it.encoded is None else it.encoded.astype(np.float32))
            for it in lessons
        )
        links = [
            (link, _placed(document.text, it.passage, link)) for it in tagged for link in finder.links(it)
        ]
        documents.append((_gold(document), links))

    evidence, right = [], []
    for gold, links in documents:
        matched = match(gold, [placed for _, placed in links], "arguments_partial")
        evidence += [link.evidence for link, _ in links]
        right += [number in matched for number in range(len(links))]
    if FEWEST <= sum(right) <= len(right) - FEWEST:
        weights = LogisticRegression(fit_intercept=False, max_iter=1000).fit(evidence, right).coef_[0]
        finder = replace(
            finder, card=msgspec.structs.replace(finder.card, presence=weights.round(4).tolist())
        )

    hits, totals = Counter[str](), Counter[str]()
    for gold, links in documents:
        found = [placed for link, placed in links if finder.believes(link)]
        for measure in MEASURES:
            hits[measure] += len(match(gold, found, measure))
            totals[measure] += sum(bool(it.connective) or measure != "connectives" for it in (*gold, *found))
    return {measure: 2 * hits[measure] / max(totals[measure], 1) for measure in MEASURES}, finder


def _gold(document: Annotated) -> list[Placed]:
    placed = []
    for relation in filter(is_real, document.relations):
        spans = relation.arg1, relation.arg2, relation.connective
        arg1, arg2, connective = (letters(document.text, getattr(span, "extents", ())) for span in spans)
        placed.append(Placed(arg1, arg2, frozenset() if relation.type == "AltLex" else connective, ()))
    return placed


def _placed(text: str, passage: Passage, link: Link) -> Placed:
    parts = link.arg1, link.arg2, link.connective if link.type == "Explicit" else []
    arg1, arg2, connective = (
        letters(text, ((passage.begins[at], passage.ends[at]) for at in it)) for it in parts
    )
    return Placed(arg1, arg2, connective, ())
