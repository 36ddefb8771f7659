"""What `model.parse` gives."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Self

from gtsense.core.errors import GtsenseError
from gtsense.core.found import FoundRelation
from gtsense.core.relation import DECIMALS
from gtsense.core.senses import Scheme
from gtsense.model.finder.parser import Parser
from gtsense.text.passages import passages

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class ParsedDocument(Sequence[FoundRelation]):
    """A text's relations, in order. A notebook draws it as a reading page."""

    text: str = field(repr=False)
    relations: tuple[FoundRelation, ...]
    scheme: Scheme = field(repr=False)

    @classmethod
    def of(cls, text: str, parser: Parser, min_confidence: float, markdown: bool, language: str) -> Self:
        if not isinstance(text, str):
            raise GtsenseError(
                f"parse takes a text as str, or several of them, but got {type(text).__name__}."
            )
        relations, unread, total = [], 0, 0
        for passage in passages(text, markdown, parser.stored.rules(language)):
            relations += [
                it
                for it in parser.parse_passage(passage)[0]
                if round(it.confidence, DECIMALS) >= min_confidence
            ]
            unread, total = unread + (not parser.reads(passage)), total + 1
        if 2 * unread > total and not parser.has_warned:
            parser.has_warned = True
            log.warning("Warning: the text is mostly in a script that this model doesn't read.")
        return cls(text, tuple(relations), parser.view.scheme)

    def __len__(self) -> int:
        return len(self.relations)

    def __getitem__(self, place: Any) -> Any:
        return self.relations[place]

    def _repr_html_(self) -> str:
        from gtsense.pages.reading import Shown, notebook_html

        return notebook_html(Shown("", self.text, self.relations), self.scheme)
