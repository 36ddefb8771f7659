"""The summary, the reading page and the texts of `gtsense parse`, from the notes that each piece leaves."""

import gzip
import logging
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from typing import Any

import msgspec

from gtsense.core.errors import GtsenseError, UsageError, doing
from gtsense.core.found import FoundRelation
from gtsense.core.outputs import PAGE, SUMMARY, Kind, check_replaceable, record_output
from gtsense.core.relation import Prediction
from gtsense.core.storage import check_writable, whole_file
from gtsense.io.files import is_stream
from gtsense.io.formats import table_writer
from gtsense.io.text_files import RECORD, check_texts_folder, write_texts
from gtsense.io.writing import DoesNotFit, Layout, Row, Writer, encode_json
from gtsense.model.model import Model
from gtsense.pages.reading import MOST_CHARACTERS, Shown, reading_page
from gtsense.run.job import Notes
from gtsense.run.places import check_extras
from gtsense.workflows.jobs import JobOptions
from gtsense.workflows.parse_pieces import MOST_SHOWN, Piece, room_taken

log = logging.getLogger(__name__)

RATE = "{}_per_1000_words"


class Note(msgspec.Struct):
    doc: str
    columns: dict[str, Any]
    first: bool
    length: int  # of the document
    words: int
    sentences: int
    counts: dict[str, int]
    text: str | None  # these two only as far as the page may show them
    relations: list[FoundRelation]
    whole: str | None = None  # the text for --texts


_decode = msgspec.json.Decoder(Note, float_hook=Decimal).decode


@dataclass(frozen=True)
class Extras:
    summary: str | None
    html: str | None
    texts: str | None
    force: bool

    @property
    def files(self) -> dict[str, str]:
        """Those that were asked for, by their flags."""
        return {
            flag: file
            for flag, file in (("--summary", self.summary), ("--html", self.html), ("--texts", self.texts))
            if file is not None
        }

    @property
    def room(self) -> int:
        """The characters of text that the notes must keep."""
        return MOST_CHARACTERS if self.html else 0

    def check(self, options: JobOptions, inputs: list[Path]) -> None:
        files = {flag: name for flag, name in self.files.items() if flag != "--texts"}
        if self.texts is not None:
            _check_texts(self.texts, [options.source, options.target, *files.values(), *inputs], self.force)
        check_extras(files, options.source, options.target, inputs)
        if self.summary and not table_writer(self.summary, Layout(())).takes_any_fields:
            raise UsageError(
                f"{self.summary}: only OUT can have that format. Name a .jsonl, .csv, .tsv or .xlsx file."
            )
        for name, kind in ((self.summary, SUMMARY), (self.html, PAGE)):
            if name:
                check_replaceable(Path(name), kind, options.force)

    def note(self, piece: Piece, relations: list[FoundRelation], words: int, sentences: int) -> bytes:
        if not self.files:
            return b""
        counts = Counter(relation.sense for relation in relations)
        shown = [_spans_only(it) for it in relations if _end(it) <= piece.shown_end]
        note = Note(
            piece.doc,
            dict(piece.copied),
            piece.first,
            piece.length,
            words,
            sentences,
            counts,
            piece.shown,
            shown,
            piece.whole,
        )
        return encode_json(note) + b"\n"

    def write(self, model: Model, notes: Notes) -> None:
        if self.texts:
            texts = ((it.doc, it.whole) for it in map(_decode, notes()) if it.whole is not None)
            write_texts(Path(self.texts), texts, self.force)
            log.info("The texts went to %s.", self.texts)
        if self.html:
            _write(self.html, PAGE, map(str.encode, self._page(model, notes)))
            log.info("The page went to %s.", self.html)
        if self.summary:
            _write_summary(self.summary, model.parser().senses, notes)
            log.info("The summary went to %s.", self.summary)

    def _page(self, model: Model, notes: Notes) -> Iterator[str]:
        """On Spark each file's reader had all the room, so it is shared out here again."""
        shown, total, used, cut_short = [], 0, 0, False
        for total, note in enumerate(_documents(notes), 1):
            used += room_taken(note.length, self.room)
            if note.text is not None and (total == 1 or used <= self.room):
                shown.append(Shown(note.doc, note.text, note.relations))
                cut_short = len(note.text) < note.length
        if cut_short or len(shown) < total:
            log.info(
                "The page holds at most %s characters and %s documents, so it lacks the rest.",
                f"{self.room:,}",
                f"{MOST_SHOWN:,}",
            )
        return reading_page(shown, model.view.scheme, model.options.name, total=total, cut_short=cut_short)


