"""The kinds of component that a bundle can hold. A new kind is one row here, and a trainer in `training/`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import msgspec

from gtsense.core.settings import FINDER, FinderSettings
from gtsense.model.features.encoders import settings_in_use
from gtsense.model.finder.parser import StoredFinder
from gtsense.model.networks import Network


@dataclass(frozen=True)
class ComponentKind:
    name: Literal["senses", "finder"]  # as the manifest stores it
    trainer: str  # the class that builds, fits and exports it; named, since prediction must not import Keras
    scorer: str  # the function that scores it relation by relation, to test a search's winner
    measure: str  # what those scores add up to
    objective: Literal["loss", "f1"]  # the dev score that a search optimises by default
    load: Callable[
        ..., Any
    ]  # takes its folder, the settings of its encoding, its encoder and the connective tables
    params: Callable[[Any], dict[str, Any]]  # picks the component's settings that a run logs


def _finder_params(settings: FinderSettings) -> dict[str, Any]:
    return {
        key: it for key, it in msgspec.structs.asdict(settings).items() if key not in ("search", "fitted")
    }


SENSES = ComponentKind(
    name="senses",
    trainer="gtsense.training.senses:SenseTrainer",
    scorer="gtsense.training.evaluation:score_senses",
    measure="accuracy",
    objective="loss",
    load=lambda folder, settings, encoder, tables: Network(folder, settings, encoder),
    params=settings_in_use,
)
KINDS = {
    FINDER: ComponentKind(
        name="finder",
        trainer="gtsense.training.finder.trainer:FinderTrainer",
        scorer="gtsense.training.finder.evaluation:score_arguments",
        measure="F1 of its arguments",
        objective="f1",  # which keeps rising after the dev loss has begun to rise
        load=lambda folder, settings, encoder, tables: StoredFinder(folder, encoder, tables),
        params=_finder_params,
    )
}


def kind_of(component: str) -> ComponentKind:
    """Every component that the table doesn't name is a network that labels senses."""
    return KINDS.get(component, SENSES)
