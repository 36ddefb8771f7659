"""Evaluate files that `parse` wrote against the corpus whose texts it read."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from gtsense.core.errors import GtsenseError
from gtsense.core.senses import depth
from gtsense.corpora.converted import declared_scheme
from gtsense.io.annotated import corpus_texts, has_texts, read_annotated, read_labels
from gtsense.io.columns import OWN_NAMES, ColumnNames
from gtsense.io.folders import is_conll, relations_file
from gtsense.io.parsed_rows import ParsedRow, read_parsed
from gtsense.io.records import Source
from gtsense.scoring.alignment import SenseView, align, is_relation
from gtsense.scoring.entries import Entry
from gtsense.scoring.evaluation import naming
from gtsense.scoring.fit import counterparts, fit_labels
from gtsense.scoring.gold import Gold, check_gold
from gtsense.scoring.mistakes import Mistakes
from gtsense.scoring.parsed import DEFAULT_LEVEL, Tally

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class ParseEvaluation:
    """One parser's relations beside the gold ones: what scores, comparisons and reports start from."""

    view: SenseView
    documents: int
    tally: Tally = field(default_factory=Tally)
    mistakes: Mistakes = field(default_factory=Mistakes)  # only if a report is to quote them

    def as_dict(self) -> dict[str, Any]:
        view = {"scheme": self.view.scheme.name, "level": self.view.level, "documents": self.documents}
        return self.tally.scores().as_dict() | view

    def table(self) -> str:
        return f"{self.tally.scores().table()}\nDocuments {self.documents:,} (senses {self.view.name})"


def evaluate_parsed(
    corpus: Path,
    outputs: Sequence[tuple[Path, Source]],
    *,
    senses: str | None,
    encoding: str,
    level: int | None = None,
    quoted: bool = False,
    named: ColumnNames = OWN_NAMES,
) -> list[ParseEvaluation]:
    """An evaluation of each output. Their rows are held without their text, and the documents one at a time."""
    if not has_texts(corpus):
        raise GtsenseError(
            f"{outputs[0][0]} is scored as an output of `parse`, but {corpus} has no texts for its spans. Give "
            "first the corpus that was parsed: a folder with relations.jsonl and text/, or a CoNLL one with raw/."
        )
    (texts, names), gold = (
        corpus_texts(corpus, encoding),
        _gold(corpus, senses, encoding, level or DEFAULT_LEVEL, named),
    )
    systems = []
    for path, source in outputs:
        rows = read_parsed(source, texts)
        with naming(f"{path} against {corpus}"):
            systems.append((path, rows, ParseEvaluation(_view(gold, rows), len(names))))
    unlabelled: list[str] = []
    unparsed: list[list[str]] = [[] for _ in outputs]
    for number, document in enumerate(read_annotated(corpus, encoding, named)):
        if not document.relations and any(document.doc in rows for _, rows, _ in systems):
            unlabelled.append(document.doc)
        for (_, rows, evaluation), docs in zip(systems, unparsed, strict=True):
            if document.relations and document.doc not in rows:
                docs.append(document.doc)
            for outcome in align(document, rows.pop(document.doc, []), evaluation.view):
                evaluation.tally.add(number, outcome)
                if quoted:
                    evaluation.mistakes.add(document, outcome, evaluation.view.level)
    _note(corpus, unlabelled, "All that was found there counts as spurious.")
    for (path, _, evaluation), docs in zip(systems, unparsed, strict=True):
        _note(path, docs, "Their gold relations count as missed.")
        _note_confidences(evaluation)
    return [evaluation for _, _, evaluation in systems]


def _gold(corpus: Path, senses: str | None, encoding: str, level: int, named: ColumnNames) -> Gold:
    relations = (it for it in read_labels(corpus, encoding, named) if is_relation(it.type, it.senses))
    entries = [Entry(relation.senses, in_document=True) for relation in relations]
    format, declared = (
        "conll" if is_conll(relations_file(corpus)) else "documents",
        declared_scheme(relations_file(corpus)),
    )
    with naming(str(corpus)):
        return check_gold(entries, senses, format, declared, level)


def _view(gold: Gold, rows: dict[str, list[ParsedRow]]) -> SenseView:
    labels = Counter(it.sense for found in rows.values() for it in found if is_relation(it.type, [it.sense]))
    fit_labels(labels, gold, must_be_valid=False, command="parse")
    mapped = counterparts(labels, gold)
    return SenseView(gold.scheme, gold.level, gold.spelling, gold.mapped, mapped, depth(labels))


def _note(file: Path, docs: list[str], effect: str) -> None:
    if docs:
        log.warning(
            "%s has no rows for %d of the documents, such as %r. %s", file, len(docs), docs[0], effect
        )


def _note_confidences(evaluation: ParseEvaluation) -> None:
    tally = evaluation.tally
    if 0 < tally.without_confidence < tally.scores().measures["relations"].predicted:
        log.warning("No calibration error: %d rows have no confidence from 0 to 1.", tally.without_confidence)
