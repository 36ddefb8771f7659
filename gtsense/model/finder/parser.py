"""From a text to its relations: the finder's links, with the sense networks' labels."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gtsense.core.found import FoundRelation
from gtsense.core.processes import threaded_map
from gtsense.core.relation import DECIMALS, Prediction, Relation
from gtsense.core.senses import Scheme, roles_of
from gtsense.core.senses.view import View
from gtsense.model.features.encoders.base import Encoder, Map
from gtsense.model.features.encoders.one_pass import pooled
from gtsense.model.finder.finder import Finder, Link, Tagged
from gtsense.model.finder.spans import PassageSpans
from gtsense.text.connective_tables import ConnectiveTables
from gtsense.text.passages import Passage
from gtsense.text.words import Rules

NO_RELATION = "NoRel"
LEAST_CONFIDENCE = 0.1
OWN_TYPES = ("EntRel", "Hypophora")  # senses that are a type too
CHARACTERS_A_RELATION = 85
SECONDS_A_CHARACTER = 1.2e-5  # without an encoder


@dataclass
class StoredFinder:
    """A bundle's finder, with the encoder that it reads."""

    folder: Path
    encoder: Encoder
    connective_tables: ConnectiveTables

    @cached_property
    def finder(self) -> Finder:
        return Finder.load(self.folder, self.connective_tables)

    def rules(self, language: str) -> Rules:
        return (
            Rules(language) if self.finder.card.reads == "english" else self.connective_tables.rules(language)
        )

    def tag(self, passage: Passage, parallel_map: Map = map) -> Tagged:
        return self.finder.tag(
            passage, self.encoder.encode_words(self.encoder.read_words(passage), parallel_map)
        )


class Parsed(NamedTuple):
    """What was found in a passage's own words."""

    relations: list[FoundRelation]  # in order
    outside_view: int  # left out, since the view lacks their best sense
    below_min_confidence: int


@dataclass
class Parser:
    stored: StoredFinder
    learnt: Scheme
    view: View
    label: Callable[[Sequence[Relation]], np.ndarray]  # gives the probabilities of the learnt senses
    one_pass: Callable[[Sequence[Relation], np.ndarray], np.ndarray] | None  # the same, from pooled states
    prepare_senses: Callable[[], list[Path]]
    relation_cost: float
    threads: int | None

    @property
    def folder(self) -> Path:
        """The bundle whose finder this is."""
        return self.stored.folder.parent

    @property
    def senses(self) -> tuple[str, ...]:
        return tuple(sense for sense in self.view.senses if sense != NO_RELATION)

    @property
    def character_cost(self) -> float:
        """Roughly, in CPU seconds."""
        seconds = self.stored.encoder.seconds / 2 + self.relation_cost * (0.15 if self.one_pass else 1)
        return SECONDS_A_CHARACTER + seconds / CHARACTERS_A_RELATION

    @property
    def learnt_punctuation(self) -> bool:
        return self.stored.finder.card.punctuation

    def prepare(self) -> list[Path]:
        return sorted({*self.prepare_senses(), *self.stored.encoder.prepare()})

    def parse(self, passage: Passage, min_confidence: float = 0.0, punctuation: bool = False) -> Parsed:
        found, outside = self._relations(passage, punctuation)
        kept = [it for it in found if round(it.confidence, DECIMALS) >= min_confidence]
        return Parsed(kept, outside, len(found) - len(kept))

    def _relations(self, passage: Passage, punctuation: bool) -> tuple[list[FoundRelation], int]:
        finder, spans = self.stored.finder, PassageSpans(passage)
        with threaded_map(self.threads) as parallel_map:
            tagged = self.stored.tag(passage, parallel_map)
        if not (links := list(filter(finder.accepts, finder.links(tagged)))):
            return [], 0
        raw, marked = self._probabilities(tagged, links), np.array([bool(link.connective) for link in links])
        # Whether there is a relation is the finder's to say. With a connective, it is no EntRel.
        senses, presence = np.array(self.learnt.senses), np.array([*map(finder.presence, links)])
        raw = np.where((senses == NO_RELATION) | (marked[:, None] & (senses == "EntRel")), 0, raw + 1e-30)
        likely = marked | (presence * raw.max(axis=1) >= LEAST_CONFIDENCE)
        learnt = raw / np.maximum(raw.sum(axis=1, keepdims=True), 1e-30)

        shown, outside = [*map(self.view.senses.index, self.senses)], self.view.outside(learnt)
        chances = self.view.add_up(learnt)[:, shown] * (presence * self.view.share(learnt))[:, None]
        kept = np.flatnonzero(likely & ~outside)
        found = [self._found(links[row], chances[row].tolist(), spans, punctuation) for row in kept]
        return found, int((likely & outside).sum())

    def _probabilities(self, tagged: Tagged, links: Sequence[Link]) -> np.ndarray:
        """Of the learnt senses."""
        relations = [*map(PassageSpans(tagged.passage).relation, links)]
        if not self.one_pass or tagged.encoded is None:
            return self.label(relations)
        lettered = (
            [[at for at in words if tagged.sizes[at]] for words in (it.arg1, it.arg2)] for it in links
        )
        rows = [pooled(tagged.encoded, it.anchor, *words) for it, words in zip(links, lettered, strict=True)]
        return self.one_pass(relations, np.stack(rows))

    def _found(
        self, link: Link, chances: list[float], spans: PassageSpans, punctuation: bool
    ) -> FoundRelation:
        probabilities = dict(zip(self.senses, chances, strict=True))
        sense = max(probabilities, key=probabilities.__getitem__)
        arg1, arg2 = (spans.argument(words, punctuation) for words in (link.arg1, link.arg2))
        extents = spans.extents(arg1), spans.extents(link.connective), spans.extents(arg2)
        kind = link.type or (sense if sense in OWN_TYPES else "Implicit")
        first, connective, second = map(spans.text, (arg1, link.connective, arg2))
        prediction = Prediction(sense, probabilities[sense], probabilities)
        roles = roles_of(sense, self.view.scheme)
        return FoundRelation(kind, prediction, first, connective, second, *extents, *roles)
