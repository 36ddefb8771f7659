"""The short texts in examples/, which a language model wrote and labelled, as documents corpora.

Their markup is that of the sample corpus, with pdtb3's senses. A connective may be the end of a word: `gel[ip]`.
"""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from gtsense.core.senses import PDTB3
from gtsense.corpora import load_corpus
from gtsense.corpora.corpus import Corpus
from gtsense.corpora.joining import join

SOURCES = Path(__file__).with_suffix("")
SENSES = {sense.rpartition(".")[2]: sense for sense in PDTB3.senses}
UNSPACED = ("zh",)

Extent = tuple[int, int]


class Clause(NamedTuple):
    extent: Extent
    marked: list[Extent]
    kind: str
    label: list[str]


def _read(lines: list[str], space: str) -> tuple[str, list[Clause]]:
    text, clauses = "", []
    for line in lines:
        words, _, label = line.partition("|")
        text += space * bool(text)
        begin, marked = len(text), []
        for number, piece in enumerate(re.split(r"[\[\]{}]", words.strip())):
            marked += [(len(text), len(text) + len(piece))] * (number % 2)
            text += piece
        kind = "Explicit" if "[" in words else "AltLex" if "{" in words else "Implicit"
        clauses.append(Clause((begin, len(text)), marked, kind, label.split()))
    return text, clauses


def _argument(text: str, extent: Extent, without: list[Extent]) -> list[Extent]:
    """With no punctuation at its edges."""
    edges = [extent[0], *(at for it in without if extent[0] <= it[0] < extent[1] for at in it), extent[1]]
    found = (re.compile(r"\w(?:.*\w)?").search(text, *it) for it in zip(edges[::2], edges[1::2], strict=True))
    return [it.span() for it in found if it]


def _rows(doc: str, text: str, clauses: list[Clause]) -> Iterator[dict[str, object]]:
    for number, clause in enumerate(clauses):
        if not (senses := [SENSES[word] for word in clause.label if word[0].isalpha()]):
            continue
        offsets = [int(word) for word in clause.label if not word[0].isalpha()] or [-1]
        others = [clauses[number + offset] for offset in sorted(offsets)]
        # An unlabelled clause of the same sentence has the connective's other half: "if ... then".
        between = text[min(clause, others[0]).extent[1] - 1 : max(clause, others[0]).extent[0]]
        halves = others[0].marked * (not others[0].label and not re.search("[.?!。？！]", between))
        connective = sorted(clause.marked + halves) if clause.marked else []
        removed = connective if clause.kind == "Explicit" else []
        spans = {
            "arg1": _argument(
                text, (others[0].extent[0], others[-1].extent[1]), sorted({*removed, clause.extent})
            ),
            "connective": connective,
            "arg2": _argument(text, clause.extent, removed),
        }
        kind = senses[0] if senses[0] in ("EntRel", "Hypophora", "NoRel") else clause.kind
        row: dict[str, object] = {"doc": doc, "type": kind, "sense": senses}
        for field, extents in spans.items():
            row |= {field: " ".join(text[begin:end] for begin, end in extents), f"{field}_spans": extents}
        yield row


def _write(folder: Path) -> dict[str, Path]:
    """A corpus for each language."""
    corpora = {}
    for source in sorted(SOURCES.glob("*.txt")):
        corpus = corpora[source.stem] = folder / source.stem
        (corpus / "text").mkdir(parents=True)
        rows: list[dict[str, object]] = []
        for document in re.split(r"^# ", source.read_text("utf-8"), flags=re.MULTILINE)[1:]:
            name, *lines = filter(str.strip, document.splitlines())
            text, clauses = _read(lines, " " * (source.stem not in UNSPACED))
            (corpus / "text" / f"{name}.txt").write_text(text, "utf-8")
            rows += _rows(name, text, clauses)
        (corpus / "relations.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    return corpora


@contextmanager
def with_examples(corpus: Corpus) -> Iterator[Corpus]:
    """The corpus, joined with the examples of every language. Their texts last as long as the block."""
    with TemporaryDirectory() as scratch:
        written = _write(Path(scratch)).items()
        examples = [load_corpus(str(path), senses=PDTB3.name, language=it) for it, path in written]
        yield replace(join([corpus, *examples]), name=f"{corpus.name}+examples")
