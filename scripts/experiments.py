"""Make the counterparts of the paper's Tables 1 to 4 and Figure 2 for a corpus.

Everything runs in MLflow. Finished runs are reused and an interrupted sweep is resumed, so it is safe to
run the command again.
"""

import argparse
import logging
import sys
from pathlib import Path

from evaluate import SUBSETS, table

from gtsense import GtsenseError, ablate, train, tune
from gtsense.api import TrainingResult
from gtsense.core.settings import NETWORKS, Settings, load_preset, parse_changes
from gtsense.corpora import load_corpus
from gtsense.corpora.corpus import Corpus
from gtsense.scoring import score_labels
from gtsense.scoring.lookup import connective_lookup
from gtsense.tracking.plots import convergence_plot
from gtsense.workflows.tune import Search


def table_1(settings: Settings, network: str, search: Search) -> str:
    rows: list[list[object]] = [
        [
            name,
            f"{span.low:g} to {span.high:g}",
            *(f"{it.point[name]:.4g}" for it in (search.default, search.best)),
        ]
        for name, span in settings.network(network).search.items()
    ]
    rows.append(["**cross-entropy on dev**", "", search.default.objective, search.best.objective])
    best = f"best of {len(search.trials)} trials (trial {search.trials.index(search.best) + 1})"
    return table([f"{network} network", "range", "the preset's", best], rows)


def table_3(corpus: Corpus, systems: dict[str, TrainingResult]) -> str:
    parts = list(next(iter(systems.values())).scores)
    lookup = {}
    for part in parts:
        gold = corpus.parts[part]
        lookup[part] = score_labels(
            gold, connective_lookup(corpus.parts["train"], gold), corpus.scheme
        ).as_dict()
    scores = {"connective lookup": lookup} | {name: result.scores for name, result in systems.items()}
    rows = (
        [name, *(by_part[part][subset.replace("-", "_")]["f1"] for part in parts for subset in SUBSETS)]
        for name, by_part in scores.items()
    )
    return table(["F1", *(f"{part}, {subset}" for part in parts for subset in SUBSETS)], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path, help="a folder for tables.md and the figures")
    parser.add_argument("--data", default="sample")
    parser.add_argument("--preset", default="paper")
    parser.add_argument("--vectors", default="corpus")
    parser.add_argument("--trials", type=int, default=20)
    parser.add_argument(
        "--network", choices=[*NETWORKS, "both"], default="non_explicit", help="the one to search"
    )
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    parser.add_argument(
        "--ablation-set", action="append", default=[], metavar="KEY=VALUE", help="for Table 2 alone"
    )
    options = parser.parse_args()
    logging.getLogger("gtsense").addHandler(logging.StreamHandler())
    logging.getLogger("gtsense").setLevel(logging.INFO)

    data, preset = options.data, options.preset
    changes = parse_changes(options.set) | {"vectors": options.vectors}
    corpus, settings = load_corpus(data), load_preset(preset).changed(changes)
    options.output.mkdir(parents=True, exist_ok=True)

    trained = train(data, preset, set=changes, reuse=True)
    tuned = tune(data, preset, set=changes, trials=options.trials, network=options.network, reuse=True)
    ablation = ablate(data, preset, set=changes | parse_changes(options.ablation_set), reuse=True)

    sections = []
    for network, search in tuned.searches.items():
        figure = f"convergence-{network}.png"
        convergence_plot(search.trials, "cross-entropy on dev", f"{network} network").savefig(
            options.output / figure
        )
        sections += ["## Table 1: the search", table_1(settings, network, search)]
        sections += ["## Figure 2: its progress", f"![The best objective so far, by trial]({figure})"]
    reduced = f" (with {', '.join(options.ablation_set)})" if options.ablation_set else ""
    sections += [f"## Table 2: feature groups added in turn{reduced}", ablation.table()]
    sections += [
        "## Table 3: scores",
        table_3(corpus, {"the preset's values": trained, "tuned": tuned}),
    ]
    sections += ["## Table 4: the tuned model on dev, by sense", f"```\n{tuned.tables['dev']}\n```"]
    (options.output / "tables.md").write_text("\n\n".join(sections) + "\n", encoding="utf-8")
    print(f"Wrote {options.output / 'tables.md'}")


if __name__ == "__main__":
    try:
        main()
    except GtsenseError as error:
        sys.exit(f"Error: {error}")
