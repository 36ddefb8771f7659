"""Measure whether a model finds the causes that a text states. Prints Markdown."""

import argparse
import csv
import re
from collections.abc import Sequence
from pathlib import Path

from evaluate import table

import gtsense
from gtsense.core.found import FoundRelation
from gtsense.core.senses import PDTB3
from gtsense.io.annotated import read_annotated
from gtsense.model.model import Model

STATED = Path(__file__).parents[1] / "tests" / "faults" / "stated.csv"
CONFIDENT = 0.5


def _causes(found: Sequence[FoundRelation]) -> list[FoundRelation]:
    return [it for it in found if it.sense.startswith("Contingency")]


def news_scores(model: Model, part: Path) -> tuple[int, float, float]:
    """The number of sentences, and the precision and recall of calling one causal if it has a Contingency row."""
    sentences, gold = [], []
    for document in read_annotated(part, "utf-8"):
        starts = [getattr(it.arg2, "extents", [])[0][0] for it in document.relations]
        for paragraph in re.finditer(".+", document.text):
            sentences.append(paragraph[0])
            gold.append(any(at in range(*paragraph.span()) for at in starts))
    said = [bool(_causes(found)) for found in model.parse(sentences, language="en")]
    right = sum(one and other for one, other in zip(gold, said, strict=True))
    return len(sentences), right / max(sum(said), 1), right / sum(gold)


def _has(words: str, text: str) -> bool:
    return set(re.findall(r"\w+", words.lower())) <= set(re.findall(r"\w+", text.lower()))


def is_right(case: dict[str, str], found: Sequence[FoundRelation]) -> bool:
    """A confident row has its sense, and its words in the connective. A denied cause keeps them, or has no row."""
    if case["sense"] == "none":
        return not found
    if case["sense"] == "denied":
        first = _causes(found)[:1]  # in `not because A but because B`, B is not denied
        return all(_has(case["words"], f"{it.arg1} {it.connective}") for it in first)
    senses, confident = tuple(case["sense"].split("|")), (it for it in found if it.confidence >= CONFIDENT)
    return any(_has(case["words"], it.connective) and it.sense.startswith(senses) for it in confident)


def missed_cases(model: Model) -> tuple[list[str], int]:
    """The texts of `stated.csv` that the model gets wrong, and the number of all."""
    with STATED.open(encoding="utf-8", newline="") as file:
        cases = list(csv.DictReader(file))
    return [it["text"] for it in cases if not is_right(it, model.parse(it["text"], language="en"))], len(
        cases
    )


def report(bundle: str | Path, news: Path) -> str:
    model = gtsense.load(bundle, senses=PDTB3.name)
    scores = table(
        ["news sentences with a Contingency row", "sentences", "precision", "recall"],
        [[news.name, *news_scores(model, news)]],
    )
    missed, count = missed_cases(model)
    summary = f"Of the {count} cases in `tests/faults/stated.csv`, it gets {count - len(missed)} right."
    listed = "\n".join(f"- {text}" for text in missed)
    return f"{scores}\n\n{summary}" + f" It misses:\n\n{listed}" * bool(missed)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("news", type=Path, help="a part of the corpus that causal_news.py writes")
    options = parser.parse_args()
    print(report(options.model, options.news))


if __name__ == "__main__":
    main()
