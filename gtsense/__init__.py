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
    from gtsense.api import ablate, train, tune
    from gtsense.core.errors import GtsenseError
    from gtsense.core.relation import Prediction, Relation
    from gtsense.io.frames import to_frame
    from gtsense.io.relations import read_relations
    from gtsense.scoring import score
    from gtsense.workflows.loading import load

__all__ = [
    "GtsenseError",
    "Prediction",
    "Relation",
    "ablate",
    "load",
    "read_relations",
    "score",
    "to_frame",
    "train",
    "tune",
]

_HOMES = {
    "GtsenseError": "core.errors",
    "Prediction": "core.relation",
    "Relation": "core.relation",
    "ablate": "api",
    "load": "workflows.loading",
    "read_relations": "io.relations",
    "score": "scoring",
    "to_frame": "io.frames",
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
