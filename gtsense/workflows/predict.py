"""`gtsense predict`: label each relation, and write it in the input's format or in OUT's."""

import logging
import os
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from gtsense.core.errors import GtsenseError, UsageError
from gtsense.core.relation import DECIMALS, NO_LABEL, Connected, Prediction, Relation
from gtsense.core.storage import digest_of, file_digest
from gtsense.io.columns import PREDICTED_FIELDS, ColumnNames
from gtsense.io.corpus import CorpusReader
from gtsense.io.files import PIPE, InputPath, is_stream
from gtsense.io.folders import CONLL_FILES, list_relations, relations_file, text_files, texts_beside
from gtsense.io.formats import output_writer, table_writer
from gtsense.io.formats.rels import ProbabilitiesWriter
from gtsense.io.parses import PARSES_FILES, Parses, parses_in
from gtsense.io.records import Masked, Reader, Record, Source
from gtsense.io.relations import open_relations
from gtsense.io.tables import with_columns
from gtsense.io.writing import Layout, Row
from gtsense.model.bundle import bundle_digest
from gtsense.model.model import Model
from gtsense.run.job import Plan, Processed, Terms, Work
from gtsense.workflows.jobs import JobOptions, language_amounts, language_fingerprint, run_job
from gtsense.workflows.loading import choose

log = logging.getLogger(__name__)


@dataclass
class PredictOptions(JobOptions):
    parses: Path | None = None
    connectives: bool = False
    given_connectives: bool = False


def predict(options: PredictOptions) -> None:
    task = Predict(options)
    if options.parses and not options.parses.exists():
        raise GtsenseError(f"--parses: {options.parses} does not exist. Check the path.")
    files = None if options.spark else [InputPath(str(relations_file(options.source)))]
    options.check(_all_files(options) if files and options.source != PIPE else [])
    outcome = run_job(options, options.job(task), {}, files)
    if outcome and outcome.tally.outside:
        shown, learnt = outcome.model.view.scheme, outcome.model.manifest.scheme
        log.info(
            "For %s of %s relations the best sense is outside the %d of %s, so they got the likeliest of "
            "those. For all the model's senses, use --senses %s.",
            *(
                f"{outcome.tally.outside:,}",
                f"{outcome.tally.done:,}",
                len(shown.senses),
                shown.name,
                learnt.name,
            ),
        )


