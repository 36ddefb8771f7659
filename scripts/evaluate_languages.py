"""Score a multilingual model on a documents corpus in each language, as in docs/results.md. Prints Markdown."""

import argparse
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import fmean

import numpy as np
from evaluate import table

import gtsense
from gtsense.core.relation import Relation
from gtsense.core.senses import PDTB3, Spelling, at_level
from gtsense.io.annotated import read_annotated
from gtsense.model.model import Model
from gtsense.scoring.parsed import score_documents

KINDS = (("Explicit",), ("Implicit", "EntRel"))


def accuracies(model: Model, relations: Sequence[Relation], language: str) -> Iterator[float]:
    """For each of KINDS. Any gold sense is right."""
    spell = Spelling(PDTB3).of
    for kinds in KINDS:
        gold = [it for it in relations if it.type in kinds]
        yield fmean(
            prediction.sense in {at_level(spell(sense), 2) for sense in it.senses}
            for it, prediction in zip(gold, model.predict(gold, language=language), strict=True)
        )


def row(bundle: str | Path, part: Path, language: str) -> list[float]:
    model = gtsense.load(bundle, senses=PDTB3.name, level=2, language=language)
    documents = [*read_annotated(part, "utf-8")]
    measures = score_documents(documents, model.parse(it.text for it in documents), PDTB3).measures
    parsing = (measures[name].f1 for name in ("connectives", "relations_partial"))
    return [*accuracies(model, [*gtsense.read_relations(part)], language), *parsing]


def report(bundle: str | Path, ted: Path, gdtb: Path) -> str:
    languages = [it.name for it in sorted(ted.iterdir()) if it.is_dir() and it.name != "en"]
    rows = {it: row(bundle, ted / it, it) for it in languages}
    rows["mean"] = np.mean([*rows.values()], axis=0).tolist()
    rows |= {"en": row(bundle, ted / "en", "en"), f"GDTB {gdtb.name}": row(bundle, gdtb, "en")}
    header = ["level 2", "explicit", "others", "connectives", "relations_partial"]
    return table(header, ([name, *scores] for name, scores in rows.items()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("ted", type=Path, help="a folder with a documents corpus for each language's code")
    parser.add_argument(
        "gdtb", type=Path, help="a part of GDTB, from `gtsense convert --from gum --to documents`"
    )
    options = parser.parse_args()
    print(report(options.model, options.ted, options.gdtb))


if __name__ == "__main__":
    main()
