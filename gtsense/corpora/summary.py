"""Summarise a corpus before training: sizes, senses and overlaps of its parts. No sentence is quoted."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import combinations
from operator import attrgetter
from statistics import median

from gtsense.core.errors import counted
from gtsense.core.relation import Relation
from gtsense.corpora.corpus import Corpus

Figures = dict[str, float]


@dataclass(frozen=True)
class CorpusSummary:
    title: str
    tables: dict[str, dict[str, Figures]]  # by topic, then part, then row
    warnings: list[str]

    def text(self) -> str:
        """A column for each part, then the warnings."""
        lines = [self.title]
        width = max(len(row) for table in self.tables.values() for rows in table.values() for row in rows)
        width = max(width, *map(len, self.tables))
        for topic, table in self.tables.items():
            lines += ["", topic.ljust(width + 2) + "".join(f"{part:>9}" for part in table)]
            for row in dict.fromkeys(row for rows in table.values() for row in rows):
                cells = (f"{round(rows.get(row, 0), 1):>9,g}" for rows in table.values())
                lines.append(f"  {row:<{width}}" + "".join(cells))
        if self.warnings:
            lines += ["", *(f"Warning: {warning}" for warning in self.warnings)]
        return "\n".join(lines)

    def metrics(self) -> dict[str, float]:
        """The same figures, under names that MLflow accepts."""
        return {
            f"data.{part}.{topic}.{_metric_name(row)}": float(value)
            for topic, table in self.tables.items()
            for part, rows in table.items()
            for row, value in rows.items()
        }


def summarise(corpus: Corpus) -> CorpusSummary:
    counts = {part: _count(relations) for part, relations in corpus.parts.items()}
    tables = {topic: {part: counts[part][topic] for part in counts} for topic in counts["train"]}
    warnings = []
    train, dev = set(tables["sense"]["train"]), tables["sense"]["dev"]
    if lacking := sorted(sense for sense in dev if not train & {sense, *corpus.scheme.expand(sense)}):
        warnings.append(
            f"dev has senses that train lacks, so no model will learn them: {', '.join(lacking)}."
        )
    title = f"Corpus {corpus.name}, senses {corpus.scheme.name}, digest {corpus.digest[:12]}"
    return CorpusSummary(title, tables, [*warnings, *_overlaps(corpus)])


def _count(relations: list[Relation]) -> dict[str, Figures]:
    """One part's rows, by topic."""
    size, explicit = len(relations), sum(relation.explicit for relation in relations)
    return {
        "size": {
            "relations": size,
            "documents": len(_documents(relations)),
            "with connective": explicit,
            "without connective": size - explicit,
        },
        "type": dict(Counter(relation.type or "untyped" for relation in relations).most_common()),
        "sense": dict(Counter(sense for relation in relations for sense in relation.senses).most_common()),
        "words": _lengths(relations),
        "coverage": {"percent parsed": 100 * sum(bool(relation.parse) for relation in relations) / size},
    }


def _lengths(relations: list[Relation]) -> Figures:
    rows: Figures = {}
    empty = 0
    for argument in ("arg1", "arg2"):
        lengths = [len(span.tokens or span.text.split()) for span in map(attrgetter(argument), relations)]
        rows |= {f"{argument} median": median(lengths), f"{argument} longest": max(lengths)}
        empty += lengths.count(0)
    return rows | {"empty arguments": empty}


def _overlaps(corpus: Corpus) -> Iterable[str]:
    for (first, ours), (second, theirs) in combinations(corpus.parts.items(), 2):
        if documents := sorted(_documents(ours) & _documents(theirs)):
            names = ", ".join(documents[:3]) + (", ..." if len(documents) > 3 else "")
            yield f"{first} and {second} share {counted(len(documents), 'document')} ({names})."
        seen = {(relation.arg1.text, relation.arg2.text) for relation in ours} - {("", "")}
        if repeats := sum((relation.arg1.text, relation.arg2.text) in seen for relation in theirs):
            yield f"{second} repeats the arguments of {counted(repeats, 'relation')} of {first}."


def _documents(relations: list[Relation]) -> set[str]:
    return {relation.doc for relation in relations} - {""}


def _metric_name(row: str) -> str:
    safe = re.sub(r"[^\w. -]", "_", row)[:100]
    # The suffix keeps `a+b` and `a/b` apart.
    return safe if safe == row else f"{safe}_{hashlib.sha256(row.encode()).hexdigest()[:6]}"
