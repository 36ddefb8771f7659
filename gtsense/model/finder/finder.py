"""Find connectives and arguments: the tagger labels each word, then the linker picks each anchor's arguments.

An anchor is a connective's first word or, where a relation has none, the first word of Arg2.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Literal, NamedTuple, Self

import msgspec
import numpy as np

from gtsense.model.features.graphs import open_graph
from gtsense.model.features.surface import find
from gtsense.model.features.table_features import MultilingualWordFeatures
from gtsense.model.features.word_features import EnglishWordFeatures
from gtsense.model.finder.arguments import choose
from gtsense.model.finder.units import UnitWindows, openings, unit_windows
from gtsense.text.connective_tables import ConnectiveTables
from gtsense.text.passages import Passage

TAGGER, LINKER, CARD = "tagger.onnx", "linker.onnx", "finder.json"
OUTSIDE, EXPLICIT, ALTLEX, INSIDE, SECOND_PART = ROLES = range(5)  # the tags that mark connectives
EDGE, IMPLICIT = len(ROLES), len(ROLES) + 1  # two more: an argument's edge, an implicit anchor
LIKELY_EDGE, LIKELY_CONNECTIVE, LIKELY_IMPLICIT = 0.04, 0.5, 0.15
LIKELY_LINK = 0.35  # a link raises the expected F1 if its probability is above about half of that F1
TYPES = {EXPLICIT: "Explicit", ALTLEX: "AltLex"}


class Card(msgspec.Struct, frozen=True):
    """A finder's `finder.json`: its feature vocabulary, and the weights that are not in its two graphs."""

    features: list[int]  # sorted hashes; the first stands for any other
    connectives: list[str]
    punctuation: bool  # whether its corpus's arguments include their edge punctuation
    presence: list[float] = []  # weights that take a link's `evidence` to the log odds that it is there
    choice: dict[int, float] = {}  # weights of the features in `candidates.py`
    reads: Literal["english", "tables", "tables and letters"] = "english"  # beside the encoder's states


def read_card(folder: Path) -> Card:
    return msgspec.json.decode((folder / CARD).read_bytes(), type=Card)


class Link(NamedTuple):
    """A relation without its sense, as words of a passage."""

    type: str  # Explicit, AltLex, or empty
    anchor: int
    connective: list[int]
    arg1: list[int]
    arg2: list[int]
    evidence: np.ndarray
    runs: tuple[range, range]  # each argument from its first word to its last, gaps included


class Tagged(NamedTuple):
    passage: Passage
    tags: np.ndarray  # each word's tag probabilities
    states: np.ndarray
    encoded: np.ndarray | None
    sizes: np.ndarray  # each word's letters and digits
    opening: np.ndarray

    @property
    def begins(self) -> np.ndarray:
        """The probability that a connective begins at each word."""
        return self.tags[:, EXPLICIT] + self.tags[:, ALTLEX]

    def connective(self, anchor: int) -> list[int]:
        end, tags = anchor + 1, self.tags
        while (
            end < len(tags)
            and not self.opening[end]
            and tags[end, INSIDE] > tags[end, : len(ROLES)].sum() / 2
        ):
            end += 1
        return [*range(anchor, end)]


