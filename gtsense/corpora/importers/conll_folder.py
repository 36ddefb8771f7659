"""Write a folder as the CoNLL-2016 shared task gave them out: relations, parses and raw texts."""

from bisect import bisect_left
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import Any

from msgspec import Raw
from msgspec.json import encode

from gtsense.corpora.importers.annotations import AnnotatedText
from gtsense.text.document import Extent


def write_folder(folder: Path, documents: list[AnnotatedText], first_id: int) -> None:
    """Write the documents, with a parses.json if all are parsed."""
    (folder / "raw").mkdir(parents=True)
    ids = count(first_id)
    with (
        (folder / "relations.json").open("wb") as gold,
        (folder / "relations-no-senses.json").open("wb") as senseless,
    ):
        for document in documents:
            (folder / "raw" / document.name).write_bytes(document.text.encode())
            for line in _relations(document, ids):
                gold.write(encode(line) + b"\n")
                senseless.write(encode(line | {"Sense": [], "Type": ""}) + b"\n")
    if all(document.parse is not None for document in documents):
        parses = {document.name: Raw(encode(_parse(document))) for document in documents}
        (folder / "parses.json").write_bytes(encode(parses))


def _relations(document: AnnotatedText, ids: Iterator[int]) -> Iterator[dict[str, Any]]:
    tokens: list[tuple[int, ...]] = []
    for number, sentence in enumerate(document.sentences):
        for position, (begin, end) in enumerate(sentence):
            tokens.append((begin, end, len(tokens), number, position))

    def span(extents: tuple[Extent, ...], otherwise: str = "") -> dict[str, Any]:
        runs = (tokens[bisect_left(tokens, (begin,)) : bisect_left(tokens, (end,))] for begin, end in extents)
        return {
            "CharacterSpanList": extents,
            "RawText": " ".join(document.text[begin:end] for begin, end in extents) or otherwise,
            "TokenList": [token for run in runs for token in run],
        }

    for annotation in document.annotations:
        yield {
            "Arg1": span(annotation.arg1),
            "Arg2": span(annotation.arg2),
            "Connective": _lowered(span(annotation.connective, annotation.inserted)),
            "DocID": document.name,
            "ID": next(ids),
            "Sense": annotation.senses,
            "Type": annotation.type,
        }


def _lowered(connective: dict[str, Any]) -> dict[str, Any]:
    """The official scorer crashes on a capital, and models read it."""
    text = connective["RawText"]
    return connective if text == text.lower() else connective | {"RawText": text.lower(), "CasedText": text}


def _parse(document: AnnotatedText) -> dict[str, Any]:
    sentences = []
    for extents, sentence in zip(document.sentences, document.parse or (), strict=True):
        facts = [
            {"CharacterOffsetBegin": begin, "CharacterOffsetEnd": end, "Linkers": [], "PartOfSpeech": tag}
            for (begin, end), tag in zip(extents, sentence.tags, strict=True)
        ]
        words = list(zip(sentence.words, facts, strict=True))
        sentences.append({"dependencies": [], "parsetree": sentence.tree, "words": words})
    return {"sentences": sentences}
