"""Score a finder's connectives and arguments on held-out documents, whatever their senses."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from pathlib import Path

import msgspec
from sklearn.linear_model import LogisticRegression

from gtsense.core.relation import Extent
from gtsense.core.settings import Settings
from gtsense.model.finder.finder import Card, Finder, Link
from gtsense.scoring.matching import LetterSpans, letters, match
from gtsense.scoring.significance import RelationCounts
from gtsense.training.dataset import Dataset, Fold
from gtsense.training.finder.data import EncodedPassage, split_passages
from gtsense.training.finder.examples import is_real
from gtsense.training.marks import Marks

MEASURES = ("connectives", "arguments", "arguments_partial")
FEWEST = 20  # calibration needs this many right links, and as many wrong ones


def calibrate_and_score(
    finder: Finder, dev: Sequence[EncodedPassage], marks: Marks
) -> tuple[Card, dict[str, float]]:
    """Fit the weights that give a link's probability. Return the card with them, and F1 by each measure."""
    documents, evidence, right = list(_gold_and_found(finder, dev)), [], []
    for _, gold, found in documents:
        matched = match(gold, [placed for _, placed in found], "arguments_partial")
        evidence += [link.evidence for link, _ in found]
        right += [number in matched for number in range(len(found))]
    if FEWEST <= sum(right) <= len(right) - FEWEST:
        corpus_of = {it.document.doc: it.document.relations[0].corpus for it in dev}
        shares = marks.weights([corpus_of[doc] for doc, _, found in documents for _ in found])
        weights = LogisticRegression(fit_intercept=False, max_iter=1000).fit(evidence, right, shares).coef_[0]
        finder = replace(
            finder, card=msgspec.structs.replace(finder.card, presence=weights.round(4).tolist())
        )

    hits, totals = Counter[str](), Counter[str]()
    for _, gold, found in documents:
        kept = [placed for link, placed in found if finder.accepts(link)]
        for measure in MEASURES:
            hits[measure] += len(match(gold, kept, measure))
            totals[measure] += sum(bool(it.connective) or measure != "connectives" for it in (*gold, *kept))
    return finder.card, {measure: 2 * hits[measure] / max(totals[measure], 1) for measure in MEASURES}


def score_arguments(
    dataset: Dataset, name: str, settings: Settings, folder: Path, fold: Fold
) -> Iterator[RelationCounts]:
    """Count a found relation as right if both of its arguments nearly match a gold relation's."""
    part = dataset.documents["train" if fold else "dev"]
    numbers = {document.doc: number for number, document in enumerate(part.annotated)}
    finder = Finder.load(folder, part.connective_tables)
    for doc, gold, found in _gold_and_found(finder, split_passages(dataset.documents, fold)[1]):
        kept = [placed for link, placed in found if finder.accepts(link)]
        matched = match(gold, kept, "arguments_partial")
        hits = set(matched.values())
        yield from (
            RelationCounts(numbers[doc], _start(it), int(at in hits), int(at in hits), 1)
            for at, it in enumerate(gold)
        )
        yield from (
            RelationCounts(numbers[doc], _start(it), 0, 1, 0)
            for at, it in enumerate(kept)
            if at not in matched
        )


def _gold_and_found(
    finder: Finder, passages: Sequence[EncodedPassage]
) -> Iterator[tuple[str, list[LetterSpans], list[tuple[Link, LetterSpans]]]]:
    """Each document's name, its gold relations, and all links that the finder proposes, as character positions."""
    for document, group in groupby(passages, lambda it: it.document):
        gold, found = [], []
        for it in filter(is_real, document.relations):
            spans = it.arg1, it.arg2, None if it.type == "AltLex" else it.connective
            gold.append(_placed(document.text, *(getattr(span, "extents", ()) for span in spans)))
        for _, passage, states in group:
            for link in finder.links(finder.tag(passage, states)):
                parts = link.arg1, link.arg2, link.connective if link.type == "Explicit" else []
                extents = ([(passage.begins[at], passage.ends[at]) for at in words] for words in parts)
                found.append((link, _placed(document.text, *extents)))
        yield document.doc, gold, found


def _placed(
    text: str, arg1: Iterable[Extent], arg2: Iterable[Extent], connective: Iterable[Extent]
) -> LetterSpans:
    return LetterSpans(letters(text, arg1), letters(text, arg2), letters(text, connective), ())


def _start(relation: LetterSpans) -> int:
    return min(relation.arg1 | relation.arg2, default=0)
