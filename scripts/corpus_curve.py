"""What a quarter, a half and all of our own corpus add to GDTB, with the encoder frozen. Prints Markdown.

Each row is a regression on the encoder's states, for Implicit and EntRel pairs, scored by accuracy at level 2.
"""

import argparse
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from builtin_data import Sources, in_share
from evaluate import table
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import gtsense
from gtsense.core.relation import Relation
from gtsense.core.senses import at_level
from gtsense.core.settings import load_preset
from gtsense.model.features.encoders.transformer import Transformer
from gtsense.model.features.resources import Resources
from gtsense.model.features.text import v1
from gtsense.model.features.transformer.weights import pinned
from gtsense.training.states import cached_states

SHARES = (0, 0.25, 0.5, 1)
INVERSE_PENALTY = 5e-4


def encoded(part: Path) -> tuple[list[Relation], np.ndarray]:
    settings = load_preset("accurate")
    encoder = Transformer(settings.non_explicit, Resources(), pretrained=pinned(settings.transformer)[1])
    pairs = [it for it in gtsense.read_relations(part) if it.type in ("Implicit", "EntRel")]
    return pairs, np.load(cached_states(encoder, encoder.read([*map(v1.normalise, pairs)]), lambda _: None))


def accuracy(labels: Sequence[str], gold: Sequence[Relation]) -> float:
    allowed = ({at_level(sense, 2) for sense in it.senses} for it in gold)
    return float(np.mean([label in senses for label, senses in zip(labels, allowed, strict=True)]))


def rows(gdtb: Path, ours: Path, ted: Path) -> Iterator[list[object]]:
    scored = [encoded(part) for part in (gdtb / "dev", ours / "dev", ted)]
    (base, base_states), (added, added_states) = encoded(gdtb / "train"), encoded(ours / "train")
    for share in SHARES:
        kept = [at for at, it in enumerate(added) if in_share(it.doc, share)]
        labels = [at_level(it.senses[0], 2) for it in (*base, *(added[at] for at in kept))]
        regression = make_pipeline(StandardScaler(), LogisticRegression(C=INVERSE_PENALTY, max_iter=200))
        regression.fit(np.vstack([base_states, added_states[kept]]), labels)
        yield [
            f"{share:.0%}",
            f"{len(labels):,}",
            *(accuracy(regression.predict(states), gold) for gold, states in scored),
        ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that build_builtin.py takes")
    data = parser.parse_args().data
    gdtb, ours, _ = Sources(data).english()
    header = ["share of our corpus", "pairs", "GDTB dev", "our dev", "English TED-MDB"]
    print(table(header, rows(gdtb, ours, data / "ted-documents" / "en")))


if __name__ == "__main__":
    main()
