"""Starting from a built-in model against training from nothing, as in docs/training.md. Prints Markdown."""

import argparse
import logging
import random
from collections.abc import Iterator, Sequence
from itertools import permutations
from pathlib import Path
from statistics import fmean, stdev
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from evaluate import table
from matplotlib.figure import Figure

import gtsense
from gtsense.core.relation import Relation
from gtsense.core.senses import PDTB3
from gtsense.core.settings import Settings, parse_changes
from gtsense.model.features.encoders.transformer import Transformer
from gtsense.training.assembly import build_bundle
from gtsense.training.featurize import featurize
from gtsense.training.fitting import fit_component
from gtsense.workflows.options import Options

SIZES, DRAWS = (100, 300, 1000), 5
WAYS = ("from nothing", "from the model")


def remember_states() -> None:
    """Every draw meets the same relations again, and the encoder gives the same states each time."""
    encode, known = Transformer.encode_words, dict[str, np.ndarray]()

    def remembered(self: Transformer, inputs: Sequence[Any], parallel_map: Any = map) -> np.ndarray:
        def one(window: Any) -> np.ndarray:
            if (key := repr((self.key, window))) not in known:
                known[key] = encode(self, [window])
            return known[key]

        return np.concatenate([one(inputs[0]), *parallel_map(one, inputs[1:])])

    Transformer.encode_words = remembered  # type: ignore[method-assign]


def accuracy(bundle: str | Path, gold: Sequence[Relation]) -> float:
    predictions = gtsense.load(bundle, senses=PDTB3.name, level=2).predict(gold)
    return gtsense.score(gold, predictions, senses=PDTB3.name, level=2).all.accuracy


def both_ways(
    preset: str, name: str, lines: Sequence[str], gold: Sequence[Relation], **flags: Any
) -> Iterator[float]:
    """For each of WAYS, as `gtsense train` would on a file of that name."""
    for start in ({"preset": preset}, {"from_": f"builtin:{preset}"}):
        with TemporaryDirectory() as scratch:
            (data := Path(scratch, name)).write_text("".join(lines), "utf-8")
            options = Options.of({"data": data, "senses": PDTB3.name} | start | flags)
            dataset = featurize(*options.experiment(), starting_point=options.starting_point)

            def fit(network: str, settings: Settings, folder: Path) -> None:
                fit_component(dataset, network, settings, folder)  # noqa: B023

            build_bundle(dataset, Path(scratch, "bundle"), fit)
            yield accuracy(Path(scratch, "bundle"), gold)


def curve(train: Path, dev: Path, plot: Path | None, changes: dict[str, Any]) -> str:
    header, *rows = train.read_text("utf-8").splitlines(keepends=True)
    rows = [row for row in rows if not row.rstrip().endswith("\tNone")]
    gold = [it for it in gtsense.read_relations(dev) if it.senses != ("None",)]
    untrained, scores = accuracy("builtin:multilingual", gold), np.zeros((len(SIZES), len(WAYS), DRAWS))
    for place, size in enumerate(SIZES):
        for draw in range(DRAWS):
            drawn = [header, *random.Random(draw).sample(rows, len(rows))[:size]]
            scores[place, :, draw] = [*both_ways("multilingual", train.name, drawn, gold, set=changes)]
    if plot:
        axes = (figure := Figure((6, 3.6), layout="constrained")).add_subplot(xscale="log")
        axes.axhline(untrained, color="grey", linestyle="--", label="builtin:multilingual, untrained")
        for way, values in zip(WAYS, scores.transpose(1, 0, 2), strict=True):
            axes.errorbar(
                SIZES, values.mean(axis=1), values.std(axis=1, ddof=1), marker="o", capsize=3, label=way
            )
        axes.set_xticks(SIZES, [f"{size:,}" for size in SIZES])
        axes.minorticks_off()
        axes.set(xlabel="training relations", ylabel=f"level 2 accuracy on {len(gold)} of dev")
        axes.legend(frameon=False, loc="lower right")
        figure.savefig(plot, dpi=110)
    cells = ([f"{fmean(it):.3f} ± {stdev(it):.3f}" for it in ways] for ways in scores.tolist())
    return table(
        ["relations", "untrained", *WAYS],
        ([size, untrained, *it] for size, it in zip(SIZES, cells, strict=True)),
    )


def across_talks(corpus: Path, changes: dict[str, Any]) -> str:
    """Each talk's pairs, with their connectives given, train a model for the other."""
    lines = (corpus / "relations.jsonl").read_text("utf-8").splitlines(keepends=True)
    relations, rows = [*gtsense.read_relations(corpus)], []
    for learnt, scored in permutations(sorted({it.doc for it in relations}), 2):
        drawn = [line for line, it in zip(lines, relations, strict=True) if it.doc == learnt]
        gold = [it for it in relations if it.doc == scored]
        scores = both_ways("accurate", "pairs.jsonl", drawn, gold, set=changes)
        rows.append(
            [
                f"{learnt} ({len(drawn)})",
                f"{scored} ({len(gold)})",
                accuracy("builtin:accurate", gold),
                *scores,
            ]
        )
    return table(["trained on", "scored on", "untrained", *WAYS], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("train", type=Path, help="a DISRPT file with PDTB-3's senses")
    parser.add_argument("dev", type=Path, help="another, which chooses nothing")
    parser.add_argument("--talks", type=Path, help="an English documents corpus of two texts")
    parser.add_argument("--plot", type=Path)
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    options = parser.parse_args()
    logging.getLogger("gtsense").setLevel(logging.ERROR)
    remember_states()
    print(curve(options.train, options.dev, options.plot, parse_changes(options.set)), flush=True)
    if options.talks:
        print(f"\n{across_talks(options.talks, parse_changes(options.set))}")


if __name__ == "__main__":
    main()
