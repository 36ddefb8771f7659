"""What a sweep stores as it starts, so that it can be resumed with the same inputs."""

import logging
from typing import Any, Self

from msgspec import Struct
from msgspec.structs import asdict, replace

from gtsense.core.errors import GtsenseError
from gtsense.core.settings import (
    COMPONENTS,
    NETWORKS,
    QUICK,
    Settings,
    Shortcuts,
    packaged_presets,
    parse_changes,
)
from gtsense.core.storage import code_digest
from gtsense.corpora.corpus import Corpus
from gtsense.text.language_codes import ENGLISH, MANY
from gtsense.tracking import runs
from gtsense.tracking.trials import find_sweep
from gtsense.training.dataset import Dataset
from gtsense.workflows.options import Objective, Options
from gtsense.workflows.trials import OBJECTIVES

SWEEP_RECORD = "sweep.json"
NOT_REMEMBERED = dict.fromkeys(
    ("workers", "spark", "force")
)  # they suit one command, and not the whole sweep

log = logging.getLogger(__name__)


class SearchPlan(Struct, frozen=True):
    """How to search. `trials` counts for each network; `folds` cross-validates on train."""

    trials: int
    networks: tuple[str, ...]
    objective: Objective
    folds: int | None

    @property
    def measure(self) -> str:
        return OBJECTIVES[self.objective] + (f" over {self.folds} folds" if self.folds else " on dev")


class SweepRecord(Struct, frozen=True):
    """A sweep's inputs. The defaults are for records that lack those fields."""

    plan: SearchPlan
    data_digest: str
    features_key: str
    settings: Settings
    options: dict[str, Any]
    text: int = 1  # the version of text handling
    code: str = ""  # gtsense's digest
    components: tuple[str, ...] = NETWORKS
    detects_language: bool = False  # or else it assumed one, where the corpus and the options named none

    @classmethod
    def of(cls, plan: SearchPlan, dataset: Dataset, options: dict[str, Any]) -> Self:
        data = dataset.corpus.digest, dataset.key, dataset.settings.portable()
        return cls(plan, *data, options, dataset.text, code_digest(), dataset.components, True)

    def inputs(self, given: dict[str, Any]) -> tuple[Options, Corpus, Settings]:
        """The options that the sweep began with, overridden by those given now, and what they name."""
        stored: dict[str, Any] = self.options | asdict(self.plan) | NOT_REMEMBERED
        networks = stored.pop("networks")
        stored["network"] = "both" if networks == NETWORKS else networks[0]
        changes = parse_changes(stored.pop("assignments", ())) | stored.get("set", {})  # formats 1 and 2
        options = Options.of(stored | given | {"set": changes | given.get("set", {})})

        # An upgrade may have changed a packaged preset, or added shortcuts to one that the user's extends.
        packaged = "preset" not in given and options.preset in packaged_presets()
        corpus, settings = options.experiment(
            self.settings if packaged else None, migrate=not self.settings.trains_whole_layers
        )
        if settings.trains_whole_layers:  # adapters would not suit the weights of its finished trials
            log.info(
                "This sweep trained whole layers. Its finished trials stand; any others keep the encoder frozen."
            )
        if self.settings.shortcuts == Shortcuts() and not any("shortcuts." in it for it in options.set):
            settings = replace(settings, shortcuts=Shortcuts())
        return options, corpus, settings

    def check_same(self, now: Self, run_id: str) -> None:
        """Refuse to resume with other inputs, as the trials could not be compared. Their number may change."""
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


def read_sweep(run_id: str) -> SweepRecord:
    """A sweep that assumed a language gets it as its --language, so that detection can't change it."""
    run = find_sweep(run_id)
    record = runs.read_record(run, SWEEP_RECORD, SweepRecord)
    options = record.options
    if (
        not record.detects_language
        and options.get("language") is None
        and not options.get("connective_table")
    ):
        options["language"] = run.data.params.get("language", ENGLISH)
        if options["language"] == MANY:  # none, or several
            several = isinstance(options.get("data"), list) and not record.settings.multilingual
            options["language"] = ENGLISH if several else "und"
    return record
