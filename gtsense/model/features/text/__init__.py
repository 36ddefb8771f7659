"""How a model reads text: its words, a connective's head word, and the transformer's input.

A bundle names the version that it was trained with, so a released version never changes. To read text
better, add a file with `normalise`, and a line here.
"""

from collections.abc import Callable
from functools import partial

from gtsense.core.errors import GtsenseError
from gtsense.core.relation import Relation
from gtsense.model.features.text import v1, v2
from gtsense.model.features.text.v1 import Words
from gtsense.text.connective_tables import ConnectiveTables

__all__ = ["VERSIONS", "Words", "normaliser"]

VERSIONS: dict[int, Callable[..., Words]] = {1: v1.normalise, 2: v2.normalise}


def normaliser(
    version: int, connective_tables: ConnectiveTables | None = None
) -> Callable[[Relation], Words]:
    if version not in VERSIONS:
        raise GtsenseError(f"Text handling {version} is newer than {max(VERSIONS)}. Upgrade gtsense.")
    return partial(VERSIONS[version], connective_tables=connective_tables or ConnectiveTables())
