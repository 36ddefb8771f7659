"""Train the built-in models on GDTB's train part, and write them with their cards into the package."""

import argparse
import logging
from pathlib import Path
from tempfile import TemporaryDirectory

import evaluate
import genres
from jinja2 import StrictUndefined, Template

from gtsense.bundle import NETWORK_KERAS, copy_bundle
from gtsense.classifier import Classifier
from gtsense.corpora import load_corpus
from gtsense.loading import BUILTIN
from gtsense.settings import Settings, load_preset
from gtsense.training.assembly import build_bundle
from gtsense.training.dataset import Dataset, featurize
from gtsense.training.fitting import fit_network

PRESETS = ("fast", "accurate")
CARD = Path(__file__).with_name("model_card.md.jinja")


def build(dataset: Dataset, target: Path) -> None:
    def fit(name: str, settings: Settings, folder: Path) -> None:
        fit_network(dataset, name, settings, folder)
        (folder / NETWORK_KERAS).unlink()  # it would double the size

    with TemporaryDirectory() as scratch:
        build_bundle(dataset, Path(scratch, "bundle"), fit)
        copy_bundle(Path(scratch, "bundle"), target)


def card(dataset: Dataset, model: Classifier) -> str:
    corpus = dataset.corpus
    parts = {part: (corpus.parts[part], list(model.predict(corpus.parts[part]))) for part in ("dev", "test")}
    return Template(
        CARD.read_text(encoding="utf-8"), undefined=StrictUndefined, keep_trailing_newline=True
    ).render(
        settings=dataset.settings,
        corpus=corpus,
        scores=evaluate.scores(parts),
        stability=evaluate.stability(model, *parts["dev"]),
        genres=genres.held_out_genres(dataset),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", default="gdtb", help="gdtb, or a folder that holds it")
    parser.add_argument("--only", choices=PRESETS)
    options = parser.parse_args()
    logging.basicConfig(format="%(message)s")
    logging.getLogger("gtsense").setLevel(logging.INFO)

    corpus = load_corpus(options.data)
    for preset in [options.only] if options.only else PRESETS:
        dataset = featurize(corpus, load_preset(preset))
        build(dataset, BUILTIN / preset)
        (BUILTIN / f"{preset}.md").write_text(card(dataset, Classifier(BUILTIN / preset)), encoding="utf-8")


if __name__ == "__main__":
    main()
