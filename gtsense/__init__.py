"""Label the sense of discourse relations.

>>> import gtsense
>>> model = gtsense.load("builtin:fast")
>>> (prediction,) = model.predict([gtsense.Relation.from_text("We left", "it rained", "because")])
>>> prediction.sense
'Contingency.Cause.Reason'
"""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

# These libraries read their switches once, on import. A user's own value wins.
os.environ.setdefault("MLFLOW_DISABLE_TELEMETRY", "true")
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")

if TYPE_CHECKING:
    from gtsense.api import train, tune
    from gtsense.errors import GtsenseError
    from gtsense.formats import read_relations
    from gtsense.formats.frames import to_frame
    from gtsense.loading import load
    from gtsense.relation import Prediction, Relation
    from gtsense.scoring import score

__all__ = [
    "GtsenseError",
    "Prediction",
    "Relation",
    "load",
    "read_relations",
    "score",
    "to_frame",
    "train",
    "tune",
]

_HOMES = {
    "GtsenseError": "errors",
    "Prediction": "relation",
    "Relation": "relation",
    "load": "loading",
    "read_relations": "formats",
    "score": "scoring",
    "to_frame": "formats.frames",
    "train": "api",
    "tune": "api",
}


def __getattr__(name: str) -> Any:
    """Import on first use, so that `gtsense --help` answers at once."""
    if name not in _HOMES:
        raise AttributeError(f"module 'gtsense' has no attribute {name!r}")
    return getattr(import_module(f"gtsense.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
