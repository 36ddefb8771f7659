"""Train the built-in models on GDTB's train part, and write them with their cards into the package."""

import argparse
import logging
from pathlib import Path
from tempfile import TemporaryDirectory

import evaluate
import evaluate_parse
import evaluate_pdtb3
import genres
from jinja2 import StrictUndefined, Template

from examples import with_examples
from gtsense.core.settings import Settings, load_preset
from gtsense.corpora import load_corpus
from gtsense.io.annotated import Annotated
from gtsense.model.bundle import NETWORK_KERAS, copy_bundle
from gtsense.model.model import Model
from gtsense.training.assembly import build_bundle
from gtsense.training.dataset import Dataset, featurize
from gtsense.training.finder.data import EncodedDocuments, Teacher
from gtsense.training.fitting import fit_component
from gtsense.workflows.loading import BUILTIN

PRESETS = ("accurate", "fast", "multilingual")  # the first teaches the second
CARD = Path(__file__).with_name("model_card.md.jinja")


def build(dataset: Dataset, target: Path) -> None:
    def fit(name: str, settings: Settings, folder: Path) -> None:
        fit_component(dataset, name, settings, folder)
        (folder / NETWORK_KERAS).unlink(missing_ok=True)  # it would double the size

    with TemporaryDirectory() as scratch:
        build_bundle(dataset, bundle := Path(scratch, "bundle"), fit)
        copy_bundle(bundle, target)


def teacher_of(folder: Path) -> Teacher:
    texts = [Annotated(path.stem, path.read_text("utf-8"), []) for path in sorted(folder.glob("*.txt"))]
    stored = Model(BUILTIN / "accurate").parser().stored
    return Teacher(stored.folder, EncodedDocuments.encoded(texts, stored.encoder, lambda _: None))


def card(dataset: Dataset, folder: Path, options: argparse.Namespace) -> str:
    model, corpus = Model(folder), load_corpus(options.conll)
    parts = {part: (corpus.parts[part], list(model.predict(corpus.parts[part]))) for part in ("dev", "test")}
    return Template(
        CARD.read_text(encoding="utf-8"), undefined=StrictUndefined, keep_trailing_newline=True
    ).render(
        settings=dataset.settings,
        corpus=dataset.corpus,
        scores=evaluate_pdtb3.report(folder, options.documents, [options.ted / "en"], test=True),
        parsing=evaluate_parse.report(
            folder, [options.documents / "dev", options.documents / "test", options.ted / "en"]
        ),
        fifteen=evaluate.scores(parts),
        stability=evaluate.stability(model, *parts["dev"]),
        genres=genres.held_out_genres(dataset),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("documents", type=Path, help="GDTB, from `gtsense convert --from gum --to documents`")
    parser.add_argument(
        "ted", type=Path, help="TED-MDB, a documents corpus a language: scored, never learnt from"
    )
    parser.add_argument(
        "unlabelled", type=Path, help="a folder of public-domain .txt files, which the cards name"
    )
    parser.add_argument("--conll", default="gdtb", help="gdtb, or a folder that holds it in CoNLL format")
    parser.add_argument("--only", choices=PRESETS)
    options = parser.parse_args()
    logging.basicConfig(format="%(message)s")
    logging.getLogger("gtsense").setLevel(logging.INFO)

    corpus = load_corpus(str(options.documents))
    for preset in [options.only] if options.only else PRESETS:
        if preset == "multilingual":  # its card is written by hand, as its figures stand in the docs
            with with_examples(corpus) as joined:
                build(featurize(joined, load_preset(preset)), BUILTIN / preset)
            continue
        teacher = teacher_of(options.unlabelled) if preset == "fast" else None
        dataset = featurize(corpus, load_preset(preset), teacher=teacher)
        build(dataset, BUILTIN / preset)
        (BUILTIN / f"{preset}.md").write_text(card(dataset, BUILTIN / preset, options), encoding="utf-8")


if __name__ == "__main__":
    main()
