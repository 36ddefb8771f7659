"""Synthetic NoRel pairs, of sentences from different documents. A corpus's own are neighbours, and share a topic."""

import random
from collections import Counter
from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from gtsense.core.relation import Relation

UNRELATED = "Unrelated"  # their relation type, by which validation leaves them out


def unrelated_pairs(relations: Sequence[Relation], count: int, seed: int) -> list[Relation]:
    """Draw `count` pairs. Each copies a real pair's positions and corpus, or those would reveal it as synthetic."""
    pairs = [it for it in relations if it.doc and it.arg1.text[:1].isupper() and it.arg2.text[:1].isupper()]
    if len({it.doc for it in pairs}) < 2:
        return []
    docs = Counter(language for language, _ in {(it.language, it.doc) for it in pairs})
    # Pair within one language where it has several documents: a change of language would be too easy to spot.
    wide = {language for language, count in docs.items() if count > 1}
    draw = random.Random(seed)
    made: list[Relation] = []
    while len(made) < count:
        place, other = draw.sample(pairs, 2)
        if place.doc != other.doc and (place.language == other.language or place.language not in wide):
            arg1, arg2 = (
                replace(span, text=draw.choice([source.arg1, source.arg2]).text)
                for span, source in ((place.arg1, place), (place.arg2, other))
            )
            pair = Relation(arg1, arg2, doc=place.doc, type=UNRELATED, senses=("NoRel",))
            made.append(replace(pair, language=place.language, corpus=place.corpus))
    return made


def real_odds(relations: Sequence[Relation], gold: np.ndarray) -> np.ndarray | None:
    """Offsets to the logits that undo the synthetic pairs' effect on the frequency of NoRel."""
    real = np.array([relation.type != UNRELATED for relation in relations])
    return None if real.all() else np.log((gold[real].sum(axis=0) + 1) / (gold.sum(axis=0) + 1))
