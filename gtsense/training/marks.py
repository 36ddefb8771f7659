"""Corpora disagree, so in training a network is told which one an example is from.

A mark is a corpus's difference from the mean of all. The mix that the model follows is a mark too, which is added to
the weights on export. So an exported network reads no marks.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from gtsense.core.errors import UsageError
from gtsense.core.relation import Relation
from gtsense.core.senses import OWN
from gtsense.core.senses.scheme import at_level
from gtsense.core.settings import Settings
from gtsense.corpora.corpus import Corpus


@dataclass(frozen=True)
class Marks:
    mix: dict[str, float] = field(default_factory=dict)  # the share of each corpus that has a mark
    calibration_mix: dict[str, float] = field(default_factory=dict)  # and its share in fitting confidences
    partial: frozenset[str] = frozenset()  # the corpora that label one class of senses, such as Contingency
    labelled_like: dict[str, str] = field(default_factory=dict)  # the corpora that take another's mark

    @classmethod
    def of_corpus(cls, corpus: Corpus, settings: Settings) -> Self:
        """A partial corpus has no mark, which would only learn that all is of its class. Nor has the only corpus of
        a language, whose habits could not be told from that language's.
        """
        partial = frozenset(name for name, member in corpus.members.items() if _has_one_class(member))
        like = settings.labelled_like
        complete = {name: it.language for name, it in corpus.members.items() if name not in {*partial, *like}}
        if like.keys() - corpus.members.keys() or {*like.values()} - complete.keys():
            raise UsageError(
                f"labelled_like is set to {like}, but the corpora are: {', '.join(corpus.members) or corpus.name}. "
                "Name only those, and on the right one that has all classes of senses and is not on the left."
            )
        languages = Counter(complete.values())
        names = [name for name, language in complete.items() if languages[language] > 1]
        mix, calibration = (
            _shares(names, it or settings.mix) for it in (settings.mix, settings.calibration_mix)
        )
        return cls(mix, calibration, partial if complete else frozenset(), like)

    def __len__(self) -> int:
        return len(self.mix)

    def of(self, relation: Relation) -> np.ndarray:
        return _centred(
            [name == self.labelled_like.get(relation.corpus, relation.corpus) for name in self.mix]
        )

    def in_turn(self, relations: Sequence[Relation]) -> np.ndarray:
        """Each one's mark, where a partial corpus takes the others' in turn. Else no mark would predict its class."""
        marks = np.stack([*map(self.of, relations)])
        for row in (at for at, it in enumerate(relations) if self.mix and it.corpus in self.partial):
            marks[row] = _centred(np.eye(len(self))[row % len(self)].tolist())
        return marks

    @property
    def mixed(self) -> np.ndarray:
        return _centred([*self.mix.values()])

    def weights(self, corpora: Sequence[str]) -> np.ndarray:
        """For dev examples from those corpora: weights that give each corpus its share, whatever its size."""
        corpora = [self.labelled_like.get(it, it) for it in corpora]
        sizes, shares = Counter(corpora), self.calibration_mix
        marked = sum(sizes[name] for name in shares)
        return np.array([shares[it] * marked / sizes[it] if it in shares else 1 for it in corpora])


def _shares(names: Sequence[str], mix: Mapping[str, float]) -> dict[str, float]:
    """`mix` weighs the corpora by name. One that it doesn't name counts 1."""
    total = sum(mix.get(name, 1.0) for name in names)
    if mix.keys() - names or (names and not total):
        raise UsageError(
            f"A mix is set to {mix}, but the corpora to mix are: {', '.join(names) or 'none'}. "
            "Name only those, and leave one of them a weight above 0."
        )
    return {name: mix.get(name, 1.0) / total for name in names}


def _centred(values: Sequence[float]) -> np.ndarray:
    return np.array(values, np.float32) - np.float32(sum(values) / max(len(values), 1))


def _has_one_class(corpus: Corpus) -> bool:
    classes = {at_level(relation.senses[0], 1) for relation in corpus.parts["train"]}
    return corpus.scheme.name != OWN and len(classes) == 1
