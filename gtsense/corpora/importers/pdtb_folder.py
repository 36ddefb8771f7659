"""Pair pipe files with their raw texts, and split those into sentences and words."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

from nltk.tokenize import NLTKWordTokenizer
from nltk.tokenize.punkt import PunktParameters, PunktSentenceTokenizer
from tqdm import tqdm

from gtsense.core.errors import GtsenseError
from gtsense.corpora.converted import Conversion
from gtsense.corpora.importers.annotations import AnnotatedText
from gtsense.corpora.importers.pdtb import is_pipe_file, read_annotations
from gtsense.text.document import Extent
from gtsense.text.language_codes import ENGLISH
from gtsense.text.language_detection import language_of
from gtsense.text.sentences import sentences
from gtsense.text.words import Rules

# NLTK's trained sentence splitter needs a download; an untrained one needs only to be told these.
ABBREVIATIONS = "mr mrs ms messrs dr prof st jr sr inc corp co ltd vs u.s u.k e.g i.e a.m p.m"


def read_documents(
    source: Path, raw: Path, conversion: Conversion, scheme: str, ignore: Path, encoding: str
) -> list[AnnotatedText]:
    """`ignore` is the output's folder, whose copies of the texts may lie under `raw`."""
    documents = []
    pairs = _pairs(source, raw, ignore, conversion)
    if not pairs:
        raise GtsenseError(f"{source} holds no PDTB-3 pipe file, whose lines begin like `Explicit|9..12|`.")
    for name, (pipe, text_file) in tqdm(sorted(pairs.items()), unit=" documents", disable=None):
        text, annotations = read_annotations(pipe, text_file, conversion, scheme, encoding)
        if annotations:
            documents.append(AnnotatedText(name, text, annotations))
    return documents


def tokenised(document: AnnotatedText, language: str | None = None) -> AnnotatedText:
    """With its sentences' tokens, by the rules of `language`, or else of the one that it is surely in."""
    if language is None:
        language = language_of(document.text) or ENGLISH
    cuts = sorted({edge for annotation in document.annotations for edge in annotation.edges})
    if language == ENGLISH:
        return replace(document, sentences=tokenise(document.text, cuts))
    found = sentences(document.text, rules=Rules(language))
    return replace(
        document, sentences=[[it for word in one for it in _cut(word.begin, word.end, cuts)] for one in found]
    )


def _cut(begin: int, end: int, cuts: list[int]) -> Iterator[Extent]:
    return pairwise([begin, *cuts[bisect_right(cuts, begin) : bisect_left(cuts, end)], end])


def tokenise(text: str, cuts: list[int]) -> list[list[Extent]]:
    """Each sentence's tokens, none of which crosses one of the sorted `cuts`."""
    # Stand-ins of the same length: NLTK rewrites straight quotes, and then can't always find them again.
    text = text.replace("\ufeff", " ").replace("’", "'").replace("''", "””").replace('"', "”")
    parameters = PunktParameters()
    parameters.abbrev_types = set(ABBREVIATIONS.split())
    splitter, tokenizer = PunktSentenceTokenizer(parameters), NLTKWordTokenizer()

    def words(start: int, sentence: str) -> Iterator[Extent]:
        for begin, end in tokenizer.span_tokenize(sentence):
            yield from _cut(start + begin, start + end, cuts)

    return [
        list(words(line.start() + begin, line[0][begin:end]))
        for line in re.finditer(r"\S[^\r\n]*", text)
        for begin, end in splitter.span_tokenize(line[0])
    ]


def _files(path: Path, ignore: Path) -> list[Path]:
    if path.is_file():
        return [path]
    return sorted(
        file
        for file in path.rglob("*")
        if file.is_file()
        and not any(name.startswith(".") for name in file.relative_to(path).parts)
        and not file.resolve().is_relative_to(ignore)
    )


def _pairs(source: Path, raw: Path, ignore: Path, conversion: Conversion) -> dict[str, tuple[Path, Path]]:
    """By document: its pipe file and its text, which have the same name but for the suffix."""
    sources = _files(source, ignore)
    pipes = [file for file in sources if is_pipe_file(file)]
    taken = {file.resolve() for file in pipes}
    by_name = defaultdict(list)
    for file in _files(raw, ignore):
        if file.resolve() not in taken:
            for name in {file.name.casefold(), file.stem.casefold()}:
                by_name[name].append(file)
    pairs: dict[str, tuple[Path, Path]] = {}
    for pipe in pipes:
        # The stem comes second, as a dot may be part of the document's name.
        found = by_name[pipe.name.casefold()] or by_name[pipe.stem.casefold()]
        name = pipe.stem if pipe.suffix[1:].isalpha() else pipe.name
        if not found:
            raise GtsenseError(f"{pipe}: no text named {name} or {name}.* lies in {raw}. Check --raw.")
        if len(found) > 1:
            raise GtsenseError(f"{pipe}: its text could be {found[0]} or {found[1]}. Narrow --raw to one.")
        if name in pairs:
            raise GtsenseError(f"{pairs[name][0]} and {pipe} both annotate {name}. Keep one in SOURCE.")
        pairs[name] = (pipe, found[0])
        taken.add(found[0].resolve())
    for file in sources:
        if file.resolve() not in taken:
            conversion.files_left_out["no pipe lines"].append(str(file))
    return pairs
