"""Evaluate the files that `predict` or `parse` wrote against a gold file or corpus."""

import logging
from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from gtsense.core.errors import GtsenseError, errors_of
from gtsense.corpora.converted import declared_scheme
from gtsense.io.annotated import corpus_texts, has_texts, read_annotated, read_labels
from gtsense.io.columns import PAIR_FIELDS, ColumnNames, ColumnSpec
from gtsense.io.folders import is_conll, relations_file
from gtsense.io.parsed_rows import read_parsed
from gtsense.io.relations import numbered_relations, open_relations
from gtsense.scoring.compact import CompactRelation, compact
from gtsense.scoring.evaluation import Evaluation
from gtsense.scoring.gold import check_gold
from gtsense.scoring.main_track import score_main_track
from gtsense.scoring.output_kind import SystemOutput, are_parsed, open_output
from gtsense.scoring.pairs import MODES, evaluate_pairs
from gtsense.scoring.parsed import DEFAULT_LEVEL, ParseScorer, is_relation
from gtsense.scoring.predicted_labels import counterparts, map_labels
from gtsense.text.language_codes import ENGLISH

log = logging.getLogger(__name__)


def evaluate_files(
    gold: Path,
    paths: Sequence[Path],
    *,
    mode: str = MODES[0],
    output_of: str | None = None,
    senses: str | None = None,
    level: int | None = None,
    language: str | None = None,
    encoding: str = "utf-8",
    columns: ColumnSpec = None,
    sheet: str | None = None,
    quoted: bool = False,
    main_track: bool = False,
) -> list[Evaluation]:
    """An evaluation of each file, under the flags of `gtsense score`. `quoted` keeps the text for a report."""
    file, names = relations_file(gold), ColumnNames.of_pairs(columns, sheet=sheet)
    with ExitStack() as stack:  # another system's output may have our own names
        theirs = [names._replace(optional=PAIR_FIELDS, sheet=sheet if it == file else None) for it in paths]
        outputs = [*map(stack.enter_context, map(open_output, paths, theirs))]
        if output_of == "parse" or (not output_of and are_parsed(gold, outputs, encoding, names)):
            return _evaluate_parses(gold, outputs, senses, level or DEFAULT_LEVEL, encoding, names, quoted)
        with open_relations(gold, names, encoding=encoding, language=language, senses=senses) as source:
            language = source.reader.language or ENGLISH if language is None else language  # for both sides
            rows = numbered_relations(source, language=language)
            relations = compact((it for _, it in rows), quoted=quoted, spans=main_track)
        with errors_of(str(gold)):
            checked = check_gold(relations, senses, source.reader.format, declared_scheme(file), level)
        evaluations = []
        for output in outputs:
            rows = numbered_relations(output.source, predicted=True, language=language)
            relations = compact((it for _, it in rows), by_text=checked.by_text, spans=main_track)
            with errors_of(f"{output.path} against {gold}"):
                evaluations.append(evaluate_pairs(checked, relations, mode, quoted))
            if main_track and not checked.by_text:
                evaluations[-1].main_track = score_main_track(checked.relations, relations)
        return evaluations


def _evaluate_parses(
    corpus: Path,
    outputs: Sequence[SystemOutput],
    senses: str | None,
    level: int,
    encoding: str,
    names: ColumnNames,
    quoted: bool,
) -> list[Evaluation]:
    """The outputs' rows are held without their text, and the documents one at a time."""
    if not has_texts(corpus):
        raise GtsenseError(
            f"{outputs[0].path} is scored as an output of `parse`, but {corpus} has no texts for its spans. Give "
            "first the corpus that was parsed: a folder with relations.jsonl and text/, or a CoNLL one with raw/."
        )
    (texts, _), file = corpus_texts(corpus, encoding), relations_file(corpus)
    labelled = (it for it in read_labels(corpus, encoding, names, senses) if is_relation(it.type, it.senses))
    relations = [CompactRelation(it.senses, in_document=True) for it in labelled]
    with errors_of(str(corpus)):
        format = "conll" if is_conll(file) else "documents"
        gold = check_gold(relations, senses, format, declared_scheme(file), level)
    parses, scorers = [read_parsed(it.source, texts) for it in outputs], []
    for output, rows in zip(outputs, parses, strict=True):
        labels = Counter(it.sense for doc in rows.values() for it in doc if is_relation(it.type, [it.sense]))
        with errors_of(f"{output.path} against {corpus}"):
            map_labels(labels, gold, must_be_valid=False, command="parse")
        scorers.append(ParseScorer(gold.view, labels, counterparts(labels, gold), quoted))
    has_gold = {}
    for document in read_annotated(corpus, encoding, names, senses=senses):
        has_gold[document.doc] = bool(document.relations)
        for rows, scorer in zip(parses, scorers, strict=True):
            scorer.add(document, rows.get(document.doc, []))
    parsed = sorted({doc for rows in parses for doc in rows})
    _note_no_rows(corpus, [doc for doc in parsed if doc not in has_gold], "They are not scored.")
    unlabelled = [doc for doc in parsed if not has_gold.get(doc, True)]
    _note_no_rows(corpus, unlabelled, "All that was found there counts as spurious.", "relations")
    for output, rows in zip(outputs, parses, strict=True):
        unparsed = [doc for doc in has_gold if has_gold[doc] and doc not in rows]
        _note_no_rows(output.path, unparsed, "Their gold relations count as missed.")
    return [scorer.evaluation for scorer in scorers]


def _note_no_rows(file: Path, docs: list[str], effect: str, lacked: str = "rows") -> None:
    if docs:
        log.warning(
            "%s has no %s for %d of the documents, such as %r. %s", file, lacked, len(docs), docs[0], effect
        )
