"""Scores are counts; precision, recall and F1 follow from them."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from statistics import fmean
from typing import Any

SUBSETS = {"all": "All", "explicit": "Explicit", "non_explicit": "Non-explicit"}
PARSE_MEASURES = {
    "connectives": "Connectives",
    "arguments": "Arguments",
    "arguments_partial": "Arguments, partial",
    "relations": "Relations",
    "relations_partial": "Relations, partial",
}
TITLES = SUBSETS | PARSE_MEASURES
NOTHING = "(none)"  # in a confusion matrix, the side that has no relation


@dataclass(frozen=True)
class Counts:
    """The right predictions, and the denominators of precision and recall. A share of nothing is 1."""

    right: int
    predicted: int
    gold: int

    @property
    def precision(self) -> float:
        return self.right / self.predicted if self.predicted else 1.0

    @property
    def recall(self) -> float:
        return self.right / self.gold if self.gold else 1.0

    @property
    def f1(self) -> float:
        total = self.precision + self.recall
        return 2 * self.precision * self.recall / total if total else 0.0

    def figures(self) -> dict[str, float]:
        figures = {"precision": self.precision, "recall": self.recall, "f1": self.f1}
        return {name: round(value, 4) for name, value in figures.items()}

    def as_dict(self) -> dict[str, Any]:
        return self.figures() | {"relations": self.gold}


@dataclass(frozen=True)
class SubsetScores(Counts):
    """The micro-average over a subset of the relations, and the counts behind it."""

    senses: dict[str, Counts]
    confusion: Counter[tuple[str, str]]  # by gold and predicted sense

    @property
    def accuracy(self) -> float:
        """The share of gold relations labelled rightly, which is DISRPT's measure."""
        return sum(counts.right for counts in self.senses.values()) / self.gold if self.gold else 1.0

    @property
    def macro_f1(self) -> float:
        """The mean F1 of the senses that the gold has."""
        return fmean([counts.f1 for counts in self.senses.values() if counts.gold] or [1.0])

    def as_dict(self) -> dict[str, Any]:
        figures = {"accuracy": round(self.accuracy, 4), "macro_f1": round(self.macro_f1, 4)}
        senses = {sense: counts.as_dict() for sense, counts in self.senses.items()}
        return super().as_dict() | figures | {"senses": senses}


@dataclass(frozen=True)
class Scores:
    """The three subsets of the shared task, each scored by itself."""

    all: SubsetScores
    explicit: SubsetScores
    non_explicit: SubsetScores

    def subsets(self) -> dict[str, SubsetScores]:
        return {name: getattr(self, name) for name in SUBSETS}

    def as_dict(self) -> dict[str, Any]:
        return {name: subset.as_dict() for name, subset in self.subsets().items()}

    def table(self) -> str:
        """Precision, recall and F1 by sense, laid out as in Table 4 of the paper."""
        subsets = self.subsets().values()
        rows = [
            ("Micro-average", [figures_cell(subset) for subset in subsets]),
            (
                "Macro-F1",
                [f"{subset.macro_f1:20.4f} " if subset.gold else f"{'-':>20} " for subset in subsets],
            ),
        ]
        for sense in sorted({sense for subset in subsets for sense in subset.senses}):
            rows.append((sense, [figures_cell(subset.senses.get(sense)) for subset in subsets]))
        rows.append(("Relations", [f"{subset.gold:>20,} " for subset in subsets]))
        return subsets_table(rows)


@dataclass(frozen=True)
class ParseScores:
    """The scores of parsed documents, by the names of `PARSE_MEASURES`."""

    measures: Mapping[str, Counts]
    calibration_error: float | None  # None unless relations were found, each with a confidence

    def as_dict(self) -> dict[str, Any]:
        result: dict[str, Any] = {
            name: it.figures() | {"relations": it.gold, "found": it.predicted, "right": it.right}
            for name, it in self.measures.items()
        }
        if self.calibration_error is not None:
            result["calibration_error"] = round(self.calibration_error, 4)
        return result

    def table(self) -> str:
        row = "{:<18}  {:>6} {:>6} {:>6}  {:>9} {:>9} {:>9}".format
        lines = [row("", "P", "R", "F1", "Right", "Found", "Gold")]
        for name, it in self.measures.items():
            counts = f"{it.right:,}", f"{it.predicted:,}", f"{it.gold:,}"
            lines.append(row(TITLES[name], *figures_cell(it).split(), *counts))
        if self.calibration_error is not None:
            lines += ["", f"Expected calibration error {self.calibration_error:.4f}"]
        return "\n".join(lines)


def subsets_table(rows: list[tuple[str, list[str]]]) -> str:
    """Named rows with a cell for each subset, under their heading."""
    rows = [
        ("", [title.center(21) for title in SUBSETS.values()]),
        ("", [f"{'P':>6} {'R':>6} {'F1':>6} "] * len(SUBSETS)),
        *rows,
    ]
    width = max(len(name) for name, _ in rows)
    return "\n".join("  ".join([name.ljust(width), *cells]).rstrip() for name, cells in rows)


def commonest_labels(confusion: Counter[tuple[str, str]]) -> list[str]:
    """Every label, the most frequent on either side first: a matrix of thousands shows only the first few."""
    totals: Counter[str] = Counter()
    for cell, count in confusion.items():
        totals.update(dict.fromkeys(cell, count))
    return sorted(totals, key=lambda label: (-totals[label], label))


def figures_cell(counts: Counts | None) -> str:
    if counts is None or not (counts.gold or counts.predicted):
        return f"{'-':>6} " * 3
    return f"{counts.precision:.4f} {counts.recall:.4f} {counts.f1:.4f} "
