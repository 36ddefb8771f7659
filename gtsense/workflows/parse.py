"""`gtsense parse`: find each document's relations, and write a row for each."""

import logging
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import partial
from glob import glob
from pathlib import Path

from gtsense.core.errors import GtsenseError, UsageError, counted
from gtsense.core.found import ROW_FIELDS, FoundRelation
from gtsense.core.processes import cores
from gtsense.core.relation import DECIMALS, Relation
from gtsense.core.storage import digest_of, file_digest
from gtsense.io.columns import PREDICTED_FIELDS, ColumnNames
from gtsense.io.files import InputPath, is_stream, suffix_of
from gtsense.io.folders import (
    CONLL_FILES,
    CORPUS_FILES,
    RAW,
    is_own_page,
    list_documents,
    name_files,
    texts_beside,
)
from gtsense.io.formats import DOCUMENT_FORMATS, TABLE_FORMATS, named_format, table_writer
from gtsense.io.formats.conll import ConllWriter
from gtsense.io.parses import PARSES_FILES, Parses, parses_in
from gtsense.io.records import BadRecord, Reader, Record, Source
from gtsense.io.sampling import sampled
from gtsense.io.text_files import RECORD
from gtsense.io.texts import TextInput, copied_columns
from gtsense.io.writing import Layout, Row
from gtsense.model.bundle import bundle_digest
from gtsense.model.model import Model
from gtsense.run import local
from gtsense.run.job import Plan, Processed, Terms, Work
from gtsense.run.outcome import Outcome
from gtsense.text.passages import Passage
from gtsense.workflows.jobs import JobOptions, language_amounts, language_fingerprint, run_job
from gtsense.workflows.loading import choose
from gtsense.workflows.parse_extras import Extras
from gtsense.workflows.parse_pieces import Piece, Pieces

IDS_A_DOCUMENT = 10**8  # in the shared task's format: more than a document may have characters
TEXT_SPLITTING = "3"  # raise it when text is split in another way, as an interrupted job counts its passages

log = logging.getLogger(__name__)


@dataclass
class ParseOptions(JobOptions):
    sample: int | None = None
    seed: int = 0
    min_confidence: float = 0.0
    punctuation: bool | None = None
    summary: str | None = None
    html: str | None = None
    texts: str | None = None


def parse(options: ParseOptions) -> None:
    if not options.format and texts_beside(Path(options.source)):  # a corpus's rows stand for its folder
        options.source = str(Path(options.source).parent)
    if options.sample and options.spark:
        raise UsageError("--sample is drawn on this machine. Leave out --spark.")
    task = Parse(options)
    job = options.job(task, partial(task.extras.write, options.target) if task.extras.files else None)
    files = None if options.spark else local.files_of(job)
    inputs = [Path(it.path) for it in files or () if not is_stream(it.path)] or [
        *map(Path, glob(options.source))
    ]
    inputs += [Path(options.source, name) for name in (*CONLL_FILES, *PARSES_FILES)]
    if files and not job.skip:
        task.input.check_sizes(files)
    task.extras.check(options.source, options.target, inputs)
    options.check(inputs)
    if outcome := run_job(options, job, task.params, files):
        _report(outcome)
    elif task.extras.files:
        log.warning(
            "Warning: OUT was not read to its end, so %s wrote nothing.", " and ".join(task.extras.files)
        )


