"""What scoring keeps of a relation: its labels, and digests in place of its text and tokens."""

import re
from collections.abc import Iterable, Sequence
from functools import cache
from hashlib import blake2b

from msgspec import Struct, msgpack

from gtsense.core.relation import PredictedRelation, Prediction, Relation
from gtsense.text.document import DocumentSpan

_PUNCTUATION = re.compile(r"\W+")


class TokenSpans(Struct, frozen=True, gc=False):
    """What the main track's figures need of a CoNLL relation."""

    arg1: bytes  # a digest of the tokens
    arg2: bytes
    connective: tuple[int, ...]
    words: str  # of the connective


class CompactRelation(Struct, frozen=True, gc=False):
    """A gold relation or a prediction. Its size doesn't depend on the length of the arguments."""

    senses: tuple[str, ...]
    explicit: bool = False
    type: str = ""
    doc: str = ""
    id: int | str = ""
    direction: str = ""
    tokens: bytes = b""  # a digest of both arguments' tokens, if they have any
    words: bytes = b""  # a digest of the text, where that is what pairs it
    confidence: float | None = None
    packed: bytes = b""  # an Excerpt, if a report is to quote it
    in_document: bool = False  # a row of a documents corpus, which pairs by its text
    spans: TokenSpans | None = None


class Excerpt(Struct, array_like=True, gc=False):
    """The text that a report quotes of a pair."""

    arg1: str
    arg2: str
    connective: str
    inserted: str


unpack = msgpack.Decoder(Excerpt).decode


def is_explicit(relation: Relation) -> bool:
    """The official subsets go by Type, under which an AltLex with a connective is not explicit."""
    return relation.type == "Explicit" if relation.type else relation.explicit


def compact(
    relations: Iterable[Relation | Prediction],
    *,
    by_text: bool = False,
    quoted: bool = False,
    spans: bool = False,
) -> list[CompactRelation]:
    """With `by_text`, even a relation that has tokens can be paired by its text. `quoted` keeps that text."""
    shared = cache(lambda value: value)  # one copy of each label and document name

    def compacted(relation: Relation | Prediction) -> CompactRelation:
        if isinstance(relation, Prediction):
            return CompactRelation(shared((relation.sense,)))
        in_document = isinstance(relation.arg1, DocumentSpan)
        tokens = b"" if in_document else _tokens(relation)
        return CompactRelation(
            shared(tuple(relation.senses)),
            is_explicit(relation),
            shared(relation.type),
            shared(relation.doc),
            relation.id,
            shared(relation.direction),
            tokens,
            _words(relation) if by_text or relation.direction or not tokens else b"",
            relation.confidence if isinstance(relation, PredictedRelation) else None,
            _pack(relation) if quoted else b"",
            in_document,
            _spans(relation) if spans else None,
        )

    return list(map(compacted, relations))


def format_of(gold: Sequence[CompactRelation]) -> str:
    """The kind of file that relations like these come from."""
    if any(it.direction for it in gold):
        return "rels"
    if any(it.in_document for it in gold):
        return "documents"
    return "conll" if any(it.tokens for it in gold) else "csv"


def _tokens(relation: Relation) -> bytes:
    spans = relation.arg1.tokens, relation.arg2.tokens
    return _digest(" ".join(map(str, tokens)) for tokens in spans) if any(spans) else b""


def _spans(relation: Relation) -> TokenSpans:
    arg1, arg2 = (_digest(map(str, span.tokens)) for span in (relation.arg1, relation.arg2))
    return TokenSpans(arg1, arg2, relation.connective.tokens, relation.connective.text)


def _words(relation: Relation) -> bytes:
    # Without punctuation, since a table's output guards formulas with an apostrophe.
    texts = relation.arg1.text, relation.connective.text + relation.arg2.text
    return _digest([relation.direction, *(_PUNCTUATION.sub("", text) for text in texts)])


def _digest(parts: Iterable[str]) -> bytes:
    return blake2b("\t".join(parts).encode(errors="surrogatepass"), digest_size=15).digest()


def _pack(relation: Relation) -> bytes:
    texts = relation.arg1.text, relation.arg2.text, relation.connective.text, relation.inserted
    return bytes(memoryview(msgpack.encode(texts)))  # a copy, without the room that the encoder left to grow