@dataclass
class Finder:
    card: Card
    tagger: Callable[[dict[str, np.ndarray]], Sequence[Any]]
    linker: Callable[[dict[str, np.ndarray]], Sequence[Any]]
    connective_tables: ConnectiveTables = field(default_factory=ConnectiveTables)

    @classmethod
    def load(cls, folder: Path, connective_tables: ConnectiveTables, card: Card | None = None) -> Self:
        tagger, linker = (partial(open_graph(folder / name).run, None) for name in (TAGGER, LINKER))
        return cls(card or read_card(folder), tagger, linker, connective_tables)

    @cached_property
    def word_features(self) -> EnglishWordFeatures | MultilingualWordFeatures:
        if self.card.reads == "english":
            return EnglishWordFeatures(self.card.connectives)
        return MultilingualWordFeatures(self.connective_tables, self.card.reads != "tables")

    @cached_property
    def _table(self) -> np.ndarray:
        return np.array(self.card.features, np.uint32)

    def features(self, passage: Passage) -> np.ndarray:
        places, known = find(self._table, self.word_features.hashes(passage))
        return (places * known).astype(np.int32)

    def tag(self, passage: Passage, encoded: np.ndarray | None) -> Tagged:
        inputs = {"features": self.features(passage)}
        if encoded is not None:
            inputs["encoded"] = encoded = np.asarray(encoded, np.float32)
        tags, states = self.tagger(inputs)
        sizes = word_sizes(passage)
        return Tagged(
            passage, np.asarray(tags), states, encoded, sizes, openings(sizes > 0, np.array(passage.gaps))
        )

    def score_runs(
        self, tagged: Tagged, anchors: np.ndarray, marked: np.ndarray, cuts: np.ndarray
    ) -> tuple[UnitWindows, np.ndarray]:
        """Score the runs of units around each anchor. Units begin at `cuts`, and wherever an edge is likely."""
        cuts = cuts | ((tagged.tags[:, EDGE] > LIKELY_EDGE) & (tagged.sizes > 0))
        around = unit_windows(cuts, tagged.opening, anchors, marked)
        return around, np.asarray(self.linker(around.inputs() | {"states": tagged.states})[0])

    def links(self, tagged: Tagged) -> list[Link]:
        """Propose a link for each likely anchor outside the passage's context words, in text order."""
        tags, sizes, own = tagged.tags, tagged.sizes, range(*tagged.passage.own)
        cuts = (tags[:, IMPLICIT] > LIKELY_IMPLICIT) & (sizes > 0)
        implicit = [(at, list[int]()) for at in np.flatnonzero(cuts).tolist()]
        explicit = _connectives(tagged, self.word_features.first_parts(tagged.passage))
        found = sorted(it for it in (*explicit.items(), *implicit) if it[0] in own)
        if not found or not sizes.any():
            return []
        anchors, marked = np.array([at for at, _ in found]), np.array([bool(words) for _, words in found])
        around, scores = self.score_runs(tagged, anchors, marked, cuts)
        starts = np.r_[0, np.cumsum(sizes)]
        letters = starts[around.ends] - starts[around.firsts]
        for row, (_, words) in enumerate(found):
            for word in words:
                letters[row] -= sizes[word] * ((around.firsts[row] <= word) & (word < around.ends[row]))
        first, second = choose(scores, around, marked, letters)
        anchored = np.where(marked, tagged.begins[anchors], tags[anchors, IMPLICIT])
        evidence = _evidence(marked, anchored, first.chance, second.chance)
        links = []
        for row, (anchor, words) in enumerate(found):
            run1, run2 = first.words(around, row), second.words(around, row)
            if first.chance[row] and second.chance[row]:
                arg1 = [at for at in run1 if at not in run2 and at not in words]
                kind = TYPES[max(TYPES, key=tags[anchor].__getitem__)] if words else ""
                arg2 = [at for at in run2 if at not in words]
                links.append(Link(kind, anchor, words, arg1, arg2, evidence[row], (run1, run2)))
        return _without_repeats(links, sizes)

    def presence(self, link: Link) -> float:
        """The probability that a gold relation has nearly these arguments."""
        if not self.card.presence:
            return float(np.exp(link.evidence[-1]))
        return float(1 / (1 + np.exp(-link.evidence @ self.card.presence)))

    def accepts(self, link: Link) -> bool:
        """Whether to output a link: always if it has a connective, and otherwise if it is likely enough."""
        return bool(link.connective) or self.presence(link) >= LIKELY_LINK


def _without_repeats(links: list[Link], sizes: np.ndarray) -> list[Link]:
    """Leave out a link without a connective where one with a connective has the same two arguments."""
    connectives = {at for link in links for at in link.connective}
    counts = sizes.tolist()

    def arguments(link: Link) -> frozenset[tuple[int, ...]]:
        return frozenset(
            tuple(at for at in words if counts[at] and at not in connectives)
            for words in (link.arg1, link.arg2)
        )

    marked = {arguments(link) for link in links if link.connective}
    return [link for link in links if link.connective or arguments(link) not in marked]


def word_sizes(passage: Passage) -> np.ndarray:
    return np.array([len(it) if it.isalnum() else sum(map(str.isalnum, it)) for it in passage.forms])


def _connectives(tagged: Tagged, first_parts: set[int]) -> dict[int, list[int]]:
    """Map each tagged connective's first word to all its words, joining discontinuous parts."""
    found: dict[int, list[int]] = {}
    seconds, sentence = tagged.tags[:, SECOND_PART] > 0.5, np.cumsum(tagged.opening > 0)
    last = -1
    for at in np.flatnonzero((tagged.begins > LIKELY_CONNECTIVE) | seconds).tolist():
        if at <= last:
            continue
        words = tagged.connective(at)
        last = words[-1]
        # The first part opens a clause more often than a later connective does: "if it rains and snows, then".
        earlier = [first for first in found if seconds[at] and sentence[first] == sentence[at]]
        if pairing := [it for it in earlier if it in first_parts] or earlier:
            found[pairing[-1]] += words
        else:
            found[at] = words
    return found


def _evidence(marked: np.ndarray, *chances: np.ndarray) -> np.ndarray:
    """Features for `presence`: log probabilities, in separate columns for links with and without a connective."""
    kept = np.clip(np.stack(chances, axis=1), 1e-4, 1 - 1e-3)
    product = kept.prod(axis=1, keepdims=True)
    shared = np.hstack([np.ones_like(product), np.log(kept), np.log1p(-product)])
    return np.hstack([shared * marked[:, None], shared * ~marked[:, None], np.log(product)])
