"""Check how often the intervals of `gtsense study` cover the true rate, with GDTB's genres as the groups.

The documents are parsed once. Each trial then draws a study's documents from a genre, with replacement, and takes
the gold relations of a sample of them as its corrections. The truth is the gold rate of the whole genre.
The exit status is 1 if the corrected intervals cover it too seldom.
"""

import argparse
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import numpy as np
from evaluate import table

from gtsense.corpora.gdtb import gdtb_folder
from gtsense.io.summary import read_summary
from gtsense.scoring.corrections import read_corrections
from gtsense.scoring.groups import measures_of, tabulate
from gtsense.scoring.rates import ALPHA, PER, Rates, corrected_rates, differences, plain_rates
from gtsense.workflows.parse import ParseOptions, parse

SIZES = ((30, 5), (100, 10), (100, 20), (1000, 50))  # a group's documents, and those corrected
OTHER_SIZE = 300, 30  # of the group that each is compared with
COMMON = 1.0  # relations per 1,000 words. A rarer sense is easy to cover, and would flatter the figures.
LEAST_COVERAGE = 0.93


class Genre(NamedTuple):
    """A row for each document."""

    words: np.ndarray
    found: np.ndarray
    gold: np.ndarray

    @property
    def truth(self) -> np.ndarray:
        return PER * self.gold.sum(axis=0) / self.words.sum()

    def study(self, size: int, corrected: int, random: np.random.Generator) -> dict[str, Rates]:
        drawn = random.integers(len(self.words), size=size)
        words, found, gold = (it[drawn] for it in self)
        sample = np.arange(corrected)
        return {
            "corrected": corrected_rates(words, found, sample, gold[sample]),
            "plain": plain_rates(words, found),
        }


def read_genres(data: Path, parts: list[str], model: str, work: Path) -> dict[str, Genre]:
    documents = defaultdict(list)
    for part in parts:
        if not (counts := work / f"{part}.csv").exists():
            rows = work / f"{part}.jsonl"
            parse(ParseOptions(str(data / part), str(rows), model, no_track=True, summary=str(counts)))
        summary = read_summary(counts, None)
        gold, measures = read_corrections(data / part, summary), measures_of(summary)
        for place, row in enumerate(summary.rows):
            documents[row.doc.split("_")[1]].append(
                (row.words, *tabulate([row.counts, gold[place]], measures))
            )
    return {name: Genre(*map(np.array, zip(*rows, strict=True))) for name, rows in documents.items()}


def simulate(genres: list[Genre], size: int, corrected: int, trials: int, seed: int) -> dict[str, float]:
    random, outcomes = np.random.default_rng(seed), defaultdict[str, list[float]](list)

    def covers(rates: Rates, truth: np.ndarray) -> np.ndarray:
        return (rates.low <= truth) & (truth <= rates.high)

    for genre in genres:
        truth, own = genre.truth, PER * genre.found.sum(axis=0) / genre.words.sum()
        common, seen = truth >= COMMON, (truth > 0) | (own > 0)
        for _ in range(trials):
            rates, other = genre.study(size, corrected, random), genre.study(*OTHER_SIZE, random)
            outcomes["corrected"].extend(covers(rates["corrected"], truth)[common])
            outcomes["plain"].extend(covers(rates["plain"], truth)[common])
            outcomes["corrected, rare senses"].extend(
                covers(rates["corrected"], truth)[~common & (truth > 0)]
            )
            outcomes["plain, of the model's rate"].extend(covers(rates["plain"], own)[common])
            # Two groups from one genre differ in nothing, so any finding is false.
            for name in rates:
                p = differences(rates[name], other[name], seen.sum()).p
                outcomes[f"false findings, {name}"].append(float(p[seen].min() < ALPHA))
    return {name: float(np.mean(it)) for name, it in outcomes.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="builtin:fast")
    parser.add_argument("--data", type=Path, help="GDTB as a documents corpus. By default it is fetched.")
    parser.add_argument("--parts", nargs="+", default=["train", "dev", "test"])
    parser.add_argument("--keep", type=Path, help="A folder that keeps this model's counts for another run.")
    parser.add_argument("--trials", type=int, default=200, help="For each genre and size.")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        (work := options.keep or Path(scratch)).mkdir(exist_ok=True)
        genres = read_genres(options.data or gdtb_folder("documents"), options.parts, options.model, work)
    print(f"{len(genres)} genres, {sum(len(it.words) for it in genres.values())} documents\n")
    results = {it: simulate(list(genres.values()), *it, options.trials, options.seed) for it in SIZES}
    header = ["documents", "of them corrected", *results[SIZES[0]]]
    print(table(header, [[*size, *figures.values()] for size, figures in results.items()]))
    if (least := min(figures["corrected"] for figures in results.values())) < LEAST_COVERAGE:
        sys.exit(f"The corrected intervals cover {least:.1%}, which is under {LEAST_COVERAGE:.0%}.")


if __name__ == "__main__":
    main()
