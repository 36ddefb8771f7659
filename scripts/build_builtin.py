"""Train the built-in models, and write them with their cards into the package.

Each is an ordinary run of `gtsense.train`, tracked in MLflow. After a kill the same command goes on: the corpora, the
adapters' last epoch and the encoder's states are in the cache.
"""

import argparse
import logging
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import evaluate
import evaluate_causes
import evaluate_languages
import evaluate_parse
import evaluate_pdtb3
from builtin_data import OTHER_LANGUAGES, OURS, Sources
from jinja2 import StrictUndefined, Template

import gtsense
from gtsense.core.senses import ENGLISH
from gtsense.corpora import load_corpus
from gtsense.model.bundle import BUILTIN, NETWORK_KERAS, copy_bundle, read_manifest, write_manifest

CARD = Path(__file__).with_name("model_card.md.jinja")


class Recipe(NamedTuple):
    preset: str
    changes: dict[str, Any]
    labelled_share: float = 1.0  # of our labelled open text
    taught_share: float = 0.0  # of all the open text, which builtin:accurate labels


# The presets suit a corpus of GDTB's size. These are five times as large, so they need fewer epochs, and would
# fill the package with rare features.
LARGE = {
    "epochs": 5,
    "finder.epochs": 4,
    "min_count": 5,
    "shortcuts.min_count": 5,
    "max_features": 1000,
    "non_explicit.unrelated": 0.1,
    # One model's labels agree with each other far more than with any team's, so people's decide the confidences.
    "calibration_mix": {"gdtb-documents": 19},
}
ADAPTERS = {"adapters.text_share": 0.45, "adapters.explicit_share": 0.04, "adapters.non_explicit_share": 0.2}
FAST = {"max_features": 8000, "mix": {"gdtb-documents": 6}, "finder.epochs": 5}
MULTILINGUAL = {
    "adapters.rank": 16,
    "adapters.explicit_share": 0.08,
    "shortcuts.reread": 0.0,
    "labelled_like": dict.fromkeys(OTHER_LANGUAGES, OURS),
}
RECIPES = {
    "accurate": Recipe("finetuned", LARGE | ADAPTERS),
    "fast": Recipe("fast", LARGE | FAST, taught_share=0.5),
    "multilingual": Recipe("multilingual", LARGE | ADAPTERS | MULTILINGUAL, labelled_share=0.25),
}


def corpora(name: str, sources: Sources) -> list[Path]:
    recipe = RECIPES[name]
    taught = [sources.taught(BUILTIN / "accurate", recipe.taught_share)] if recipe.taught_share else []
    others = sources.other_languages() if name == "multilingual" else []
    return [*sources.english(recipe.labelled_share), *taught, *others]


def build(name: str, sources: Sources) -> None:
    recipe = RECIPES[name]
    with TemporaryDirectory() as scratch:
        bundle = Path(scratch, "bundle")
        gtsense.train(
            corpora(name, sources),
            recipe.preset,
            set=recipe.changes,
            language="en",  # for the corpora that name none
            name=f"builtin-{name}",
            output=bundle,
            no_test=True,
        )
        for path in bundle.glob(f"*/{NETWORK_KERAS}"):
            path.unlink()  # they would double the size
        write_manifest(bundle, read_manifest(bundle))
        copy_bundle(bundle, BUILTIN / name)


def card(name: str, sources: Sources) -> str:
    folder, (gdtb, _, news) = BUILTIN / name, sources.english()
    ted, figures = sources.folder / "ted-documents", {}
    if name == "multilingual":
        figures["languages"] = evaluate_languages.report(folder, ted, gdtb / "test")
    else:
        test = load_corpus(str(sources.folder / "gdtb-conll")).parts["test"]
        labels = list(gtsense.load(folder, senses=ENGLISH.name).predict(test))
        figures["fifteen"] = evaluate.scores({"test": (test, labels)})
        figures["pairs"] = evaluate_pdtb3.report(folder, gdtb, [ted / "en"], "test")
        figures["parsing"] = evaluate_parse.report(folder, [gdtb / "test", ted / "en"], gdtb / "train")
    template = Template(CARD.read_text("utf-8"), undefined=StrictUndefined, keep_trailing_newline=True)
    return template.render(
        name=name,
        recipe=RECIPES[name],
        manifest=read_manifest(folder),
        causes=evaluate_causes.report(folder, news / "test"),
        **figures,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "data",
        type=Path,
        help="a folder with gdtb-documents, open-text and causal-news; and, to score on, gdtb-conll and ted-documents",
    )
    parser.add_argument("--only", choices=RECIPES)
    parser.add_argument("--step", choices=("model", "card"), help="do only this one")
    options = parser.parse_args()
    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%X")
    logging.getLogger("gtsense").setLevel(logging.INFO)

    sources = Sources(options.data)
    for name in [options.only] if options.only else RECIPES:
        if options.step != "card":
            build(name, sources)
        if options.step != "model":
            (BUILTIN / f"{name}.md").write_text(card(name, sources), "utf-8")


if __name__ == "__main__":
    main()
