"""The summary, the reading page and the texts of `gtsense parse`, from the notes that each piece leaves."""

import logging
from collections import Counter
from collections.abc import Callable, Container, Iterable, Iterator
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from typing import Any

import msgspec

from gtsense.core.errors import UsageError, doing
from gtsense.core.found import FoundRelation
from gtsense.core.outputs import PAGE, SUMMARY, check_replaceable
from gtsense.core.relation import Prediction
from gtsense.core.senses import Scheme
from gtsense.core.storage import check_writable
from gtsense.io.files import is_stream
from gtsense.io.folders import CORPUS_FILES, TEXTS
from gtsense.io.summary import count_relations, summary_fields, summary_values
from gtsense.io.text_files import RECORD, check_texts_folder, write_texts
from gtsense.io.writing import Layout, Row, encode_json
from gtsense.model.model import Model
from gtsense.pages.reading import MOST_CHARACTERS, Shown, reading_page
from gtsense.run.job import Notes
from gtsense.run.places import check_extras
from gtsense.workflows.output_files import check_table_name, write_output, write_table
from gtsense.workflows.parse_pieces import MOST_SHOWN, Piece, room_taken

log = logging.getLogger(__name__)


class Note(msgspec.Struct):
    doc: str
    columns: dict[str, Any]
    first: bool
    length: int  # of the document
    words: int
    sentences: int
    counts: dict[str, int]  # by the summary's columns
    text: str | None  # these two only as far as the page may show them
    relations: list[FoundRelation]
    whole: str | None = None  # the text for --texts
    markdown: bool = False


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

    def check(self, source: str, output: str, inputs: list[Path]) -> None:
        files = {flag: name for flag, name in self.files.items() if flag != "--texts"}
        if self.texts is not None:
            _check_texts(self.texts, [source, output, *files.values(), *inputs], self.force)
        check_extras(files, source, output, inputs)
        if self.summary:
            check_table_name(self.summary, SUMMARY)
        for name, kind in ((self.summary, SUMMARY), (self.html, PAGE)):
            if name:
                check_replaceable(Path(name), kind, self.force)

    def note(self, piece: Piece, relations: list[FoundRelation], words: int, sentences: int) -> bytes:
        if not self.files:
            return b""
        counts = count_relations((it.sense, bool(it.connective_spans)) for it in relations)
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
            piece.markdown,
        )
        return encode_json(note) + b"\n"

    def write(self, output: str, model: Model, notes: Notes) -> None:
        if self.texts:
            texts = ((it.doc, it.whole, it.markdown) for it in map(_decode, notes()) if it.whole is not None)
            write_texts(Path(self.texts), texts, self.force, _other_table(Path(self.texts), Path(output)))
            log.info("The texts went to %s.", self.texts)
        self.write_page(_documents(notes), model.view.scheme, model.options.name, level=model.view.level)
        self.write_summary(model.parser().senses, lambda: _documents(notes))

    def write_summary(self, senses: tuple[str, ...], documents: Callable[[], Iterable[Note]]) -> None:
        if not self.summary:
            return
        fields = summary_fields(senses)
        columns = tuple(dict.fromkeys(it for note in documents() for it in note.columns))
        rows = (
            Row(summary_values(it.doc, it.words, it.sentences, it.counts, fields), it.columns)
            for it in documents()
        )
        write_table(self.summary, SUMMARY, Layout(fields, columns, fields_first=True), rows)
        log.info("The summary went to %s.", self.summary)

    def write_page(
        self,
        documents: Iterable[Note],
        scheme: Scheme,
        source: str,
        finished: Container[str] = (),
        **details: Any,
    ) -> None:
        """Of the first documents that fit. On Spark each file's reader had all the room, so it is shared out again."""
        if not self.html:
            return
        shown, total, used, cut_short = [], 0, 0, False
        for total, note in enumerate(documents, 1):
            used += room_taken(note.length, self.room)
            if note.text is not None and (total == 1 or used <= self.room):
                cut_short = len(note.text) < note.length
                shown.append(
                    Shown(note.doc, note.text, note.relations, note.doc in finished and not cut_short)
                )
        if cut_short or len(shown) < total:
            log.info(
                "The page holds at most %s characters and %s documents, so it lacks the rest.",
                f"{self.room:,}",
                f"{MOST_SHOWN:,}",
            )
        page = reading_page(shown, scheme, source, total=total, cut_short=cut_short, **details)
        write_output(self.html, PAGE, map(str.encode, page))
        log.info("The page went to %s.", self.html)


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


def _other_table(texts: Path, output: Path) -> Path | None:
    """A file of relations, other than this job's, with which the folder is a documents corpus."""
    beside = (texts.resolve().with_name(it) for it in CORPUS_FILES if texts.resolve().name == TEXTS)
    return next((it for it in beside if it.is_file() and it != output.resolve()), None)


def _end(relation: FoundRelation) -> int:
    return max(end for _, end in (*relation.arg1_spans, *relation.connective_spans, *relation.arg2_spans))


def _spans_only(relation: FoundRelation) -> FoundRelation:
    """No more than the page needs."""
    prediction = Prediction(relation.sense, relation.confidence, {})
    return msgspec.structs.replace(relation, prediction=prediction, arg1="", connective="", arg2="")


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
