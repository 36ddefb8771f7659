"""Score a multilingual model on a documents corpus in each language, as in docs/results.md. Prints Markdown."""

import argparse
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory

import numpy as np
from evaluate import table

import gtsense
from examples import with_examples
from gtsense.core.relation import Relation
from gtsense.core.senses import PDTB3, Spelling, at_level
from gtsense.core.settings import FINDER, GATE, load_preset
from gtsense.corpora import load_corpus
from gtsense.io.annotated import read_annotated
from gtsense.model.bundle import read_manifest, write_manifest
from gtsense.model.features.examples import SurfaceFeatures
from gtsense.model.features.resources import CONNECTIVES, Resources
from gtsense.model.features.text import normaliser
from gtsense.model.model import Model
from gtsense.scoring.parsed import score_documents
from gtsense.training.dataset import Dataset, Split, featurize

EXPLICIT = "explicit"
KINDS = (("Explicit",), ("Implicit", "EntRel"))


def accuracies(model: Model, relations: Sequence[Relation], language: str) -> Iterator[float]:
    """For each of KINDS. Any gold sense is right."""
    spell = Spelling(PDTB3).of
    for kinds in KINDS:
        gold = [it for it in relations if it.type in kinds]
        yield fmean(
            prediction.sense in {at_level(spell(sense), 2) for sense in it.senses}
            for it, prediction in zip(gold, model.predict(gold, language=language), strict=True)
        )


def row(bundle: str | Path, part: Path, language: str, parse: bool) -> list[float]:
    model = gtsense.load(bundle, senses=PDTB3.name, level=2, language=language)
    scores = [*accuracies(model, [*gtsense.read_relations(part)], language)]
    if parse:
        documents, parser = (
            [*read_annotated(part, "utf-8")],
            gtsense.load(bundle, senses=PDTB3.name, language=language),
        )
        measures = score_documents(documents, parser.parse(it.text for it in documents), PDTB3).measures
        scores += [measures[name].f1 for name in ("connectives", "relations_partial")]
    return scores


def without(dataset: Dataset, language: str, folder: Path) -> Dataset:
    """Its explicit relations in the other languages, so that the encoder need not run again."""
    split = dataset.splits[EXPLICIT]
    rows = [row for row, relation in enumerate(split.relations) if relation.language != language]
    kept = Split([split.relations[row] for row in rows], sum(row < split.train_size for row in rows))
    resources = Resources.load(shutil.copytree(dataset.folder, folder))
    texts = [*map(normaliser(dataset.text, resources.connective_tables), kept.relations)]
    SurfaceFeatures.extract(texts, dataset.settings.explicit, resources).save(folder / f"{EXPLICIT}.npz")
    np.save(states := folder / "states.npy", np.load(dataset.states[EXPLICIT])[rows])
    return replace(dataset, folder=folder, splits={EXPLICIT: kept, GATE: kept}, states={EXPLICIT: states})


def left_out(bundle: Path, dataset: Dataset, part: Path, language: str) -> float:
    """Explicit accuracy without the language's table, and with networks that met no example of it."""
    from gtsense.training.fitting import fit_component

    with TemporaryDirectory() as scratch:
        copy, dataset = (
            shutil.copytree(bundle, Path(scratch, "bundle")),
            without(dataset, language, Path(scratch, "data")),
        )
        (copy / CONNECTIVES / f"{language}.toml").unlink(missing_ok=True)
        for name in dataset.splits:
            fit_component(dataset, name, dataset.settings, copy / name)
        write_manifest(copy, read_manifest(copy))
        return row(copy, part, language, parse=False)[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("documents", type=Path, help="GDTB, from `gtsense convert --from gum --to documents`")
    parser.add_argument("ted", type=Path, help="a folder with a documents corpus for each language's code")
    parser.add_argument("--leave-out", action="store_true", help="also retrain without each language")
    options = parser.parse_args()

    languages = [it.name for it in sorted(options.ted.iterdir()) if it.is_dir() and it.name != "en"]
    rows = {it: row(options.model, options.ted / it, it, True) for it in languages}
    header = ["level 2", "explicit", "others", "connectives", "relations_partial"]
    if options.leave_out:
        header.append("explicit, left out")
        with with_examples(load_corpus(str(options.documents))) as corpus:
            dataset = featurize(corpus, load_preset("multilingual").changed({FINDER: False}))
        for it in languages:
            rows[it].append(left_out(gtsense.load(options.model).folder, dataset, options.ted / it, it))
    rows["mean"] = np.mean([*rows.values()], axis=0).tolist()
    rows["en"] = row(options.model, options.ted / "en", "en", True)
    rows["GDTB dev"] = row(options.model, options.documents / "dev", "en", True)
    print(table(header, ([name, *scores, ""][: len(header)] for name, scores in rows.items())))


if __name__ == "__main__":
    main()
