"""The packaged demonstration corpus, written and labelled by a language model.

Its source is in `sample_text/`: a file a part, `# name` above each document, and a clause a line. A line
with a label is the Arg2 of a relation:

    The ferry stayed in port
    [because] the wind had risen. | Reason
    (so) Forty commuters were stranded. | Result -2 -1

`[words]` are an explicit connective, `{words}` an AltLex, and `(words)` an inserted connective, which is
not part of the text. After the bar stand the senses, by the first word of their last level, and then
Arg1's lines, counted from this one; without them Arg1 is the line above. A line with none of those marks is
an EntRel. A connective in an unlabelled Arg1 of the same sentence is the second part of this one.
"""

import re
from collections.abc import Iterator
from importlib.resources import files
from itertools import count, groupby
from typing import NamedTuple

from gtsense.core.relation import Relation, Span
from gtsense.core.senses import ENGLISH

PARTS = ("train", "dev", "test")
SENSES = {sense.split(".")[-1].split()[0]: sense for sense in ENGLISH.senses}
LINE = re.compile(r"(?:\((?P<inserted>.+?)\) )?(?P<text>[^|]+?)(?: \| (?P<label>.+))?")
TOKEN = re.compile(r"(?P<space> ?)(?P<opens>[\[{]?)(?P<word>\w+(?:['-]\w+)*|[.,;:?!])(?P<closes>[\]}]?)")


class MarkedToken(NamedTuple):
    word: str
    space: str  # what precedes it
    bracket: str  # the one that it stands in, if any
    number: int
    sentence: int
    position: int


class Clause(NamedTuple):
    tokens: list[MarkedToken]
    inserted: str
    label: list[str]


def sample_parts() -> dict[str, list[Relation]]:
    """The relations of train, dev and test."""
    ids = count(1)
    source = files("gtsense.corpora") / "sample_text"
    return {part: read_markup((source / f"{part}.txt").read_text("utf-8"), ids) for part in PARTS}


def read_markup(source: str, ids: Iterator[int]) -> list[Relation]:
    relations = []
    for document in source.split("# ")[1:]:
        name, *lines = document.strip().splitlines()
        clauses = list(_clauses(lines))
        relations += [
            _relation(clauses, number, f"sample_{name}", next(ids))
            for number, clause in enumerate(clauses)
            if clause.label
        ]
    return relations


def _clauses(lines: list[str]) -> Iterator[Clause]:
    number = sentence = position = 0
    for line in lines:
        parts = LINE.fullmatch(line)
        if parts is None:
            raise ValueError(f"Bad sample markup: {line!r}")
        tokens, bracket = [], ""
        for match in TOKEN.finditer(" " + parts["text"]):
            bracket = match["opens"] or bracket
            tokens.append(MarkedToken(match["word"], match["space"], bracket, number, sentence, position))
            bracket = "" if match["closes"] else bracket
            number += 1
            sentence, position = (sentence + 1, 0) if match["word"] in ".?!" else (sentence, position + 1)
        yield Clause(tokens, parts["inserted"] or "", (parts["label"] or "").split())


def _relation(clauses: list[Clause], number: int, doc: str, id: int) -> Relation:
    clause = clauses[number]
    senses = tuple(SENSES[word] for word in clause.label if word.isalpha())
    offsets = [int(word) for word in clause.label if not word.isalpha()] or [-1]
    others = [clauses[number + offset] for offset in offsets]
    # A connective in an unlabelled clause of the same sentence is this one's other half: "if ... then".
    unlabelled = [token for other in others if not other.label for token in other.tokens]
    halves = [token for token in unlabelled if token.sentence == clause.tokens[0].sentence]
    connective = sorted((token for token in clause.tokens + halves if token.bracket), key=lambda t: t.number)
    if connective:
        kind = "Explicit" if connective[0].bracket == "[" else "AltLex"
    else:
        kind = "Implicit" if clause.inserted else "EntRel"
    arg1 = _trimmed([token for other in others for token in other.tokens])
    commas = {token.number + step for token in connective if token.bracket == "[" for step in (-1, 1)}
    words = [token for token in clause.tokens if token.word != "," or token.number not in commas]
    arg2 = _trimmed([token for token in words if token.bracket != "["])
    return Relation(_span(arg1), _span(arg2), _span(connective), doc, id, kind, senses, clause.inserted)


def _trimmed(tokens: list[MarkedToken]) -> list[MarkedToken]:
    """As in the PDTB, an argument has no punctuation or other relation's connective at its edges."""
    inner = [at for at, token in enumerate(tokens) if token.word[0].isalnum() and token.bracket != "["]
    return tokens[inner[0] : inner[-1] + 1]


def _span(tokens: list[MarkedToken]) -> Span:
    runs = groupby(enumerate(tokens), key=lambda item: item[1].number - item[0])
    return Span(
        " ".join("".join(token.space + token.word for _, token in run).strip() for _, run in runs),
        tuple(token.number for token in tokens),
        tuple(token.sentence for token in tokens),
        tuple(token.position for token in tokens),
    )
