"""The task of `gtsense predict`: label each relation, and write it in the input's format."""

import dataclasses
import logging
import os
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

import msgspec

from gtsense.batch.job import Input, Rows, Source, Wording
from gtsense.batch.model import Model
from gtsense.batch.outcome import Tally
from gtsense.batch.places import PIPE, checksum, is_stream
from gtsense.batch.sampling import sampled
from gtsense.bundle import bundle_digest
from gtsense.classifier import Classifier
from gtsense.errors import GtsenseError, UsageError
from gtsense.formats import FOLDER_FILES, input_file, language_of_file, open_source
from gtsense.formats.documents import RELATIONS, TEXTS, text_files, texts_of
from gtsense.formats.jsonl import JsonPairs
from gtsense.formats.parses import PARSES_FILES, Parses, parses_in
from gtsense.formats.protocol import Record
from gtsense.formats.records import Masked, Origin
from gtsense.formats.table import Table
from gtsense.languages.codes import NONE
from gtsense.relation import Prediction, Relation
from gtsense.storage import digest_of

log = logging.getLogger(__name__)


@dataclasses.dataclass
class Predict:
    classifier: Classifier
    parses: Path | None = None
    encoding: str = "utf-8"
    format: str | None = None
    probabilities: bool = False
    connectives: bool = False

    wording = Wording("predict", "relation", "labelled", "senses")
    character_cost = 0.0

    def __post_init__(self) -> None:
        self.record_cost = self.classifier.cost
        view, manifest = self.classifier.view, self.classifier.manifest
        chosen = (view.scheme.name, view.level)
        self._view = () if chosen == (manifest.view or manifest.scheme.name, None) else chosen
        self._model = Model.of(self.classifier, *self._view)
        self._parses: dict[str, Parses] = {}  # by the input's name

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"classifier": None}  # another process loads `_model` when it needs to

    @contextmanager
    def open(self, path: str, alias: str | None = None) -> Iterator[Source]:
        files = [] if alias or is_stream(path) else [input_file(path)]
        name = alias or ("standard input" if path == PIPE else str(files[0] if files else path))
        with open_source(path, encoding=self.encoding, format=self.format) as source:
            codec = source.codec
            if alias and isinstance(codec, Origin):
                codec = dataclasses.replace(codec, name=alias)
            if self.connectives:
                if not isinstance(codec, JsonPairs | Table):
                    raise UsageError(
                        f"--connectives: {name} is {codec.format}, which has no room for the column."
                    )
                codec = dataclasses.replace(codec, connectives=True)
            beside = self.probabilities and codec.format == "rels"
            input = Input(name, files, codec.format, codec.header(self.probabilities), codec, beside)
            records = source.records()
            if self.classifier:  # which Spark's executors lack
                records = sampled(records, partial(self._check_language, input))
            yield Source(input, records, source.position)

    def _check_language(self, input: Input, records: list[Record]) -> None:
        texts = []
        for record in records:
            with suppress(GtsenseError):
                relation = input.codec.decode(record)
                texts += [relation.arg1.text, relation.arg2.text]
        self.classifier.languages.check(texts, known=language_of_file(input.codec) or NONE)

    def prepare(self, inputs: list[Input]) -> None:
        if self.classifier.wants_parses:
            conll = [input for input in inputs if input.format == "conll"]
            paths = {it.name: path for it in conll if (path := _parses_file(self.parses, *it.files))}
            if len(paths) < len(inputs):
                log.info(
                    "This model can use parses and has none here, so it labels without them, a little less "
                    "well. For CoNLL input, put parses.json beside it or name one with --parses."
                )
            elif len(paths) == 1:
                log.info("Parses: %s", *paths.values())
            indexes = {path: Parses(path) for path in set(paths.values())}
            self._parses = {name: indexes[path] for name, path in paths.items()}
        self.classifier.prepare()

    def fingerprint(self, input: Input, skip: bool) -> dict[str, str]:
        return {
            "the parses": checksum(self._parses[input.name].path) if self._parses else "",
            "the model": bundle_digest(self.classifier.folder),
            "the flags": repr((self.encoding, input.format, self.probabilities, skip, *self._view)),
            **self._model.fingerprint(),
            **({"the columns": "connectives"} if self.connectives else {}),
            # Older work has probabilities in the rows, and masked rows among the rejects.
            **({"the layout": "2"} if input.format == "rels" and (self.probabilities or skip) else {}),
            **({"the texts": _texts_digest(input.files[0])} if input.format == "documents" else {}),
        }

    def decode(self, input: Input, record: Record) -> tuple[Record, Relation | None]:
        try:
            relation, parses = input.codec.decode(record), self._parses.get(input.name)
        except Masked:
            return record, None
        try:
            return record, parses.attach(relation) if parses else relation
        except GtsenseError as error:
            raise GtsenseError(f"{input.name}, line {record[0]}: {error}") from None

    def quote(self, input: Input, record: Record) -> str:
        return input.codec.quote(record)

    def process(self, input: Input, decoded: list[tuple[Record, Relation | None]]) -> Rows:
        classifier, codec = self.classifier or self._model.load(), input.codec
        languages = classifier.languages
        language = languages.choose(known=language_of_file(codec) or NONE)
        decoded = [(record, relation and languages.apply(relation, language)) for record, relation in decoded]
        chunks = list(classifier.predict_chunks([relation for _, relation in decoded if relation]))
        predictions = [prediction for chunk, _ in chunks for prediction in chunk]
        in_turn, lines, beside = iter(predictions), [], []
        for record, relation in decoded:
            prediction = next(in_turn) if relation else None
            lines.append(
                codec.encode(record, relation, prediction, self.probabilities)
                if relation
                else codec.unlabelled(record)
            )
            if input.probabilities_beside:
                beside.append(_probabilities(record[0], relation, prediction))
        counts = Counter([prediction.sense for prediction in predictions])
        masked, outside = len(decoded) - len(predictions), sum(count for _, count in chunks)
        return Rows(b"".join(lines), counts, msgspec.json.Encoder().encode_lines(beside), masked, outside)

    def note_outside(self, tally: Tally) -> None:
        if tally.outside:
            shown, learnt = self.classifier.view.scheme, self.classifier.manifest.scheme
            log.info(
                "For %s of %s relations the best sense is outside the %d of %s, so they got the likeliest of "
                "those. For all the model's senses, use --senses %s.",
                f"{tally.outside:,}",
                f"{tally.done:,}",
                len(shown.senses),
                shown.name,
                learnt.name,
            )

    def pick(self, names: list[str]) -> list[str]:
        conll = [name + zipped for name in FOLDER_FILES for zipped in ("", ".gz") if name + zipped in names]
        corpus = [name for name in names if name.removesuffix(".gz") == RELATIONS and f"{TEXTS}/" in names]
        return (conll + corpus)[:1] or [
            it for it in names if it[0] not in "_." and it[-1] != "/" and it not in PARSES_FILES
        ]

    def select(self, root: str, files: list[str], folder: bool) -> list[str]:
        return files

    def shipment(self) -> dict[str, Path]:
        return self._model.shipment(self.classifier.prepare())

    def receive(self, shipment: Path) -> None:
        self._model = self._model.received(shipment)


def _probabilities(line: int, relation: Relation | None, prediction: Prediction | None) -> dict[str, Any]:
    if relation is None or prediction is None:
        return {"line": line}
    return {
        "line": line,
        "doc": relation.doc,
        "id": relation.id,
        "label": prediction.sense,
        "confidence": prediction.confidence,
        "probabilities": prediction.probabilities,
    }


def _texts_digest(relations: Path) -> str:
    return digest_of(
        *((os.fsencode(it.relative_to(relations.parent)), checksum(it)) for it in text_files(relations))
    )


def _parses_file(named: Path | None, relations: Path | None = None) -> Path | None:
    """The parses that were named, or else those beside the relations."""
    if named is None:
        return parses_in(relations.parent) if relations else None
    return (parses_in(named) or named / PARSES_FILES[0]) if named.is_dir() else named


def input_files(source: str, parses: Path | None) -> list[Path]:
    """All that belongs to IN, whether or not the model reads it."""
    relations = None if source == PIPE else input_file(source)
    others = [Path(source, name) for name in FOLDER_FILES] if os.path.isdir(source) else []
    texts = text_files(relations) if relations and texts_of(relations) else []
    return [file for file in (relations, _parses_file(parses, relations), *others, *texts) if file]
