"""Score a model on a corpus, and measure how far its confidence and its labels can be trusted. Prints Markdown."""

import argparse
import re
import string
from collections.abc import Callable, Iterable, Sequence

import numpy as np
from msgspec.structs import replace
from nltk.tokenize.treebank import TreebankWordDetokenizer

import gtsense
from gtsense import Prediction, Relation
from gtsense.core.relation import Span
from gtsense.corpora import load_corpus
from gtsense.model.features.text.v1 import tokenise
from gtsense.model.model import Model
from gtsense.scoring.calibration import expected_calibration_error

SUBSETS = ("all", "explicit", "non-explicit")


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    def line(cells: Sequence[object]) -> str:
        return (
            "| "
            + " | ".join(f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in cells)
            + " |"
        )

    return "\n".join([line(header), "|---" + "|---:" * (len(header) - 1) + "|", *map(line, rows)])


def f1s(gold: Sequence[Relation], predictions: Iterable[Prediction]) -> list[float]:
    scores = gtsense.score(gold, predictions)
    return [scores.all.f1, scores.explicit.f1, scores.non_explicit.f1]


def right(gold: Sequence[Relation], predictions: Sequence[Prediction]) -> list[bool]:
    return [
        prediction.sense in relation.senses for relation, prediction in zip(gold, predictions, strict=True)
    ]


def scores(parts: dict[str, tuple[list[Relation], list[Prediction]]]) -> str:
    rows = []
    for part, (gold, predictions) in parts.items():
        # In GDTB an implicit Arg2 that starts with "and" is nearly always Precedence, which flatters any model.
        fair = [
            at
            for at, it in enumerate(gold)
            if [word.lower() for word in tokenise(it.arg2.text)[:1]] != ["and"]
        ]
        without_and = f1s([gold[at] for at in fair], [predictions[at] for at in fair])[-1]
        error = expected_calibration_error([it.confidence for it in predictions], right(gold, predictions))
        rows.append([part, *f1s(gold, predictions), without_and, error])
    return table(["F1 on", *SUBSETS, "non-explicit, Arg2 not starting with `and`", "calibration error"], rows)


def accuracy_by_share_kept(
    confidences: Sequence[float], hits: Sequence[bool], shares: Iterable[float]
) -> list[tuple[float, float, float]]:
    """The share, lowest confidence and accuracy of the surest predictions. Ties are kept, so a share can grow."""
    sure = np.array(confidences)
    descending = np.sort(sure)[::-1]
    rows = []
    for share in shares:
        threshold = descending[np.clip(round(share * len(sure)), 1, len(sure)) - 1]
        kept = sure >= threshold
        rows.append((float(kept.mean()), float(threshold), float(np.array(hits)[kept].mean())))
    return rows


def thresholds(gold: list[Relation], predictions: list[Prediction]) -> str:
    confidences = [prediction.confidence for prediction in predictions]
    kept = accuracy_by_share_kept(confidences, right(gold, predictions), (1, 0.8, 0.6, 0.4, 0.2))
    rows = ([f"{share:.0%}", f"{threshold:.2f}", accuracy] for share, threshold, accuracy in kept)
    return table(["share kept", "confidence at least", "accuracy"], rows)


def _rewritten(rewrite: Callable[[str], str]) -> Callable[[Relation], Relation]:
    def change(relation: Relation) -> Relation:
        arg1, arg2 = (replace(span, text=rewrite(span.text)) for span in (relation.arg1, relation.arg2))
        return replace(relation, arg1=arg1, arg2=arg2)

    return change


def _curly(text: str) -> str:
    return re.sub(r'"([^"]*)"', r"“\1”", text).replace('"', "”").replace("'", "’")


def _bare(relation: Relation) -> Relation:
    return replace(
        relation,
        arg1=Span(relation.arg1.text),
        arg2=Span(relation.arg2.text),
        connective=Span(relation.connective.text),
        parse=None,
    )


CHANGES: dict[str, Callable[[Relation], Relation]] = {
    "detokenised": _rewritten(
        lambda text: TreebankWordDetokenizer().detokenize(text.split()).replace(" - ", "-")
    ),
    "edge punctuation removed": _rewritten(lambda text: text.strip(string.punctuation + " “”‘’—–…")),
    "curly quotes": _rewritten(_curly),
    "bare text pairs: no offsets, sentence numbers or parses": _bare,
}


def stability(model: Model, gold: list[Relation], predictions: list[Prediction]) -> str:
    rows = [["as it is", "", *f1s(gold, predictions)]]
    for name, change in CHANGES.items():
        changed = list(model.predict(map(change, gold)))
        same = np.mean([a.sense == b.sense for a, b in zip(predictions, changed, strict=True)])
        rows.append([name, f"{same:.1%}", *f1s(gold, changed)])
    return table(["dev text", "labels unchanged", *(f"F1, {subset}" for subset in SUBSETS)], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("--data", default="gdtb")
    parser.add_argument("--test", action="store_true", help="score the test part too; do it once, to report")
    parser.add_argument("--stability", action="store_true", help="label dev again with its text changed")
    options = parser.parse_args()

    corpus = load_corpus(options.data)
    model = gtsense.load(options.model, senses=corpus.scheme.name)
    names = ("dev", "test") if options.test else ("dev",)
    parts = {part: (corpus.parts[part], list(model.predict(corpus.parts[part]))) for part in names}
    print(scores(parts), thresholds(*parts["dev"]), sep="\n\n")
    if options.stability:
        print("\n" + stability(model, *parts["dev"]))


if __name__ == "__main__":
    main()
