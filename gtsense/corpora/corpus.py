"""A corpus in memory."""

from dataclasses import dataclass, field
from pathlib import Path

from gtsense.core.relation import Relation
from gtsense.core.senses import Scheme

SAMPLE = "sample"


@dataclass(frozen=True)
class Corpus:
    """Labelled relations by part: always train and dev, perhaps test and blind."""

    name: str  # `sample` for the packaged corpus alone; never a path
    scheme: Scheme
    parts: dict[str, list[Relation]]
    digests: dict[str, str]  # by part, over its relations and parses
    digest: str  # over the scheme, train and dev: all that a model learns from
    files: dict[str, Path] = field(default_factory=dict)  # by part, beside which its texts may lie
    encoding: str = "utf-8"
    language: str = "en"  # empty for none, and `mul` for several
    members: dict[str, "Corpus"] = field(default_factory=dict)  # by name, where it joins several
    sheet: str | None = None  # of its workbooks, if one was named

    @property
    def sources(self) -> list["Corpus"]:
        """The corpora that it joins, or else itself."""
        return [*self.members.values()] or [self]

    @property
    def languages(self) -> list[str]:
        return [corpus.language for corpus in self.sources]
