"""Corpora disagree, so in training a network is told which one an example is from.

A mark is a corpus's difference from the mix that the model gives by default. So that mix is the mark zero, and an
exported network needs none of the weights that read marks.
"""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from gtsense.core.errors import UsageError
from gtsense.core.relation import Relation
from gtsense.core.senses import OWN
from gtsense.core.senses.scheme import at_level
from gtsense.corpora.corpus import Corpus


@dataclass(frozen=True)
class Marks:
    by_corpus: dict[str, np.ndarray] = field(default_factory=dict)
    partial: frozenset[str] = (
        frozenset()
    )  # the corpora that label only one class of senses, such as Contingency

    @classmethod
    def of_corpus(cls, corpus: Corpus, mix: Mapping[str, float] = {}) -> Self:
        """`mix` weighs the corpora by name. One that it doesn't name counts 1.

        A partial corpus has no mark, which would only learn that all is of its class. Nor has the only corpus of
        a language, whose habits could not be told from that language's.
        """
        partial = frozenset(name for name, member in corpus.members.items() if _has_one_class(member))
        complete = {name: member.language for name, member in corpus.members.items() if name not in partial}
        languages = Counter(complete.values())
        names = [name for name, language in complete.items() if languages[language] > 1]
        weights = np.array([mix.get(name, 1.0) for name in names], np.float32)
        if mix.keys() - names or (names and not weights.sum()):
            raise UsageError(
                f"The setting mix is {mix}, but the corpora to mix are: {', '.join(names) or 'none'}. "
                "Name only those, and leave one of them a weight above 0."
            )
        marks = np.eye(len(names), dtype=np.float32) - weights / weights.sum()
        return cls(dict(zip(names, marks, strict=True)), partial if complete else frozenset())

    def __len__(self) -> int:
        return len(self.by_corpus)

    def of(self, relation: Relation) -> np.ndarray:
        return self.by_corpus.get(relation.corpus, np.zeros(len(self), np.float32))


def _has_one_class(corpus: Corpus) -> bool:
    classes = {at_level(relation.senses[0], 1) for relation in corpus.parts["train"]}
    return corpus.scheme.name != OWN and len(classes) == 1
