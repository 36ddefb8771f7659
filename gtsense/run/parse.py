"""The task of `gtsense parse`: find each document's relations, and write a row for each."""

import dataclasses
import logging
import os
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from gtsense.core.errors import GtsenseError
from gtsense.core.found import ROW_FIELDS, FoundRelation
from gtsense.core.relation import Prediction
from gtsense.core.storage import digest_of
from gtsense.io.found_rows import Group, encode, writer_of
from gtsense.io.main_track import IDS_A_DOCUMENT, output_lines
from gtsense.io.parses import Parses
from gtsense.io.plain import Refused
from gtsense.io.protocol import Record
from gtsense.model.bundle import bundle_digest
from gtsense.model.classifier import Classifier
from gtsense.run.documents import Documents, counted
from gtsense.run.job import Input, Rows, Source, Wording
from gtsense.run.model import Model
from gtsense.run.notes import Extras, Note
from gtsense.run.outcome import Tally
from gtsense.run.pieces import Piece, Pieces
from gtsense.run.places import PIPE, checksum
from gtsense.run.sampling import sampled
from gtsense.text.passages import Passage

log = logging.getLogger(__name__)

FIELDS = ("doc", *ROW_FIELDS)


@dataclasses.dataclass
class Parse:
    classifier: Classifier
    documents: Documents
    extras: Extras
    probabilities: bool = False
    punctuation: bool = False
    min_confidence: float = 0.0

    wording = Wording("parse", "document", "parsed", "senses", measure="words")
    record_cost = 1e-3

    def __post_init__(self) -> None:
        parser = self.classifier.parser
        self.character_cost = parser.character_cost
        model = Model.of(self.classifier, parser.view.scheme.name, parser.view.level)
        self._model = model._replace(finder=parser.folder)
        self._rules = parser.stored.rules(self.classifier.languages.choose())
        self._hidden = 0  # folders that Spark did not enter

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"classifier": None}  # another process loads `_model` when it needs to

    @contextmanager
    def open(self, path: str, alias: str | None = None) -> Iterator[Source]:
        with self.documents.open(path, alias) as opened:
            fields = (*FIELDS, "probabilities") if self.probabilities else FIELDS
            output = self.documents.output
            writer = writer_of(output, fields, self.extras.senses, opened.columns, opened.types)
            name = alias or ("standard input" if path == PIPE else path)
            files = [] if alias else opened.files
            input = Input(name, files, opened.format, writer.header(), writer, parquet=output == "parquet")
            pieces = Pieces(opened.texts, opened.position, self.extras.room, self._rules)
            # Spark's executors have no classifier.
            records = sampled(iter(pieces), self._check_language) if self.classifier else iter(pieces)
            yield Source(input, records, pieces.position)

    def _check_language(self, records: list[Record]) -> None:
        self.classifier.languages.check(it.text for _, it in records if isinstance(it, Piece))

    def prepare(self, inputs: list[Input]) -> None:
        self.classifier.parser.prepare()

    def fingerprint(self, input: Input, skip: bool) -> dict[str, str]:
        documents, model = self.documents, self._model
        reading = documents.encoding, documents.format, input.format, skip
        writing = model.senses, model.level, self.probabilities, self.punctuation, self.min_confidence
        return {
            "the files' names": digest_of(*documents.names.values() or [os.fsencode(Path(input.name).name)]),
            "the parses": checksum(documents.parses.path) if documents.parses else "",
            "the model": digest_of(*map(bundle_digest, (model.folder, self.classifier.parser.folder))),
            "the flags": repr((*reading, *writing, bool(self.extras.summary), self.extras.room)),
            **model.fingerprint(),
            **({"--columns": repr(documents.named.columns)} if documents.named.columns else {}),
        }

    def decode(self, input: Input, record: Record) -> Piece:
        if isinstance(record[1], Refused):
            raise GtsenseError(record[1].reason)
        return record[1]

    def quote(self, input: Input, record: Record) -> str:
        return record[1].start if isinstance(record[1], Refused) else record[1].text

    def process(self, input: Input, decoded: list[Piece]) -> Rows:
        parser = (self.classifier or self._model.load()).parser
        results, notes, outside, suspect = [], [], 0, ""
        counts, amounts = Counter[str](), Counter[str]()
        for piece in decoded:
            relations, words, sentences = [], 0, 0
            for passage in piece.passages(self._rules):
                found, left_out = parser.parse_passage(passage, self.punctuation)
                kept = [it for it in found if it.row()["confidence"] >= self.min_confidence]
                results.append((piece, passage, kept))
                relations += kept
                words += passage.word_count()
                sentences += passage.sentence_count()
                outside += left_out
                amounts["below_min_confidence"] += len(found) - len(kept)
                if not parser.reads(passage):
                    amounts["words_in_other_scripts"] += passage.word_count()
                    suspect = suspect or piece.doc
            senses = Counter(relation.sense for relation in relations)
            counts += senses
            empty = int(piece.first and not sentences)
            amounts.update(words=words, sentences=sentences, relations=len(relations), empty=empty)
            if self.extras.summary or self.extras.html:
                page = piece.shown, [_bare(it) for it in relations if _end(it) <= piece.shown_end]
                note = Note(
                    piece.doc, dict(piece.columns), piece.first, piece.length, words, sentences, senses, *page
                )
                notes.append(encode(note) + b"\n")
        parts = sum(not piece.first for piece in decoded)
        if self.documents.parses:
            output = b"".join(self._main_track(self.documents.parses, *it) for it in results)
        else:
            output = input.codec.chunk(self._group(piece, kept) for piece, _, kept in results)
        return Rows(output, counts, b"", 0, outside, b"".join(notes), parts, amounts, suspect)

    def _main_track(
        self, parses: Parses, piece: Piece, passage: Passage, found: list[FoundRelation]
    ) -> bytes:
        # A passage has fewer relations than characters, so no worker needs another's count.
        first_id = self._numbers[piece.doc] * IDS_A_DOCUMENT + passage.begins[passage.own[0]]
        return output_lines(found, piece.doc, first_id, parses, self.probabilities)

    def _group(self, piece: Piece, found: list[FoundRelation]) -> Group:
        rows = [{"doc": piece.doc} | relation.row() for relation in found]
        if self.probabilities:
            for row, relation in zip(rows, found, strict=True):
                row["probabilities"] = relation.prediction.written()
        return rows, piece.columns

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {name: number for number, name in enumerate(self.documents.names.values())}

    def report(self, tally: Tally) -> None:
        amounts, view = Counter(tally.amounts), self.classifier.parser.view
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
                counted(tally.outside, "relation"),
                len(view.scheme.senses),
                view.scheme.name,
                self.classifier.manifest.scheme.name,
            )
        if tally.suspect:
            log.warning(
                "Warning: text of %s, first in %r, is mostly in a script that the model doesn't read. "
                "Its relations mean little.",
                counted(amounts["words_in_other_scripts"], "word"),
                tally.suspect,
            )

    def pick(self, names: list[str]) -> list[str]:
        picked = [name for name in names if not (name.startswith(".") and name.endswith("/"))]
        self._hidden += len(names) - len(picked)
        return picked

    def select(self, root: str, files: list[str], folder: bool) -> list[str]:
        return self.documents.select(root, files, folder, self._hidden)

    def shipment(self) -> dict[str, Path]:
        return self._model.shipment(self.classifier.parser.prepare())

    def receive(self, shipment: Path) -> None:
        self._model = self._model.received(shipment)


def _end(relation: FoundRelation) -> int:
    return max(end for _, end in (*relation.arg1_spans, *relation.connective_spans, *relation.arg2_spans))


def _bare(relation: FoundRelation) -> FoundRelation:
    """No more than the page needs, which goes by spans."""
    prediction = Prediction(relation.sense, relation.confidence, {})
    return replace(relation, prediction=prediction, arg1="", connective="", arg2="")