class Predict:
    """The task. Its plan's `context` is the input's parses, if the model reads them."""

    terms = Terms("predict", "relation", "labelled")

    def __init__(self, options: PredictOptions) -> None:
        self.options, self.names = options, ColumnNames.of_pairs(options.columns, ("sense",), options.sheet)
        table_writer(options.target, Layout(()))  # refuses an OUT that can't be written
        wanted = True, True, options.probabilities, options.connectives
        self.fields = tuple(
            field for field, is_wanted in zip(PREDICTED_FIELDS, wanted, strict=True) if is_wanted
        )

    def choose_files(self, folder: str, paths: list[str], named: bool) -> list[InputPath]:
        return [InputPath(f"{folder}/{path}") for path in list_relations(folder, paths, named)]

    @contextmanager
    def open(self, files: Sequence[InputPath]) -> Iterator[Source]:
        (file,), options = files, self.options
        reading: dict[str, Any] = {
            "encoding": options.encoding,
            "format": options.format,
            "language": options.language,
        }
        opened = partial(open_relations, file.path, self.names, name=file.original, **reading)
        with opened() as source:
            if options.connectives and not source.reader.is_table:
                raise UsageError(
                    f"--connectives: {file.shown} is {source.reader.format}, which has no room for it."
                )
            writer = output_writer(source.reader, options.target, Layout(()))
            yield with_columns(source, writer, None if is_stream(file.path) else opened)

    def load_model(self, reader: Reader) -> Model:
        options, writer = self.options, output_writer(reader, self.options.target, Layout(()))
        language = reader.language or None if options.language is None else options.language
        choice = choose(options.model, language=language, conll=writer.is_for_conll_scorer)
        model = options.load(choice, writer.is_for_conll_scorer)
        parses = writer.is_for_conll_scorer and _parses_file(options.parses, reader.name)
        if model.classifier.wants_parses and parses:
            log.info("Parses: %s", parses)
        elif model.classifier.wants_parses:
            log.info(
                "This model can use parses and has none here, so it labels without them, a little less "
                "well. For CoNLL input, put parses.json beside it or name one with --parses."
            )
        elif options.parses:
            log.info("This model uses no parses, so %s is not read.", options.parses)
        return model

    def prepare(self, model: Model) -> list[Path]:
        return model.classifier.prepare()

    def begin(self, model: Model, source: Source, files: Sequence[InputPath]) -> Work:
        reader, options = source.reader, self.options
        layout = Layout(self.fields, tuple(reader.columns or ()), reader.types, model.senses)
        writer = output_writer(reader, options.target, layout)
        beside = (
            ProbabilitiesWriter(layout)
            if options.probabilities and not writer.has_room_for_probabilities
            else None
        )
        wants_parses = model.classifier.wants_parses and writer.is_for_conll_scorer
        parses = (
            Parses(path) if wants_parses and (path := _parses_file(options.parses, reader.name)) else None
        )
        plan = Plan(reader, writer, reader.size, model.classifier.cost, 0.0, beside, parses)
        return Work(plan, source.records, source.position)

    def fingerprint(self, model: Model, plan: Plan, files: Sequence[InputPath], skip: bool) -> dict[str, str]:
        options, reader, view = self.options, plan.reader, (model.view.scheme.name, model.view.level)
        other_view = view * (view != (model.manifest.scheme.name, None))
        fingerprint = {
            "the parses": file_digest(plan.context.path) if plan.context else "",
            "the model": bundle_digest(model.folder),
            "the flags": repr((options.encoding, reader.format, options.probabilities, skip, *other_view)),
            **language_fingerprint(model),
        }
        if (
            not plan.writer.is_for_conll_scorer
        ):  # CoNLL jobs have only the keys above, as in the journal's format 1
            reading = options.given_connectives, self.names.renamed, options.sheet, model.options.is_default
            fingerprint["the way that rows are read and written"] = repr((*reading, self.fields))
        if isinstance(reader, CorpusReader) and reader.texts:
            folder = reader.texts.folder
            texts = ((os.fsencode(it.relative_to(folder)), file_digest(it)) for it in text_files(folder))
            fingerprint["the texts"] = digest_of(*texts)
        return fingerprint

    def decode(self, plan: Plan, record: Record) -> Row:
        """A row that still lacks its values. That of a masked relation has no `relation` either."""
        reader, parses = plan.reader, plan.context
        try:
            copied, relation = reader.decode(record, reader.row_and_relation)
        except Masked:
            return Row((), reader.decode(record, reader.row), None, record[0])
        if parses:
            try:
                relation = parses.attach(relation)
            except GtsenseError as error:
                raise reader.error(record[0], error) from None
        return Row((), copied, relation if reader.gives_connectives else relation.searched(), record[0])

    def process(self, model: Model, plan: Plan, decoded: list[Row]) -> Processed:
        relations = [row.relation for row in decoded if row.relation]
        labels = model.label(relations, None, self.options.given_connectives, plan.reader.language)
        predictions = iter(labels.predictions)
        rows = [
            Row(self._values(relation, next(predictions) if relation else NO_LABEL), copied, relation, line)
            for _, copied, relation, line in decoded
        ]
        return Processed(
            rows,
            Counter([prediction.sense for prediction in labels.predictions if prediction.sense]),
            masked=len(decoded) - len(relations),
            unlabelled=labels.unlabelled.total(),
            outside=labels.outside_view,
            amounts=language_amounts(labels.unlabelled, labels.passed_on),
        )

    def _values(self, relation: Relation | None, prediction: Prediction) -> Sequence[Any]:
        if not (relation and prediction.sense):
            return [None] * len(self.fields)
        values: list[str | float | Mapping[str, float]] = [
            prediction.sense,
            round(prediction.confidence, DECIMALS),
        ]
        if self.options.probabilities:
            values.append(prediction.written())
        if self.options.connectives:
            values.append(
                prediction.connective if isinstance(prediction, Connected) else relation.connective.text
            )
        return values


def _parses_file(named: Path | None, relations: str) -> Path | None:
    """The parses that were named, or else those beside the relations."""
    if named is None:
        return parses_in(Path(relations).parent) if os.path.isfile(relations) else None
    return (parses_in(named) or named / PARSES_FILES[0]) if named.is_dir() else named


def _all_files(options: PredictOptions) -> list[Path]:
    """All that belongs to IN, whether or not the model reads it."""
    relations = relations_file(options.source)
    others = [Path(options.source, name) for name in CONLL_FILES] if os.path.isdir(options.source) else []
    texts = text_files(folder) if (folder := texts_beside(relations)) else []
    return [it for it in (relations, _parses_file(options.parses, str(relations)), *others, *texts) if it]
