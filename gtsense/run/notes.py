"""The summary and the reading page, from the notes that each piece of a document leaves."""

import gzip
import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import chain
from pathlib import Path
from typing import Any

import msgspec

from gtsense.core.found import FoundRelation
from gtsense.core.senses import Scheme
from gtsense.core.storage import whole_file
from gtsense.io.found_rows import RowWriter, dialect_of
from gtsense.pages.reading import MOST_CHARACTERS, Shown, reading_page
from gtsense.run.job import Notes
from gtsense.run.pieces import MOST_SHOWN, room_taken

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


_decode = msgspec.json.Decoder(Note, float_hook=Decimal).decode


@dataclass(frozen=True)
class Extras:
    summary: str | None
    html: str | None
    scheme: Scheme
    senses: Sequence[str]
    model: str

    @property
    def room(self) -> int:
        """The characters of text that the notes must keep."""
        return MOST_CHARACTERS if self.html else 0

    def write(self, notes: Notes) -> None:
        if self.summary:
            _write(self.summary, self._summary(self.summary, notes))
            log.info("The summary went to %s.", self.summary)
        if self.html:
            _write(self.html, map(str.encode, self._page(notes)))
            log.info("The page went to %s.", self.html)

    def _summary(self, name: str, notes: Notes) -> Iterator[bytes]:
        counted, dialect = ("relations", *self.senses), dialect_of(name)
        fields = ["doc", "words", "sentences", *counted, *map(RATE.format, counted)]
        columns = dict.fromkeys(it for line in notes() for it in _decode(line).columns) if dialect else {}
        writer = RowWriter(dialect, fields, list(columns))
        yield writer.header()
        for note in _documents(notes):
            counts = [sum(note.counts.values()), *(note.counts.get(sense, 0) for sense in self.senses)]
            rates = (round(1000 * count / max(note.words, 1), 3) for count in counts)
            row = chain([note.doc, note.words, note.sentences], counts, rates)
            yield writer.lines([dict(zip(fields, row, strict=True))], note.columns)

    def _page(self, notes: Notes) -> Iterator[str]:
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
        return reading_page(shown, self.scheme, self.model, total=total, cut_short=cut_short)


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


def _write(name: str, pieces: Iterable[bytes]) -> None:
    with whole_file(Path(name).resolve()) as draft:
        zipped = name.lower().endswith(".gz")
        with gzip.GzipFile(draft, "wb", mtime=0) if zipped else draft.open("wb") as file:
            file.writelines(pieces)
