"""A corpus in memory."""

from dataclasses import dataclass

from gtsense.relation import Relation
from gtsense.senses import Scheme

SAMPLE = "sample"


@dataclass(frozen=True)
class Corpus:
    """Labelled relations by part: always train and dev, perhaps test and blind."""

    name: str  # `sample` for the packaged corpus alone; never a path
    scheme: Scheme
    parts: dict[str, list[Relation]]
    digests: dict[str, str]  # by part, over its relations and parses
    digest: str  # over the scheme, train and dev: all that a model learns from
