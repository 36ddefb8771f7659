"""Hold whole genres of GDTB's train part out in turn, and print each one's F1 beside the connective lookup's."""

import argparse
import dataclasses

import numpy as np
from evaluate import table
from msgspec.structs import replace

from gtsense import Relation
from gtsense.core.settings import NETWORKS, load_preset, parse_changes
from gtsense.corpora import load_corpus
from gtsense.scoring import score_labels
from gtsense.scoring.lookup import connective_lookup
from gtsense.training.dataset import Dataset, Split
from gtsense.training.featurize import featurize
from gtsense.training.fitting import build_trainer
from gtsense.training.senses import SenseTrainer
from gtsense.training.unrelated import UNRELATED

FOLDS = 5


def held_out_genres(dataset: Dataset) -> str:
    # Folds keep documents whole, so give every document of a genre (GUM_news_…) the genre's name.
    splits = {
        name: Split([replace(it, doc=it.doc.split("_")[1]) for it in split.relations], split.train_size)
        for name, split in dataset.splits.items()
    }
    dataset, scheme = dataclasses.replace(dataset, splits=splits), dataset.corpus.scheme
    labelled: list[tuple[Relation, str, str]] = []
    for name in NETWORKS:
        for fold in range(FOLDS):
            training = build_trainer(dataset, name, dataset.settings, (fold, FOLDS))
            assert isinstance(training, SenseTrainer)
            for epoch in range(training.settings.epochs):  # no early stop, which would look at the genres
                training.train_epoch(epoch + 1)
            train, held = (
                [splits[name].relations[row] for row in rows] for rows in (training.train, training.dev)
            )
            ours = [scheme.senses[best] for best in np.argmax(training.dev_logits(), axis=1)]
            train = [relation for relation in train if relation.type != UNRELATED]
            labelled += zip(held, ours, connective_lookup(train, held), strict=True)

    def row(genre: str, outcomes: list[tuple[Relation, str, str]]) -> list[object]:
        gold, *systems = zip(*outcomes, strict=True)
        model, lookup = (score_labels(gold, senses, scheme) for senses in systems)
        return [
            genre,
            len(outcomes),
            model.explicit.f1,
            lookup.explicit.f1,
            model.non_explicit.f1,
            lookup.non_explicit.f1,
        ]

    genres = sorted({relation.doc for relation, _, _ in labelled})
    rows = [row(genre, [it for it in labelled if it[0].doc == genre]) for genre in genres]
    header = ["held-out genre", "relations", "explicit", "the lookup's", "non-explicit", "the lookup's"]
    return table(header, [*rows, row("**pooled**", labelled)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("preset")
    parser.add_argument("--data", default="gdtb")
    parser.add_argument("--senses")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    options = parser.parse_args()
    settings = load_preset(options.preset).changed(parse_changes(options.set))
    print(held_out_genres(featurize(load_corpus(options.data, senses=options.senses), settings)))


if __name__ == "__main__":
    main()
