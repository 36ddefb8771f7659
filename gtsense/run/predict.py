"""The task of `gtsense predict`: label each relation, and write it in the input's format or in OUT's."""

import dataclasses
import logging
import os
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from itertools import tee
from pathlib import Path
from typing import Any

import msgspec

from gtsense.core.errors import GtsenseError, UsageError
from gtsense.core.relation import DECIMALS, Prediction, Relation
from gtsense.core.storage import digest_of
from gtsense.io import FOLDER_FILES, FORMATS, input_file, language_of_file, open_source
from gtsense.io.conversion import Conversion, Pairs, shape_of
from gtsense.io.documents import RELATION_FILES, TEXTS, text_files, texts_of
from gtsense.io.naming import UNNAMED, Named
from gtsense.io.parses import PARSES_FILES, Parses, parses_in
from gtsense.io.plain import suffix_of
from gtsense.io.protocol import Record
from gtsense.io.records import Masked, Origin
from gtsense.model.bundle import bundle_digest
from gtsense.model.classifier import Classifier
from gtsense.run.job import Input, Rows, Source, Wording
from gtsense.run.model import Model
from gtsense.run.outcome import Tally
from gtsense.run.places import PIPE, checksum, format_of_output, holds_parquet, is_stream
from gtsense.run.sampling import sampled
from gtsense.text.language_codes import NONE

log = logging.getLogger(__name__)


@dataclasses.dataclass
class Predict:
    classifier: Classifier
    parses: Path | None = None
    encoding: str = "utf-8"
    format: str | None = None
    probabilities: bool = False
    connectives: bool = False
    columns: Named = UNNAMED
    target: str = ""  # OUT, whose suffix picks the format of text pairs

    wording = Wording("predict", "relation", "labelled", "senses")
    character_cost = 0.0

    def __post_init__(self) -> None:
        self.record_cost = self.classifier.cost
        view, manifest = self.classifier.view, self.classifier.manifest
        chosen = (view.scheme.name, view.level)
        self._view = () if chosen == (manifest.view or manifest.scheme.name, None) else chosen
        self._model = Model.of(self.classifier, *self._view)
        self._senses, self._output = self.classifier.senses, format_of_output(self.target)
        self._parses: dict[str, Parses] = {}  # by the input's name

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"classifier": None}  # another process loads `_model` when it needs to

    @contextmanager
    def open(self, path: str, alias: str | None = None) -> Iterator[Source]:
        files = [] if alias or is_stream(path) else [input_file(path)]
        name = alias or ("standard input" if path == PIPE else str(files[0] if files else path))
        named = self.columns.lenient("sense")
        opened = partial(open_source, path, encoding=self.encoding, format=self.format, columns=named)
        with opened() as source:
            codec, records = source.codec, source.records()
            if alias and isinstance(codec, Origin):
                codec = dataclasses.replace(codec, name=alias)
            if self.connectives:
                if not isinstance(codec, Pairs):
                    raise UsageError(
                        f"--connectives: {name} is {codec.format}, which has no room for the column."
                    )
                codec = dataclasses.replace(codec, connectives=True)
            beside = self.probabilities and codec.format == "rels"
            input = Input(name, files, codec.format, codec.header(self.probabilities), codec, beside)
            if isinstance(codec, Pairs) and (output := self._output_of(codec)) != codec.writes:
                first, records = tee(records)
                shape = shape_of(codec, first, output, None if is_stream(path) else opened)
                del first  # or it would keep every record
                conversion = Conversion.of(codec, shape, output, self._senses, self.probabilities)
                header = conversion.writer.header()
                input = input._replace(header=header, parquet=output == "parquet", conversion=conversion)
            if self.classifier:  # which Spark's executors lack
                records = sampled(records, partial(self._check_language, input))
            yield Source(input, records, source.position)

    def _output_of(self, codec: Pairs) -> str:
        kept = codec.format == "parquet" and holds_parquet(self.target)
        return self._output or ("parquet" if kept else codec.writes)

    def _check_language(self, input: Input, records: list[Record]) -> None:
        texts = []
        for record in records:
            with suppress(GtsenseError):
                relation = input.codec.decode(record)
                texts += [relation.arg1.text, relation.arg2.text]
        self.classifier.languages.check(texts, known=language_of_file(input.codec) or NONE)

    def prepare(self, inputs: list[Input]) -> None:
        for format in {it.format for it in inputs if not isinstance(it.codec, Pairs)}:
            suffix = suffix_of(self.target)
            if suffix not in FORMATS[format].suffixes and any(
                suffix in it.suffixes for it in FORMATS.values()
            ):
                log.warning("Warning: %s input keeps its format, though OUT ends in %s.", format, suffix)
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
            **({"--columns": repr(self.columns.columns)} if self.columns.columns else {}),
            **({"OUT's format": self._output_of(input.codec)} if input.conversion else {}),
            # Older work has probabilities in the rows, and masked rows among the rejects.
            **({"the layout": "2"} if input.format == "rels" and (self.probabilities or skip) else {}),
            **({"the texts": _texts_digest(input.files[0])} if input.format == "documents" else {}),
        }

    def decode(self, input: Input, record: Record) -> tuple[Any, Relation | None]:
        """The relation, after what its output is made from."""
        try:
            relation, parses = input.codec.decode(record), self._parses.get(input.name)
        except Masked:
            return record, None
        if input.conversion:
            return input.conversion.copied(record), relation
        try:
            return record, parses.attach(relation) if parses else relation
        except GtsenseError as error:
            raise GtsenseError(f"{input.name}, line {record[0]}: {error}") from None

    def quote(self, input: Input, record: Record) -> str:
        return input.codec.quote(record)

    def process(self, input: Input, decoded: list[tuple[Any, Relation | None]]) -> Rows:
        classifier, codec = self.classifier or self._model.load(), input.codec
        languages = classifier.languages
        language = languages.choose(known=language_of_file(codec) or NONE)
        decoded = [(record, relation and languages.apply(relation, language)) for record, relation in decoded]
        chunks = list(classifier.predict_chunks([relation for _, relation in decoded if relation]))
        predictions = [prediction for chunk, _ in chunks for prediction in chunk]
        in_turn = iter(predictions)
        rows = [(record, relation, next(in_turn) if relation else None) for record, relation in decoded]
        if conversion := input.conversion:
            output = conversion.writer.chunk(([conversion.row(*it)], copied) for copied, *it in rows)
        else:
            output = b"".join(
                codec.encode(*row, self.probabilities) if row[1] else codec.unlabelled(row[0]) for row in rows
            )
        beside = [_probabilities(it[0][0], *it[1:]) for it in rows] if input.probabilities_beside else []
        counts = Counter([prediction.sense for prediction in predictions])
        masked, outside = len(decoded) - len(predictions), sum(count for _, count in chunks)
        return Rows(output, counts, msgspec.json.Encoder().encode_lines(beside), masked, outside)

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
        corpus = [
            name for name in names if name.removesuffix(".gz") in RELATION_FILES and f"{TEXTS}/" in names
        ]
        corpus.sort(key=lambda name: RELATION_FILES.index(name.removesuffix(".gz")))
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
        "confidence": round(prediction.confidence, DECIMALS),
        "probabilities": prediction.written(),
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
