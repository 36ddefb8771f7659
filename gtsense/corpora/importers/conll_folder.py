"""Write a folder as the CoNLL-2016 shared task gave them out: relations, parses and raw texts."""

from bisect import bisect_left
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec

from gtsense.relation import Sentence

Extent = tuple[int, int]
"""Where a stretch of characters begins, and where the next would."""


@dataclass(frozen=True)
class Annotation:
    """A relation whose spans are still characters of its document."""

    type: str
    senses: tuple[str, ...]
    arg1: tuple[Extent, ...]
    arg2: tuple[Extent, ...]
    connective: tuple[Extent, ...]
    inserted: str


@dataclass(frozen=True)
class Document:
    name: str
    text: str
    annotations: list[Annotation]
    sentences: list[list[Extent]]  # of each token, in order; none crosses the edge of a span
    parse: list[Sentence] | None = None


def write_folder(folder: Path, documents: list[Document], first_id: int = 1) -> int:
    """Write the documents, with a parses.json if all are parsed, and return the next unused ID."""
    (folder / "raw").mkdir(parents=True)
    encode = msgspec.json.Encoder().encode
    id = first_id
    with (
        (folder / "relations.json").open("wb") as gold,
        (folder / "relations-no-senses.json").open("wb") as senseless,
    ):
        for document in documents:
            (folder / "raw" / document.name).write_bytes(document.text.encode())
            tokens = _tokens(document)
            for annotation in document.annotations:
                line = _relation(document, tokens, annotation, id)
                gold.write(encode(line) + b"\n")
                senseless.write(encode(line | {"Sense": [], "Type": ""}) + b"\n")
                id += 1
    if all(document.parse is not None for document in documents):
        parses = {document.name: msgspec.Raw(encode(_parse(document))) for document in documents}
        (folder / "parses.json").write_bytes(encode(parses))
    return id


def _tokens(document: Document) -> list[tuple[int, ...]]:
    tokens: list[tuple[int, ...]] = []
    for number, sentence in enumerate(document.sentences):
        for position, (begin, end) in enumerate(sentence):
            tokens.append((begin, end, len(tokens), number, position))
    return tokens


def _relation(
    document: Document, tokens: list[tuple[int, ...]], annotation: Annotation, id: int
) -> dict[str, Any]:
    def span(extents: tuple[Extent, ...], otherwise: str = "") -> dict[str, Any]:
        inside = (
            tokens[bisect_left(tokens, (begin,)) : bisect_left(tokens, (end,))] for begin, end in extents
        )
        return {
            "CharacterSpanList": extents,
            "RawText": " ".join(document.text[begin:end] for begin, end in extents) or otherwise,
            "TokenList": [token for run in inside for token in run],
        }

    return {
        "Arg1": span(annotation.arg1),
        "Arg2": span(annotation.arg2),
        "Connective": span(annotation.connective, annotation.inserted),
        "DocID": document.name,
        "ID": id,
        "Sense": annotation.senses,
        "Type": annotation.type,
    }


def _parse(document: Document) -> dict[str, Any]:
    sentences = []
    for extents, sentence in zip(document.sentences, document.parse or (), strict=True):
        words = [
            (
                word,
                {
                    "CharacterOffsetBegin": begin,
                    "CharacterOffsetEnd": end,
                    "Linkers": [],
                    "PartOfSpeech": tag,
                },
            )
            for (begin, end), word, tag in zip(extents, sentence.words, sentence.tags, strict=True)
        ]
        sentences.append({"dependencies": [], "parsetree": sentence.tree, "words": words})
    return {"sentences": sentences}