class Parse:
    """The task. For a CoNLL folder and a .json OUT it writes the shared task's format, in the tokens of `parses`."""

    terms = Terms("parse", "document", "parsed", measure="words")

    def __init__(self, options: ParseOptions) -> None:
        self.options, self.extras = (
            options,
            Extras(options.summary, options.html, options.texts, options.force),
        )
        format = named_format(options.format, DOCUMENT_FORMATS | TABLE_FORMATS) if options.format else None
        writer = table_writer(options.target, Layout(()))
        names = ColumnNames.of_texts(options.columns, options.sheet)
        self.input = TextInput(names, options.encoding, format, writer)
        self._has_header = suffix_of(options.target) in map(suffix_of, CORPUS_FILES[1:])
        self._to_json = suffix_of(options.target) == ".json"
        is_conll = self._to_json and Path(options.source, RAW).is_dir()
        self.parses = Parses(path) if is_conll and (path := parses_in(Path(options.source))) else None
        self._numbers: dict[str, int] = {}  # of a CoNLL folder's documents
        self.params: dict[str, object] = {"min_confidence": options.min_confidence}
        self._sample = {"sample": options.sample, "seed": options.seed} if options.sample else {}
        self.params |= self._sample

    def choose_files(self, folder: str, paths: list[str], named: bool) -> list[InputPath]:
        if named:
            shown = sorted(path for path in paths if "/." not in f"/{path}")
            return [InputPath(f"{folder}/{path}", name) for path, name in name_files(shown).items()]
        if self.input.format and not self.input.format.read_documents:
            raise UsageError(
                f"--format {self.options.format}: {folder} is a folder, of which only documents are read."
            )
        own = f"{os.path.relpath(self.options.texts, folder)}/" if self.options.texts else "/"
        is_earlier = f"{own}{RECORD}" in paths  # else they are the user's, and --texts will be refused
        paths = [
            it
            for it in paths
            if not (is_earlier and it.startswith(own)) and not is_own_page(f"{folder}/{it}")
        ]
        listing = list_documents(paths)
        if listing.conll and self._to_json and not self.parses:
            raise GtsenseError(
                f"The shared task's format needs the tokens of {folder}'s parses.json, at a plain path. "
                "Put it there, or name a .jsonl file as OUT."
            )
        if listing.passed_over:
            log.info(
                "Passed over %s in %s: hidden, a table, or in no format of documents.",
                counted(listing.passed_over, "file"),
                folder,
            )
        if not listing.names:
            suffixes = ", ".join(it.suffixes[0] for it in DOCUMENT_FORMATS.values())
            raise GtsenseError(f"{folder} holds no document ({suffixes}). Save them so, or name a table.")
        if twins := listing.twins:
            log.info(
                "%s differ from another only in their suffixes, such as %s. Each is parsed, and keeps its suffix.",
                *(counted(len(twins), "file"), " and ".join(twins[:2])),
            )
        self._numbers = {name: number for number, name in enumerate(listing.names.values()) if self.parses}
        return [InputPath(f"{folder}/{path}", name, in_folder=True) for path, name in listing.names.items()]

    def open(self, files: Sequence[InputPath]) -> AbstractContextManager[Source]:
        return self.input.open(files, self.parses.check_text if self.parses else None)

    def load_model(self, reader: Reader) -> Model:
        """Its threads serve an input that is too small for workers, each of which has one."""
        options = self.options
        choice = choose(options.model, parsing=True, language=options.language)
        model = options.load(choice, bool(self.parses), options.workers or cores())
        if options.punctuation is None:
            options.punctuation = bool(self.parses) and model.parser().learnt_punctuation
        self.params["punctuation"] = options.punctuation
        return model

    def prepare(self, model: Model) -> list[Path]:
        return model.parser().prepare()

    def begin(self, model: Model, source: Source, files: Sequence[InputPath]) -> Work:
        reader, parser, probabilities = source.reader, model.parser(), self.options.probabilities
        if self.options.sample:
            source = sampled(source, self.options.sample, self.options.seed)
        fields = ("doc", *ROW_FIELDS, *["probabilities"] * probabilities)
        layout = Layout(
            fields, copied_columns(reader, reader.columns or ()), reader.types, parser.senses, True
        )
        if self.parses:
            writer = ConllWriter(Layout(PREDICTED_FIELDS[: 2 + probabilities]))
        pieces = Pieces(source, model, self.extras.room, bool(self.options.texts))
        plan = Plan(
            reader,
            writer if self.parses else table_writer(self.options.target, layout),
            len,
            1e-3,
            parser.character_cost,
        )
        return Work(plan, iter(pieces), pieces.position)

    def fingerprint(self, model: Model, plan: Plan, files: Sequence[InputPath], skip: bool) -> dict[str, str]:
        options = self.options
        reading = options.encoding, options.format, self.input.names, skip, model.options.is_default
        writing = model.view.scheme.name, model.view.level, options.probabilities, options.punctuation
        return {
            "the files' names": digest_of([it.name or os.fsencode(Path(it.path).name) for it in files]),
            "the parses": file_digest(self.parses.path) if self.parses else "",
            "the model": digest_of(*map(bundle_digest, (model.folder, model.parser().folder))),
            "the flags": repr((*reading, *writing, options.min_confidence, *self.extras.files)),
            "the sample": repr(self._sample),
            "the way that text is split": TEXT_SPLITTING,
            **language_fingerprint(model),
        }

    def decode(self, plan: Plan, record: Record) -> Piece:
        if isinstance(record[1], BadRecord):
            raise GtsenseError(record[1].reason)
        return record[1]

    def process(self, model: Model, plan: Plan, decoded: list[Piece]) -> Processed:
        rows, notes, outside = list[Row](), [], 0
        counts, amounts, unlabelled, passed_on = (
            Counter[str](),
            Counter[str](),
            Counter[str](),
            Counter[str](),
        )
        for piece in decoded:
            reader, language = model.route(piece.text, known=piece.language, parsing=True)
            if reader is not model and piece.first:
                (passed_on if reader else unlabelled)[language] += 1
            if not reader:
                continue
            parser, relations, words, sentences = reader.parser(language), [], 0, 0
            for passage in piece.passages(reader, language):
                parsed = parser.parse(passage, self.options.min_confidence, bool(self.options.punctuation))
                rows += self._rows(piece, passage, parsed.relations)
                relations += parsed.relations
                words, sentences = words + passage.word_count(), sentences + passage.sentence_count()
                outside += parsed.outside_view
                amounts["below_min_confidence"] += parsed.below_min_confidence
            if self.options.sample and piece.first and not relations and self._has_header:
                rows.append(self._placeholder(piece))
            counts.update(relation.sense for relation in relations)
            amounts.update(
                words=words,
                sentences=sentences,
                relations=len(relations),
                empty=piece.first and not sentences,
            )
            notes.append(self.extras.note(piece, relations, words, sentences))
        amounts += language_amounts(unlabelled, passed_on)
        parts = sum(not piece.first for piece in decoded)
        return Processed(rows, counts, 0, unlabelled.total(), outside, parts, amounts, b"".join(notes))

    def _placeholder(self, piece: Piece) -> Row:
        """A sample's table names each of its documents, or those in which the model missed all would go unchecked."""
        fields = (*ROW_FIELDS, *["probabilities"] * self.options.probabilities)
        return Row([piece.doc, *("NoRel" if it == "type" else None for it in fields)], piece.copied)

    def _rows(self, piece: Piece, passage: Passage, relations: list[FoundRelation]) -> Iterator[Row]:
        for number, found in enumerate(relations):
            probabilities = [found.prediction.written()] if self.options.probabilities else []
            if not self.parses:
                yield Row([piece.doc, *found.row().values(), *probabilities], piece.copied)
                continue
            # A passage has fewer relations than characters, so no worker needs another's count.
            id = self._numbers[piece.doc] * IDS_A_DOCUMENT + passage.begins[passage.own[0]] + number
            spans = found.arg1_spans, found.arg2_spans, found.connective_spans
            arg1, arg2, connective = (self.parses.tokens(piece.doc, it) for it in spans)
            relation = Relation(arg1, arg2, connective, piece.doc, id, found.type)
            yield Row([found.sense, round(found.confidence, DECIMALS), *probabilities], {}, relation)


def _report(outcome: Outcome) -> None:
    tally, amounts, view = outcome.tally, Counter(outcome.tally.amounts), outcome.model.view
    found = f"Found {counted(amounts['relations'], 'relation')}"
    if doubtful := amounts["below_min_confidence"]:
        found += f", and left out {doubtful:,} below --min-confidence"
    if tally.read:
        log.info("%s.", found)
    if empty := amounts["empty"]:
        log.info("%s empty.", counted(empty, "document") + (" was" if empty == 1 else " were"))
    if tally.outside:
        log.info(
            "Left out %s whose best sense is outside the %d of %s. For all the model's senses, use --senses %s.",
            *(counted(tally.outside, "relation"), len(view.scheme.senses), view.scheme.name),
            outcome.model.manifest.scheme.name,
        )
