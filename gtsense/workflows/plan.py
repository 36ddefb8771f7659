"""How a sweep searches, what it records at its start, and whether it may go on."""

from typing import Any, Self

from msgspec import Struct
from msgspec.structs import asdict

from gtsense.core.errors import GtsenseError, UsageError
from gtsense.core.settings import COMPONENTS, NETWORKS, QUICK, Settings, parse_changes
from gtsense.corpora.corpus import Corpus
from gtsense.text.language_codes import ENGLISH
from gtsense.workflows.options import Objective, Options


class Plan(Struct, frozen=True):
    """How to search. `trials` counts for each network; `folds` cross-validates on train."""

    trials: int = Options().trials
    networks: tuple[str, ...] = NETWORKS
    objective: Objective = Options().objective
    folds: int | None = None

    def check(self, corpus: Corpus) -> None:
        documents = len({relation.doc for relation in corpus.parts["train"]})
        if self.folds and 1 < documents < self.folds:
            raise UsageError(f"--folds {self.folds}: train has only {documents} documents. Use fewer folds.")


class Start(Struct, frozen=True):
    """A sweep's inputs."""

    plan: Plan
    data_digest: str
    features_key: str
    settings: Settings
    options: dict[str, Any]
    text: int = 1  # the version of text handling
    code: str = ""  # gtsense's digest
    components: tuple[str, ...] = NETWORKS

    def remembered(self, given: dict[str, Any]) -> dict[str, Any]:
        """The options that it began with, under those that are given now."""
        options: dict[str, Any] = (
            {"language": ENGLISH} | self.options | asdict(self.plan)
        )  # format 1 knew no other
        networks, typed = (
            options.pop("networks"),
            options.pop("assignments", ()),
        )  # format 1 kept --set as typed
        options |= {"workers": None, "spark": None}  # they suit a machine, and not a sweep
        changes = parse_changes(typed) | options.get("set", {}) | given.get("set", {})
        return (
            options | {"network": "both" if networks == NETWORKS else networks[0]} | given | {"set": changes}
        )

    def check_same(self, now: Self, run_id: str) -> None:
        """Trials can be compared only if all but their number stays the same."""
        if now.data_digest != self.data_digest:
            change = "the data has changed since it began"
        elif differences := _differences(self._values(), now._values()):
            what = "search space has" if any(".search" in line for line in differences) else "settings have"
            change = f"its {what} changed ({'; '.join(differences)})"
        elif now.features_key != self.features_key:
            change = "its features have changed: the vectors, the lexicon or the encoder"
        else:
            return
        raise GtsenseError(f"Cannot resume {run_id}: {change}. Undo the change, or start a new sweep.")

    def _values(self) -> dict[str, Any]:
        values = asdict(self.settings) | asdict(self.plan)
        values = {key: it for key, it in values.items() if key not in ("trials", "preset", *COMPONENTS)}
        for network in (name for name in self.components if name not in QUICK):
            values |= {f"{network}.{key}": it for key, it in asdict(self.settings.component(network)).items()}
            values |= {f"{network}.search.{k}": v for k, v in values.pop(f"{network}.search").items()}
        return values


def _differences(then: dict[str, Any], now: dict[str, Any]) -> list[str]:
    keys = [key for key in then | now if then.get(key) != now.get(key)]
    return [f"{key} was {then.get(key)}, is {now.get(key)}" for key in keys[:4]]
