"""What a sweep records at its start, and the checks and tidying before it goes on."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Self

from filelock import FileLock, Timeout
from mlflow import MlflowClient
from mlflow.entities import Run
from mlflow.exceptions import MlflowException
from msgspec import Struct
from msgspec.structs import asdict

from gtsense.corpora.corpus import Corpus
from gtsense.errors import GtsenseError, UsageError
from gtsense.settings import NETWORKS, Settings
from gtsense.storage import cache_root
from gtsense.tracking.runs import COMMAND_TAG, child_runs, newest_run, read_record
from gtsense.tracking.store import store
from gtsense.tracking.trials import Objective

log = logging.getLogger(__name__)

START = "sweep.json"
INPUTS_TAG = "gtsense.inputs"
RESUMES_TAG = "gtsense.resumes"


class Plan(Struct, frozen=True):
    """How to search. `trials` counts for each network; `folds` cross-validates on train."""

    trials: int = 6
    networks: tuple[str, ...] = NETWORKS
    objective: Objective = "loss"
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
        del values["trials"], values["preset"]
        for network in NETWORKS:
            values |= {f"{network}.{key}": value for key, value in asdict(values.pop(network)).items()}
            values |= {f"{network}.search.{k}": v for k, v in values.pop(f"{network}.search").items()}
        return values


def _differences(then: dict[str, Any], now: dict[str, Any]) -> list[str]:
    keys = [key for key in then | now if then.get(key) != now.get(key)]
    return [f"{key} was {then.get(key)}, is {now.get(key)}" for key in keys[:4]]


def find_sweep(run_id: str) -> tuple[Run, Start]:
    """The sweep with that id, or that the run with that id belongs to."""
    with store() as client:
        try:
            run = client.get_run(run_id)
        except MlflowException as error:
            raise GtsenseError(
                f"--resume: the store has no run {run_id!r}. `gtsense tune` prints the id as it starts, "
                "and the MLflow UI shows it."
            ) from error
        tags = run.data.tags
        if owner := tags.get(RESUMES_TAG) or ("network" in tags and tags.get("mlflow.parentRunId")):
            run = client.get_run(owner)
        if run.data.tags.get(COMMAND_TAG) != "tune" or INPUTS_TAG not in run.data.tags:
            raise GtsenseError(
                f"--resume: the run {run_id} ({run.info.run_name}) is no sweep, or ended before its first "
                "trial. Give a sweep's id, or start a new one."
            )
        return run, read_record(run, START, Start)


def unfinished(fingerprint: str) -> str | None:
    """The newest sweep of those inputs that was interrupted."""
    # MLflow's filters take no IN for a status.
    interrupted = "attributes.status != 'FINISHED' and attributes.status != 'FAILED'"
    run = newest_run(f"tags.`{INPUTS_TAG}` = '{fingerprint}' and {interrupted}")
    return run.info.run_id if run else None


def stand_aside(sweep: Run) -> None:
    """`mlflow run -P resume=` makes a run of its own, but the trials belong under the sweep's."""
    own = os.environ.pop("MLFLOW_RUN_ID", sweep.info.run_id)
    if own != sweep.info.run_id:
        client = MlflowClient()
        client.set_tag(own, RESUMES_TAG, sweep.info.run_id)
        client.update_run(own, name=f"resume {sweep.info.run_id[:8]}")
        # Its work is done. `mlflow run` would leave it open if this process and that one were killed.
        client.set_terminated(own)


def close_leftovers(sweep: Run) -> None:
    for run in child_runs(sweep):
        if run.info.status == "RUNNING":
            MlflowClient().set_terminated(run.info.run_id, "KILLED")


@contextmanager
def alone(run_id: str) -> Iterator[None]:
    """Keep a second process on this machine from resuming a sweep that still runs."""
    folder = cache_root() / "sweeps"
    folder.mkdir(parents=True, exist_ok=True)
    try:
        held = FileLock(folder / f"{run_id}.lock").acquire(blocking=False)
    except Timeout as error:
        raise GtsenseError(f"The sweep {run_id} is still running. Stop it before you resume it.") from error
    with held:
        yield
