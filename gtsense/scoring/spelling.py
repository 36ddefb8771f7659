"""Labels that differ only in case or surrounding spaces are one label."""

from msgspec.structs import replace

from gtsense.relation import Relation
from gtsense.senses import Scheme, fold


class Spelling:
    """Spells each label as a scheme does, or else as it was first met."""

    def __init__(self, *schemes: Scheme) -> None:
        self._spellings = {fold(sense): sense for scheme in schemes for sense in scheme.senses}

    def of(self, label: str) -> str:
        return self._spellings.setdefault(fold(label), label.strip())

    def respell(self, relation: Relation) -> Relation:
        senses = tuple(map(self.of, relation.senses))
        return relation if senses == relation.senses else replace(relation, senses=senses)
