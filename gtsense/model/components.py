"""The kinds of component that a bundle can hold. A new kind is one row here, and a trainer in `training/`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import msgspec

from gtsense.core.settings import FINDER, FinderSettings
from gtsense.model.features.encoders import settings_in_use


@dataclass(frozen=True)
class Kind:
    name: Literal["senses", "finder"]  # as the manifest stores it
    objective: Literal["loss", "f1"]  # the dev score that a search optimises by default
    measure: str  # what the significance test of a search's winner compares
    params: Callable[[Any], dict[str, Any]]  # picks the component's settings that a run logs


def _finder_params(settings: FinderSettings) -> dict[str, Any]:
    return {
        key: it for key, it in msgspec.structs.asdict(settings).items() if key not in ("search", "fitted")
    }


SENSES = Kind("senses", "loss", "accuracy", settings_in_use)
# A finder's F1 keeps rising after its dev loss has begun to rise.
KINDS = {FINDER: Kind("finder", "f1", "F1 of its arguments", _finder_params)}


def kind_of(component: str) -> Kind:
    """Every component that the table doesn't name is a network that labels senses."""
    return KINDS.get(component, SENSES)
