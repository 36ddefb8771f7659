"""Compare a preset's defaults, random search and the Gaussian process, on a dev part that chooses nothing.

Each search runs as in `tune`, against a fifth of the training documents. Fits are kept in the cache.
"""

import argparse
import dataclasses
import gc
import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path

import msgspec
import numpy as np
from matplotlib.figure import Figure

from gtsense.core.cache import cached_folder
from gtsense.core.settings import NETWORKS, Settings, load_preset, parse_changes
from gtsense.core.storage import digest_of, scratch_folder
from gtsense.corpora import load_corpus
from gtsense.corpora.corpus import Corpus
from gtsense.corpora.splitting import hold_out
from gtsense.model.model import Model
from gtsense.scoring import score_labels
from gtsense.training import search
from gtsense.training.assembly import build_bundle
from gtsense.training.calibration import allowed_senses
from gtsense.training.dataset import Dataset
from gtsense.training.featurize import featurize
from gtsense.training.fitting import fit_component
from gtsense.training.search import Trial

DEFAULTS, RANDOM, GAUSSIAN = "defaults", "random", "gp_minimize"
COLOURS = {DEFAULTS: "black", RANDOM: "tab:orange", GAUSSIAN: "tab:blue"}
MEASURES = ("cross-entropy, tuning part", "cross-entropy, dev", "accuracy, dev")

Results = dict[tuple[str, int], list[list[float]]]  # by method and trials: seeds by measures


def kept(kind: str, dataset: Dataset, network: str, settings: Settings, build: Callable[..., object]) -> Path:
    return cached_folder(
        f"study/{kind}-{digest_of(dataset.key, network, settings.seed, settings.network(network))}", build
    )


def whole_curve(dataset: Dataset, network: str, settings: Settings) -> list[float]:
    def build(folder: Path) -> None:
        curve: list[float] = []
        fit_component(dataset, network, settings, None, lambda epoch: curve.append(epoch.metrics["dev_loss"]))
        (folder / "curve.json").write_bytes(msgspec.json.encode(curve))

    return msgspec.json.decode((kept("curve", dataset, network, settings, build) / "curve.json").read_bytes())


def winner(dataset: Dataset, network: str, method: str, total: int) -> Trial:
    settings, trials = dataset.settings, list[Trial]()
    space, defaults = search.search_space(settings, network), search.default_point(settings, network)
    starts = search.random_starts(total) if method == GAUSSIAN else total
    while len(trials) < total and (
        point := search.next_point(space, defaults, starts, settings.seed, trials)
    ):
        whole = whole_curve(dataset, network, search.at_point(settings, network, point))
        early = (end for end in range(1, len(whole)) if search.should_prune(whole[:end], trials))
        curve = whole[: next(early, None)]
        trials.append(
            Trial(point, "completed" if curve == whole else "ended early", min(curve), tuple(curve))
        )
    return search.winner(trials) or trials[0]


def measure(dataset: Dataset, whole: Corpus, method: str, total: int) -> list[float]:
    best = {network: winner(dataset, network, method, total) for network in NETWORKS}

    def fit(network: str, settings: Settings, folder: Path) -> Settings:
        tuned = search.at_point(settings, network, best[network].point)
        build = partial(fit_component, dataset, network, tuned)
        shutil.copytree(kept("network", dataset, network, tuned, build), folder)
        return tuned

    dev, scheme = whole.parts["dev"], whole.scheme
    with scratch_folder() as scratch:
        build_bundle(dataset, scratch / "bundle", fit)
        predictions = list(Model(scratch / "bundle").predict(dev))
    chances = np.array([[it.probabilities[sense] for sense in scheme.senses] for it in predictions])
    sizes = [len(dataset.splits[name].relations) - dataset.splits[name].train_size for name in NETWORKS]
    return [
        float(np.average([trial.objective for trial in best.values()], weights=sizes)),
        float(-np.log((chances * allowed_senses(dev, scheme)).sum(axis=1)).mean()),
        score_labels(dev, [it.sense for it in predictions], scheme).all.accuracy,
    ]


def table(results: Results) -> str:
    lines = [f"| search | trials | {' | '.join(MEASURES)} |", "|---|---:|---:|---:|---:|"]
    for (method, total), rows in results.items():
        cells = (f"{np.mean(it):.4f} ± {np.std(it, ddof=1):.4f}" for it in np.transpose(rows))
        lines.append(f"| {method} | {total} | {' | '.join(cells)} |")
    return "\n".join(lines)


def plot(results: Results) -> Figure:
    figure, totals = Figure((9, 3.3), dpi=110, layout="constrained"), sorted({it for _, it in results})
    for at, (title, axes) in enumerate(zip(MEASURES, figure.subplots(1, len(MEASURES)), strict=True)):
        for (method, total), rows in results.items():
            middle = totals.index(total) + {DEFAULTS: 0, RANDOM: -0.2, GAUSSIAN: 0.2}[method]
            values, colour = np.transpose(rows)[at], COLOURS[method]
            axes.scatter(middle + np.linspace(-0.1, 0.1, len(values)), values, 12, colour, alpha=0.6)
            axes.hlines(values.mean(), middle - 0.17, middle + 0.17, colour, label=method)
        axes.set_xticks(range(len(totals)), [DEFAULTS, *(f"{total} trials" for total in totals[1:])])
        axes.set_title(f"{title} ({'higher' if 'accuracy' in title else 'lower'} is better)", size=9)
        axes.tick_params(labelsize=9)
    named = {label: line for line, label in zip(*axes.get_legend_handles_labels(), strict=True)}
    figure.legend(named.values(), named.keys(), loc="outside lower center", ncols=3, frameon=False)
    return figure


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data")
    parser.add_argument("picture")
    parser.add_argument("--senses")
    parser.add_argument("--preset", default="fast")
    parser.add_argument("--set", action="append", default=[])
    parser.add_argument("--trials", type=int, nargs="+", default=[10, 30])
    parser.add_argument("--seeds", type=int, default=5)
    options = parser.parse_args()

    whole = load_corpus(options.data, senses=options.senses)
    parts = dict(zip(("train", "dev"), hold_out(whole.parts["train"], "train"), strict=True))
    corpus = dataclasses.replace(whole, parts=parts, digest=digest_of(whole.digests["train"], whole.scheme))
    preset = load_preset(options.preset).changed(parse_changes(options.set) | {"finder": False})
    searches = [
        (DEFAULTS, 1),
        *((method, total) for total in options.trials for method in (RANDOM, GAUSSIAN)),
    ]
    results: Results = {it: [] for it in searches}
    gc.freeze()  # each fit collects garbage, and need not look through TensorFlow's modules
    for seed in range(options.seeds):
        dataset = featurize(corpus, preset.changed({"seed": seed}))
        for (method, total), rows in results.items():
            rows.append(measure(dataset, whole, method, total))
            print(f"seed {seed}, {method}, {total}:", *(f"{it:.4f}" for it in rows[-1]), flush=True)
    print(table(results))
    plot(results).savefig(options.picture)


if __name__ == "__main__":
    main()
