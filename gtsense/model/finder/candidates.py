"""List the connectives that may link two given texts, with features to rank them by.

Finders store weights under the hashes of these names, so they never change.
"""

from math import log
from typing import NamedTuple
from zlib import crc32

import numpy as np

from gtsense.model.finder.arguments import FIRST, LAST, possible, run_probabilities
from gtsense.model.finder.finder import Finder, Tagged

POSSIBLE = 0.02
SET_APART = 0.5  # at least, for a known connective that opens or closes the second text
LEAST = 1e-3
USUAL = {"begins": 1.0, "across": 1.0, "none": -2.0}  # the weights before any learning


class ConnectiveCandidate(NamedTuple):
    words: list[int]  # none for the reading without a connective
    features: dict[int, float]


def hashed(features: dict[str, float]) -> dict[int, float]:
    return {crc32(name.encode()): value for name, value in features.items()}


def candidates(finder: Finder, tagged: Tagged, seam: int) -> list[ConnectiveCandidate]:
    """The first candidate is no connective. `seam` is the second text's first word; each text has a letter."""
    forms, lettered = tagged.passage.forms, np.flatnonzero(tagged.sizes)
    lower, split = [form.lower() for form in forms], int(np.searchsorted(lettered, seam))
    opening, known = lettered[split], finder.word_features.lengths(tagged.passage)
    begins = tagged.begins.astype(float)
    for at in np.flatnonzero(known).tolist():
        begins[at] = max(
            begins[at], SET_APART if at == opening or at + known[at] > lettered[-1] else POSSIBLE
        )
    capital = forms[opening][0].isupper()
    found = [
        ConnectiveCandidate(
            [], hashed(dict.fromkeys(["none", f"none|{capital}", f"none={lower[opening]}"], 1.0))
        )
    ]
    anchors = np.flatnonzero(begins >= POSSIBLE)
    across = dict(zip(anchors.tolist(), _across(finder, tagged, anchors, opening), strict=True))
    # A tagger that sees no connective here can't say where one would end.
    lengths = {at: known[at] * (tagged.begins[at] < SET_APART) or len(tagged.connective(at)) for at in across}
    for at, length in sorted(
        {(first, it) for first in across for it in (lengths[first], known[first]) if it}
    ):
        words = [*range(at, at + length)]
        side, end = (2, len(forms)) if at >= seam else (1, seam)
        rank = int(np.searchsorted(lettered, at)) - split * (side - 1)
        place, word = f"{side},{min(rank, 2)}", " ".join(lower[it] for it in words)
        names = [
            f"{place}|{capital}",
            f"{place}|known={min(known[at], 2)}",
            f"{side}|last={not tagged.sizes[words[-1] + 1 : end].any()}",
            f"tagged={length == lengths[at]},known={length == known[at]}",
            f"{place}|{word}|{capital}|comma={',' in forms[words[-1] + 2 : end - 1]}",
            f"{side}|{word}",
            f"{place}|{word}",
            f"{place}|{word}|{capital}",
            f"{place}|after={lower[at - 1] if rank else ''}",
            f"{place}|before={lower[words[-1] + 1] if words[-1] + 1 < end else ''}",
        ]
        logs = {"begins": log(begins[at]), "across": log(max(across[at], LEAST))}
        features = dict.fromkeys(names, 1.0) | logs | {f"{name}|{side}": it for name, it in logs.items()}
        found.append(ConnectiveCandidate([it for it in words if it < end], hashed(features)))
    return found


def _across(finder: Finder, tagged: Tagged, anchors: np.ndarray, opening: int) -> list[float]:
    """For each anchor, the probability that its Arg1 reaches into the other text."""
    if not len(anchors):
        return []
    marked, cuts = np.ones(len(anchors), bool), np.arange(len(tagged.sizes)) == opening
    around, scores = finder.score_runs(tagged, anchors, marked, cuts)
    other = (around.firsts >= opening) != (anchors >= opening)[:, None]
    arg1 = run_probabilities(scores[:, 0], possible(around, marked)[0])
    return (arg1 * (other[:, FIRST] | other[:, LAST])).sum(axis=1).tolist()
