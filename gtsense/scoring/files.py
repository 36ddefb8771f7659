"""Evaluate files of predictions against a gold file."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

from gtsense.corpora.converted import declared_scheme
from gtsense.io.columns import OWN_NAMES, PAIR_FIELDS, ColumnNames, ColumnSpec
from gtsense.io.folders import relations_file
from gtsense.io.records import Source
from gtsense.io.relations import numbered_relations, open_relations
from gtsense.scoring.entries import read_entries
from gtsense.scoring.evaluation import Evaluation, evaluate, naming
from gtsense.scoring.gold import Gold, check_gold
from gtsense.scoring.main_track import score_spans
from gtsense.scoring.outputs import are_parsed, open_output
from gtsense.scoring.parsed_files import ParseEvaluation, evaluate_parsed
from gtsense.text.language_codes import ENGLISH


def evaluate_outputs(
    gold: Path,
    paths: Sequence[Path],
    *,
    mode: str,
    output_of: str | None,
    spans: bool = False,
    language: str | None = None,
    columns: ColumnSpec = None,
    **reading: Any,
) -> list[Evaluation] | list[ParseEvaluation]:
    """An evaluation of each file, whichever command wrote them. Their rows show that, unless `output_of` says."""
    relations_file(gold)  # a folder that is no corpus is named first
    named = ColumnNames.of_pairs(columns)
    with ExitStack() as stack:  # another system's output may have our own names
        outputs = [
            stack.enter_context(open_output(path, named._replace(optional=PAIR_FIELDS))) for path in paths
        ]
        sources = [(output.path, output.source) for output in outputs]
        if output_of == "parse" or (not output_of and are_parsed(gold, outputs, reading["encoding"])):
            return evaluate_parsed(gold, sources, named=named, **reading)  # by spans, in any language
        return _evaluate_pairs(
            gold, sources, mode=mode, spans=spans, language=language, named=named, **reading
        )


def evaluate_files(gold: Path, predicted: Sequence[Path], **reading: Any) -> list[Evaluation]:
    """An evaluation of each file that `predict` wrote."""
    with ExitStack() as stack:  # `predict` writes UTF-8, whatever it read
        return _evaluate_pairs(
            gold, [(it, stack.enter_context(open_relations(it))) for it in predicted], **reading
        )


def _evaluate_pairs(
    gold: Path,
    predicted: Sequence[tuple[Path, Source]],
    *,
    mode: str,
    senses: str | None,
    encoding: str,
    level: int | None = None,
    quoted: bool = False,
    spans: bool = False,
    language: str | None = None,
    named: ColumnNames = OWN_NAMES,
) -> list[Evaluation]:
    """`senses` names the scheme; `quoted` keeps the text for a report; `spans` adds the main track's figures."""
    with open_relations(gold, encoding=encoding, names=named) as source:
        language = source.reader.language or ENGLISH if language is None else language  # for both sides
        relations = (relation for _, relation in numbered_relations(source, language=language))
        entries = read_entries(relations, quoted=quoted, spans=spans)
    declared = declared_scheme(relations_file(gold))
    with naming(str(gold)):
        checked = check_gold(entries, senses, source.reader.format, declared, level)
    del entries  # those that were spelt anew are copies
    return [
        _evaluate_file(checked, it, mode, spans, f"{path} against {gold}", language) for path, it in predicted
    ]


def _evaluate_file(
    gold: Gold, source: Source, mode: str, spans: bool, name: str, language: str | None
) -> Evaluation:
    relations = (relation for _, relation in numbered_relations(source, predicted=True, language=language))
    answers = read_entries(relations, rows=gold.rows, spans=spans)
    with naming(name):
        evaluation = evaluate(gold, answers, mode)
    return (
        replace(evaluation, spans=score_spans(gold.entries, answers))
        if spans and not gold.rows
        else evaluation
    )
