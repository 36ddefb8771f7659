"""Compare groups of documents by how often each sense occurs in them."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

import numpy as np

from gtsense.core.errors import GtsenseError, UsageError
from gtsense.core.senses import at_level, fold
from gtsense.io.summary import RELATIONS, Summary, count_column
from gtsense.scoring.corrections import Corrections
from gtsense.scoring.rates import ALPHA, Rates, corrected_rates, differences, plain_rates

EVERY_DOCUMENT = "all"  # the group's name, where there is only one
MOST_GROUPS = 100


class ComparedGroup(NamedTuple):
    name: str
    documents: int
    words: int
    corrected: int  # documents
    rates: Rates  # of the study's measures
    found: Rates  # the same, as the model counted them


class Difference(NamedTuple):
    """A group's rate minus another's. The interval and p allow for the study's number of comparisons."""

    sense: str
    group: str
    other: str
    difference: float
    low: float
    high: float
    p: float


@dataclass(frozen=True)
class Study:
    measures: tuple[str, ...]  # the totals, and each top class followed by its senses
    kind: str  # which relations they count: one of the summary's totals
    groups: list[ComparedGroup]
    seen: tuple[str, ...]  # the measures that occur at all, which alone are compared
    differences: list[Difference]

    @property
    def corrected(self) -> int:
        return sum(group.corrected for group in self.groups)

    @property
    def findings(self) -> list[Difference]:
        """The differences that are more than chance, the surest first."""
        return sorted((it for it in self.differences if it.p < ALPHA), key=lambda it: it.p)

    def rate(self, group: ComparedGroup, measure: str) -> tuple[float, float, float]:
        """With the ends of its interval."""
        place, rates = self.measures.index(measure), group.rates
        return float(rates.rate[place]), float(rates.low[place]), float(rates.high[place])


def measures_of(summary: Summary, kind: str = RELATIONS, only: Sequence[str] = ()) -> dict[str, list[str]]:
    """Each thing whose rate is estimated, with the columns that add up to it."""
    measures = {total: [total] for total in (summary.totals if kind == RELATIONS else [kind])}
    for sense in summary.senses:
        top, parent = at_level(sense, 1), at_level(sense, 2)
        # A corrected sense may stop above the summary's level.
        columns = [*measures.get(top, []), *(count_column(kind, it) for it in (top, parent, sense))]
        measures[top] = list(dict.fromkeys(columns))
        measures.setdefault(sense, [count_column(kind, sense)])
    return {name: measures[name] for name in (_named(it, list(measures)) for it in only)} or measures


def _named(name: str, measures: list[str]) -> str:
    """The measure with this name, or the only one whose name ends so."""
    whole = [it for it in measures if fold(it) == fold(name)]
    found = whole or [it for it in measures if fold(it).endswith(f".{fold(name)}")]
    if len(found) != 1:
        raise UsageError(f"--only {name}: choose from {', '.join(found or measures)}.")
    return found[0]


def tabulate(counts: Sequence[Mapping[str, int]], measures: Mapping[str, list[str]]) -> np.ndarray:
    """A row for each document, and a column for each measure."""
    adds_to = defaultdict(list)
    for place, columns in enumerate(measures.values()):
        for column in columns:
            adds_to[column].append(place)
    table = np.zeros((len(counts), len(measures)))
    for row, document in zip(table, counts, strict=True):
        for column, count in document.items():
            for place in adds_to.get(column, ()):
                row[place] += count
    return table


def group_rows(summary: Summary) -> dict[str, list[int]]:
    """The places of each group's documents, but for those without words. Grade 9 comes before grade 10."""
    places: dict[str, list[int]] = {}
    for place, row in enumerate(summary.rows):
        places.setdefault(row.group or EVERY_DOCUMENT, []).extend([place] * bool(row.words))
    if len(places) > MOST_GROUPS:
        raise GtsenseError(
            f"there are {len(places):,} groups, and at most {MOST_GROUPS} can be compared. "
            "Name a column with fewer values, such as bands of a score."
        )
    for name, rows in places.items():
        if len(rows) < 2:
            has = f"has only one document with words, {summary.rows[rows[0]].doc!r}" if rows else "is empty"
            raise GtsenseError(
                f"the group {name!r} {has}{'' if rows else ': its documents have no words'}. An interval needs at "
                "least two documents. Add some, join the group with another, or remove its rows."
            )
    return dict(sorted(places.items(), key=lambda it: re.sub(r"\d+", lambda n: n[0].zfill(20), fold(it[0]))))


def compare_groups(
    summary: Summary, corrections: Corrections | None = None, kind: str = RELATIONS, only: Sequence[str] = ()
) -> Study:
    """With `corrections`, which must be of a random sample, the rates are estimates of the true ones."""
    if kind not in summary.totals:
        raise GtsenseError("it doesn't count relations by their connective. Run `gtsense parse` again.")
    measures, groups = measures_of(summary, kind, only), []
    occurs = np.zeros(len(measures), bool)
    for name, places in group_rows(summary).items():
        words = np.array([summary.rows[place].words for place in places], float)
        counts = tabulate([summary.rows[place].counts for place in places], measures)
        rates = found = plain_rates(words, counts)
        sample = [number for number, place in enumerate(places) if place in (corrections or {})]
        if corrections is not None:
            if len(sample) < 2:
                raise GtsenseError(
                    f"only {len(sample)} of the {len(places):,} documents of the group {name!r} "
                    f"{'is' if sample else 'are'} corrected. The model's error is measured in each group, which "
                    "takes at least 2, and better 10. Raise --sample: with the same --seed, a larger sample holds "
                    "the documents of a smaller one."
                )
            right = tabulate([corrections[places[number]] for number in sample], measures)
            rates = corrected_rates(words, counts, np.array(sample), right)
            occurs |= right.any(axis=0)
        occurs |= counts.any(axis=0)
        groups.append(ComparedGroup(name, len(places), int(words.sum()), len(sample), rates, found))

    compared = [(place, name) for place, name in enumerate(measures) if occurs[place]]
    pairs, found_differences = list(combinations(groups, 2)), list[Difference]()
    for first, second in pairs if compared else ():
        table = np.transpose(differences(first.rates, second.rates, len(pairs) * len(compared))).tolist()
        found_differences += (Difference(name, first.name, second.name, *table[at]) for at, name in compared)
    return Study(tuple(measures), kind, groups, tuple(name for _, name in compared), found_differences)
