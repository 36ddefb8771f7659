"""Score a model's parsing on documents corpora, and its reading of pairs whose connective is left in place."""

import argparse
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import fmean

from evaluate import table

import gtsense
from gtsense.core.relation import Relation
from gtsense.core.senses import PDTB3
from gtsense.io.annotated import Annotated, read_annotated
from gtsense.model.model import Model
from gtsense.scoring.matching import MEASURES
from gtsense.scoring.parsed import score_documents


def in_place(text: str, relation: Relation) -> tuple[Relation, bool]:
    """As a table without a connective column has it, in text order; and whether the arguments swapped."""
    arg1, arg2, connective = (
        [*getattr(span, "extents", ())] for span in (relation.arg1, relation.arg2, relation.connective)
    )
    for begin, end in connective:
        # The second part of `if … then` opens Arg1.
        opens_arg1 = len(connective) > 1 and end <= arg1[0][0] and not text[end : arg1[0][0]].strip(" ,")
        (arg1 if opens_arg1 else arg2).append((begin, end))
    first, second = (_joined(text, sorted(it)) for it in sorted((arg1, arg2), key=min))
    return Relation.from_text(first, second), min(arg2) < min(arg1)


def _joined(text: str, extents: list[tuple[int, int]]) -> str:
    ends = [0, *(end for _, end in extents)]
    return "".join(
        " " * (begin > at) + text[begin:end] for at, (begin, end) in zip(ends, extents, strict=False)
    )


def accuracy(model: Model, rows: Sequence[tuple[Relation, bool]], gold: Sequence[Relation]) -> float:
    def right() -> Iterator[bool]:
        for prediction, (_, swapped), relation in zip(
            model.predict(it for it, _ in rows), rows, gold, strict=True
        ):
            sense = PDTB3.opposite(prediction.sense) if swapped else prediction.sense
            yield any(sense in PDTB3.expand(label) for label in relation.senses)

    return fmean(right())


def pair_row(model: Model, documents: Sequence[Annotated]) -> list[float]:
    row = []
    for kinds in (("Explicit",), ("Implicit", "EntRel")):
        texts, gold = zip(
            *((one.text, it) for one in documents for it in one.relations if it.type in kinds), strict=True
        )
        given = [
            (
                Relation.from_text(it.arg1.text, it.arg2.text, it.connective.text, given_connectives=True),
                False,
            )
            for it in gold
        ]
        row += [accuracy(model, given, gold), accuracy(model, [*map(in_place, texts, gold)], gold)]
    return row


def report(bundle: str | Path, parts: Sequence[Path]) -> str:
    model, parsing, pairs = gtsense.load(bundle, senses=PDTB3.name), [], []
    for part in parts:
        name, documents = f"`{'/'.join(part.parts[-2:])}`", list(read_annotated(part, "utf-8"))
        scores = score_documents(documents, model.parse([it.text for it in documents]), PDTB3)
        parsing.append([name, *(scores.measures[it].f1 for it in MEASURES), scores.calibration_error])
        pairs.append([name, *pair_row(model, documents)])
    header = ["pairs, level 3", "explicit, with the column", "in place", "others, with the column", "without"]
    return f"{table(['F1', *MEASURES, 'calibration error'], parsing)}\n\n{table(header, pairs)}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("parts", type=Path, nargs="+", help="documents corpora with PDTB-3's senses")
    options = parser.parse_args()
    print(report(options.model, options.parts))


if __name__ == "__main__":
    main()
