"""Score a model of pdtb3's senses on documents corpora, with the connective given. Prints Markdown."""

import argparse
import random
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from evaluate import table
from msgspec.structs import replace

import gtsense
from gtsense import Relation
from gtsense.core.senses import ENGLISH, LEVELS, PDTB3, at_level
from gtsense.core.senses.view import View
from gtsense.corpora import load_corpus
from gtsense.model.model import Model
from gtsense.scoring import score_labels
from gtsense.scoring.calibration import expected_calibration_error
from gtsense.scoring.lookup import connective_lookup
from gtsense.text.sentences import sentences

STRANGERS = 500

Labelled = tuple[list[Relation], np.ndarray]
"""Gold relations, and each one's probabilities of all pdtb3's senses."""


def label(model: Model, gold: list[Relation]) -> Labelled:
    return gold, np.array([[*prediction.probabilities.values()] for prediction in model.predict(gold)])


def best(view: View, probabilities: np.ndarray) -> list[str]:
    return [view.senses[column] for column in view.add_up(probabilities).argmax(axis=1)]


def scores(parts: dict[str, Labelled], train: Sequence[Relation]) -> str:
    coarse = [replace(it, senses=tuple(at_level(sense, 2) for sense in it.senses)) for it in train]
    rows = []
    for name, (gold, probabilities) in parts.items():
        ours = score_labels(gold, best(View(PDTB3, level=2), probabilities), PDTB3, 2)
        lookup = score_labels(gold, connective_lookup(coarse, gold), PDTB3, 2)
        accuracies = [subset.accuracy for subset in ours.subsets().values()]
        questions = ours.all.senses["Hypophora"].f1 if "Hypophora" in ours.all.senses else ""
        rows.append([name, len(gold), *accuracies, ours.all.macro_f1, questions, lookup.explicit.accuracy])
    header = [
        "level 2",
        "rows",
        "all",
        "explicit",
        "the others",
        "macro-F1",
        "Hypophora's F1",
        "explicit, by lookup",
    ]
    return table(header, rows)


def calibration(gold: list[Relation], probabilities: np.ndarray) -> str:
    """Over the rows that have a gold sense in the view."""

    def error(view: View) -> float:
        allowed = [
            {
                at_level(PDTB3.counterpart(full, view.scheme) or "", view.level)
                for sense in it.senses
                for full in PDTB3.expand(sense)
            }
            - {""}
            for it in gold
        ]
        kept = [row for row, senses in enumerate(allowed) if senses]
        hits = [
            sense in allowed[row] for row, sense in zip(kept, best(view, probabilities[kept]), strict=True)
        ]
        return float(expected_calibration_error(view.add_up(probabilities[kept]).max(axis=1), hits))

    rows = (
        [f"`{it.name}`", *(error(View(PDTB3, it.name, level)) for level in LEVELS)] for it in (PDTB3, ENGLISH)
    )
    return table(["calibration error", *(f"level {level}" for level in LEVELS)], rows)


def unrelated(model: Model, part: Path) -> float:
    """The share of pairs of sentences from different documents that the model calls NoRel."""
    documents = []
    for path in sorted((part / "text").glob("*.txt")):
        text = path.read_text(encoding="utf-8")
        documents.append([text[words[0].begin : words[-1].end] for words in sentences(text)])
    chance = random.Random(0)
    pairs = [
        Relation.from_text(*map(chance.choice, chance.sample(documents, 2)), given_connectives=True)
        for _ in range(STRANGERS)
    ]
    return best(View(PDTB3, level=2), label(model, pairs)[1]).count("NoRel") / STRANGERS


def report(bundle: str | Path, data: Path, others: Sequence[Path], last: str) -> str:
    model, corpus = gtsense.load(bundle, senses=PDTB3.name), load_corpus(str(data))
    parts = {f"GDTB {last}": label(model, corpus.parts[last])}
    for other in others:
        parts[f"`{'/'.join(other.parts[-2:])}`"] = label(model, list(gtsense.read_relations(other)))
    strangers = (
        f"Of {STRANGERS:,} seeded pairs of sentences from different {last} documents, it calls "
        f"{unrelated(model, data / last):.1%} NoRel. Its expected calibration error on {last}, in each view:"
    )
    return "\n\n".join([scores(parts, corpus.parts["train"]), strangers, calibration(*parts[f"GDTB {last}"])])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("documents", type=Path, help="GDTB, from `gtsense convert --from gum --to documents`")
    parser.add_argument("others", type=Path, nargs="*", help="documents corpora that other teams labelled")
    parser.add_argument(
        "--test", action="store_true", help="score the test part, not dev; do it once, to report"
    )
    options = parser.parse_args()
    print(report(options.model, options.documents, options.others, "test" if options.test else "dev"))


if __name__ == "__main__":
    main()
