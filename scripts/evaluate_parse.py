"""Score a model's parsing on documents corpora, and its reading of pairs whose connective is left in place."""

import argparse
import re
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

from evaluate import table

import gtsense
from gtsense.core.relation import Relation
from gtsense.core.senses import PDTB3, at_level
from gtsense.io.annotated import Annotated, read_annotated
from gtsense.model.model import Model
from gtsense.scoring.matching import MEASURES
from gtsense.scoring.parsed import score_documents


def in_place(text: str, relation: Relation) -> Relation:
    """As a table without a connective column has it, in text order."""
    arg1, arg2, connective = (
        [*getattr(span, "extents", ())] for span in (relation.arg1, relation.arg2, relation.connective)
    )
    for begin, end in connective:
        # The second part of `if … then` opens Arg1.
        opens_arg1 = len(connective) > 1 and end <= arg1[0][0] and not text[end : arg1[0][0]].strip(" ,")
        (arg1 if opens_arg1 else arg2).append((begin, end))
    first, second = (_joined(text, sorted(it)) for it in sorted((arg1, arg2), key=min))
    return Relation.from_text(first, second)


def _joined(text: str, extents: list[tuple[int, int]]) -> str:
    ends = [0, *(end for _, end in extents)]
    return "".join(
        " " * (begin > at) + text[begin:end] for at, (begin, end) in zip(ends, extents, strict=False)
    )


def accuracy(model: Model, rows: Sequence[Relation], gold: Sequence[Relation]) -> float:
    """At level 2, where a sense has no direction."""
    labels = zip(model.predict(rows), gold, strict=True)
    return fmean(it.sense in [at_level(sense, 2) for sense in relation.senses] for it, relation in labels)


def pair_row(model: Model, documents: Sequence[Annotated]) -> list[float]:
    row = []
    for kinds in (("Explicit",), ("Implicit", "EntRel")):
        texts, gold = zip(
            *((one.text, it) for one in documents for it in one.relations if it.type in kinds), strict=True
        )
        given = [
            Relation.from_text(it.arg1.text, it.arg2.text, it.connective.text, given_connectives=True)
            for it in gold
        ]
        row += [accuracy(model, given, gold), accuracy(model, [*map(in_place, texts, gold)], gold)]
    return row


def _words(connective: str) -> tuple[str, ...]:
    return tuple(re.findall(r"\w+", connective.lower()))


def parse_rows(
    model: Model, name: str, documents: Sequence[Annotated], marked: set[tuple[str, ...]]
) -> list[list[object]]:
    """Over all rows; and without those whose connective is not among the `marked` ones, if any are given."""
    found = {name: [[*it] for it in model.parse([it.text for it in documents])]}
    if marked:
        found[f"{name}, the kinds that it marks"] = [
            [it for it in rows if _words(it.connective) in marked] for rows in found[name]
        ]
    scored = {title: score_documents(documents, rows, PDTB3) for title, rows in found.items()}
    return [
        [title, *(it.measures[one].f1 for one in MEASURES), it.calibration_error]
        for title, it in scored.items()
    ]


def report(bundle: str | Path, parts: Sequence[Path], train: Path | None = None) -> str:
    """`train` shows which connectives are marked in the parts that lie beside it."""
    model, parsing, pairs = gtsense.load(bundle, senses=PDTB3.name), [], []
    coarse = gtsense.load(bundle, senses=PDTB3.name, level=2)
    marked = {_words(it.connective.text) for it in gtsense.read_relations(train)} if train else set()
    for part in parts:
        name, documents = f"`{'/'.join(part.parts[-2:])}`", list(read_annotated(part, "utf-8"))
        parsing += parse_rows(
            model, name, documents, marked if train and train.parent == part.parent else set()
        )
        pairs.append([name, *pair_row(coarse, documents)])
    header = ["pairs", "explicit, with the column", "in place", "others, with the column", "without"]
    return f"{table(['F1', *MEASURES, 'calibration error'], parsing)}\n\n{table(header, pairs)}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("parts", type=Path, nargs="+", help="documents corpora with PDTB-3's senses")
    parser.add_argument(
        "--train", type=Path, help="also score without the connectives that this part never marks"
    )
    options = parser.parse_args()
    print(report(options.model, options.parts, options.train))


if __name__ == "__main__":
    main()
