"""What to know about a corpus before training on it. It holds counts and names, never a sentence."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import combinations
from statistics import median

from gtsense.corpora.corpus import Corpus
from gtsense.relation import Relation, Span

Counts = dict[str, float]


@dataclass(frozen=True)
class Summary:
    title: str
    tables: dict[str, dict[str, Counts]]  # by topic, then part, then row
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


def summarise(corpus: Corpus) -> Summary:
    topics = {"size": _sizes, "type": _types, "sense": _senses, "words": _lengths, "coverage": _coverage}
    tables = {
        topic: {part: count(relations) for part, relations in corpus.parts.items()}
        for topic, count in topics.items()
    }
    title = f"Corpus {corpus.name}, senses {corpus.scheme.name}, digest {corpus.digest[:12]}"
    return Summary(title, tables, [*_unlearnable(corpus), *_overlaps(corpus)])


def _sizes(relations: list[Relation]) -> Counts:
    return {
        "relations": len(relations),
        "documents": len(_documents(relations)),
        "explicit": sum(relation.explicit for relation in relations),
        "non-explicit": sum(not relation.explicit for relation in relations),
    }


def _types(relations: list[Relation]) -> Counts:
    return dict(Counter(relation.type or "untyped" for relation in relations).most_common())


def _senses(relations: list[Relation]) -> Counts:
    return dict(Counter(sense for relation in relations for sense in relation.senses).most_common())


def _lengths(relations: list[Relation]) -> Counts:
    def words(span: Span) -> int:
        return len(span.tokens or span.text.split())

    rows: Counts = {}
    for argument in ("arg1", "arg2"):
        lengths = [words(getattr(relation, argument)) for relation in relations]
        rows |= {f"{argument} median": median(lengths), f"{argument} longest": max(lengths)}
    return rows | {"empty arguments": sum(not words(span) for r in relations for span in (r.arg1, r.arg2))}


def _coverage(relations: list[Relation]) -> Counts:
    return {"percent parsed": 100 * sum(bool(relation.parse) for relation in relations) / len(relations)}


def _unlearnable(corpus: Corpus) -> Iterable[str]:
    train = set(_senses(corpus.parts["train"]))
    dev = _senses(corpus.parts["dev"])
    if lacking := sorted(sense for sense in dev if not train & {sense, *corpus.scheme.expand(sense)}):
        yield f"dev has senses that train lacks, so no model will learn them: {', '.join(lacking)}."


def _overlaps(corpus: Corpus) -> Iterable[str]:
    for (first, ours), (second, theirs) in combinations(corpus.parts.items(), 2):
        if documents := sorted(_documents(ours) & _documents(theirs)):
            names = ", ".join(documents[:3]) + (", ..." if len(documents) > 3 else "")
            yield f"{first} and {second} share {_several(len(documents), 'document')} ({names})."
        seen = {(relation.arg1.text, relation.arg2.text) for relation in ours} - {("", "")}
        if repeats := sum((relation.arg1.text, relation.arg2.text) in seen for relation in theirs):
            yield f"{second} repeats the arguments of {_several(repeats, 'relation')} of {first}."


def _documents(relations: list[Relation]) -> set[str]:
    return {relation.doc for relation in relations} - {""}


def _several(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _metric_name(row: str) -> str:
    safe = re.sub(r"[^\w. -]", "_", row)[:100]
    # The suffix keeps `a+b` and `a/b` apart.
    return safe if safe == row else f"{safe}_{hashlib.sha256(row.encode()).hexdigest()[:6]}"
