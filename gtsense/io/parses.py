"""The shared task's parses.json, read a document at a time."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import IO

import msgspec
from msgspec import Struct

from gtsense.core.errors import GtsenseError
from gtsense.core.relation import Extent, Relation, Sentence, Span
from gtsense.io.columns import Fault
from gtsense.io.files import naming_damage, open_bytes, unzipped
from gtsense.io.formats.conll import PlacedSpan
from gtsense.io.json_stream import JsonStream

PARSES_FILES = ("parses.json", "parses.json.gz")
KEPT_DOCUMENTS = 8
MAX_DOCUMENT_BYTES = 256 * 2**20

_OPENING = re.compile(r"(?:\xef\xbb\xbf)?\s*\{\s*")
_COLON = re.compile(r"\s*:\s*")
_COMMA = re.compile(r"\s*,?\s*")
_CLOSING = re.compile(r"\}\s*")
_SHAPE = "A parses.json is one UTF-8 JSON object that maps each DocID to its `sentences`."


class _JsonWord(Struct, gc=False):
    PartOfSpeech: str = ""
    CharacterOffsetBegin: int | None = None
    CharacterOffsetEnd: int | None = None


class _JsonSentence(Struct, gc=False):
    words: list[tuple[str, _JsonWord]]
    parsetree: str | None = None


class _JsonDocument(Struct, gc=False):
    sentences: list[_JsonSentence]


_Words = list[list[tuple[str, _JsonWord]]]  # by sentence
_decode = msgspec.json.Decoder(_JsonDocument).decode


def parses_in(folder: Path) -> Path | None:
    return next((folder / name for name in PARSES_FILES if (folder / name).is_file()), None)


class Parses:
    """An index of a parses.json, small enough to send to a worker."""

    def __init__(self, path: Path | str) -> None:
        self.path = Path(path)
        self._location = self.path.absolute()  # a worker may have another working folder
        self._places = self._index()

    def attach(self, relation: Relation) -> Relation:
        """The relation with its document's parse; unchanged if its tokens name no sentences."""
        spans = {"Arg1": relation.arg1, "Arg2": relation.arg2, "Connective": relation.connective}
        spans = {field: span for field, span in spans.items() if span.tokens}
        if not spans or not all(span.sentences for span in spans.values()):
            return relation
        try:
            if relation.doc not in self._places:
                raise Fault("it has no such document")
            sentences, words = self._document(relation.doc)
            for field, span in spans.items():
                _check(field, span, words)
        except Fault as fault:
            raise GtsenseError(
                f"{self.path} does not belong to relation {relation.id} of document {relation.doc!r}: {fault}. "
                "Use the parses.json that was made with these relations, or move it away to work without parses."
            ) from None
        return msgspec.structs.replace(relation, parse=sentences)

    def check_text(self, doc: str, text: str) -> None:
        """Raises Fault unless the document's tokens point into this text."""
        remedy = "Use the parses.json that was made from these texts, with their line ends and --encoding."
        if doc not in self._places:
            raise Fault(f"{self.path} has no document {doc!r}. {remedy}")
        words = (word for sentence in self._document(doc)[0] for word in sentence.words)
        # A parser respells brackets and quotes, and may respell a word.
        alike = [
            text[begin:end] == it
            for it, begin, end in zip(words, *self.offsets(doc), strict=True)
            if it.isalnum()
        ]
        if 2 * sum(alike) < len(alike):
            raise Fault(f"most of its words in {self.path} are not where their offsets say. {remedy}")

    @lru_cache(KEPT_DOCUMENTS)  # noqa: B019
    def offsets(self, doc: str) -> tuple[list[int], list[int]]:
        """Where each of the document's tokens begins, and where each ends."""
        tokens = [facts for sentence in self._document(doc)[1] for _, facts in sentence]
        return [it.CharacterOffsetBegin or 0 for it in tokens], [it.CharacterOffsetEnd or 0 for it in tokens]

    def tokens(self, doc: str, extents: Iterable[Extent]) -> Span:
        """The tokens of the document that these stretches of its text touch."""
        begins, ends = self.offsets(doc)
        runs = (range(bisect_right(ends, begin), bisect_left(begins, end)) for begin, end in extents)
        return Span(tokens=tuple(sorted({token for run in runs for token in run})))

    @contextmanager
    def _open(self) -> Iterator[IO[bytes]]:
        with open_bytes(self._location) as disk, naming_damage(self.path):
            if not disk.seekable():
                raise GtsenseError(f"{self.path}: parses can't come from a pipe. Save them to a file.")
            yield unzipped(disk)

    def _index(self) -> dict[str, tuple[int, int]]:
        places = {}
        with self._open() as file:
            # Latin-1 makes a character of each byte, so the stream's offsets are the file's.
            stream = JsonStream(iter(lambda: file.read(2**20).decode("latin-1"), ""))
            try:
                opened = stream.skip(_OPENING)
                while opened and stream.peek() == '"':
                    name = msgspec.json.decode(stream.value("DocID", MAX_DOCUMENT_BYTES).encode("latin-1"))
                    if not stream.skip(_COLON) or stream.peek() != "{":
                        raise Fault("this is not a whole parses.json.")
                    places[name] = (stream.offset, len(stream.value("document", MAX_DOCUMENT_BYTES)))
                    stream.skip(_COMMA)
                if opened and stream.skip(_CLOSING) and not stream.peek():
                    return places
                reason = "this is not a whole parses.json."
            except Fault as fault:
                reason = str(fault)
            except (msgspec.DecodeError, UnicodeDecodeError):
                reason = "a DocID can't be decoded."
        raise GtsenseError(f"{self.path}, line {stream.line}, byte {stream.offset}: {reason} {_SHAPE}")

    @lru_cache(KEPT_DOCUMENTS)  # noqa: B019  (kept outside the index, so that it pickles without them)
    def _document(self, doc: str) -> tuple[tuple[Sentence, ...], _Words]:
        offset, length = self._places[doc]
        with self._open() as file:
            file.seek(offset)
            try:
                parsed = _decode(file.read(length)).sentences
            except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
                raise GtsenseError(f"{self.path}, document {doc!r}: {error}. {_SHAPE}") from None
        sentences = tuple(
            Sentence(
                tuple([word for word, _ in sentence.words]),
                tuple([facts.PartOfSpeech for _, facts in sentence.words]),
                sentence.parsetree or "",
            )
            for sentence in parsed
        )
        return sentences, [sentence.words for sentence in parsed]


def _check(field: str, span: Span, words: _Words) -> None:
    """The span's tokens must agree with the parse. Its RawText is never compared."""
    for sentence, position in zip(span.sentences, span.positions, strict=True):
        if not (0 <= sentence < len(words) and 0 <= position < len(words[sentence])):
            raise Fault(f"{field} has word {position} of sentence {sentence}, which the parse lacks")
    if isinstance(span, PlacedSpan):
        begin = words[span.sentences[0]][span.positions[0]][1].CharacterOffsetBegin
        end = words[span.sentences[-1]][span.positions[-1]][1].CharacterOffsetEnd
        if begin not in (None, span.begin) or end not in (None, span.end):
            raise Fault(
                f"{field} covers characters {span.begin} to {span.end}, but those words lie at {begin} to {end}"
            )