def _check_texts(name: str, others: list[str | Path], force: bool) -> None:
    """Also makes the folder above it, where OUT goes if the two are to be a corpus."""
    folder = Path(name).resolve()
    if not name or is_stream(name):
        raise UsageError(f"--texts: {name!r} is no folder. Name one.")
    if inside := next((it for it in others if Path(it).resolve().is_relative_to(folder)), None):
        raise UsageError(
            f"--texts: {name} holds {inside}, an input or another output. Name a folder of its own."
        )
    check_texts_folder(Path(name), force)
    with doing(f"write {name}"):
        folder.parent.mkdir(parents=True, exist_ok=True)
    check_writable(folder / RECORD)


def _end(relation: FoundRelation) -> int:
    return max(end for _, end in (*relation.arg1_spans, *relation.connective_spans, *relation.arg2_spans))


def _spans_only(relation: FoundRelation) -> FoundRelation:
    """No more than the page needs."""
    prediction = Prediction(relation.sense, relation.confidence, {})
    return msgspec.structs.replace(relation, prediction=prediction, arg1="", connective="", arg2="")


def _write_summary(name: str, senses: tuple[str, ...], notes: Notes) -> None:
    counted = ("relations", *senses)
    fields = ("doc", "words", "sentences", *counted, *map(RATE.format, counted))
    columns = tuple(dict.fromkeys(it for line in notes() for it in _decode(line).columns))
    writer = table_writer(name, Layout(fields, columns, fields_first=True))
    if writer.is_appendable:
        _write(name, SUMMARY, _summary(writer, senses, notes))
        return
    with whole_file(Path(name).resolve()) as draft:
        with (chunks := Path(f"{draft}.chunks")).open("wb") as file:
            file.writelines(_summary(writer, senses, notes))
        try:
            with draft.open("wb") as file:
                writer.assemble(chunks, file)
        except DoesNotFit as excess:
            raise GtsenseError(excess.keep(name)) from None
    record_output(Path(name), SUMMARY)


def _summary(writer: Writer, senses: tuple[str, ...], notes: Notes) -> Iterator[bytes]:
    yield writer.header()
    for note in _documents(notes):
        counts = [sum(note.counts.values()), *(note.counts.get(sense, 0) for sense in senses)]
        rates = (round(1000 * count / max(note.words, 1), 3) for count in counts)
        yield writer.chunk([Row([note.doc, note.words, note.sentences, *counts, *rates], note.columns)])


def _documents(notes: Notes) -> Iterator[Note]:
    """One note for each document."""
    whole = None
    for note in map(_decode, notes()):
        if whole is None or note.first:
            yield from filter(None, [whole])
            whole = note
        else:
            whole.words += note.words
            whole.sentences += note.sentences
            whole.counts = Counter(whole.counts) + Counter(note.counts)
            whole.relations += note.relations
    yield from filter(None, [whole])


def _write(name: str, kind: Kind, pieces: Iterable[bytes]) -> None:
    with whole_file(Path(name).resolve()) as draft:
        zipped = name.lower().endswith(".gz")
        with gzip.GzipFile(draft, "wb", mtime=0) if zipped else draft.open("wb") as file:
            file.writelines(pieces)
    record_output(Path(name), kind)
