"""What `model.parse` gives."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from gtsense.core.found import FoundRelation
from gtsense.core.senses import Scheme


@dataclass(frozen=True)
class ParsedDocument(Sequence[FoundRelation]):
    """A text's relations, in order. A notebook draws it as a reading page."""

    text: str = field(repr=False)
    relations: tuple[FoundRelation, ...]
    scheme: Scheme = field(repr=False)
    language: str  # that it was taken to be in
    labelled: bool = True  # False if the model can't read that language

    def __len__(self) -> int:
        return len(self.relations)

    def __getitem__(self, place: Any) -> Any:
        return self.relations[place]

    def _repr_html_(self) -> str:
        from gtsense.pages.reading import Shown, notebook_html

        return notebook_html(Shown("", self.text, self.relations), self.scheme)
