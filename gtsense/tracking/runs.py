"""Start runs, log to them, and find finished ones again."""

import hashlib
import logging
import os
import re
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

import mlflow
import msgspec
from mlflow import MlflowClient
from mlflow import log_text as log_text
from mlflow import set_tags as set_tags
from mlflow.entities import Metric, Run

from gtsense.core.errors import GtsenseError
from gtsense.core.process_tags import has_died, this_machine, this_process
from gtsense.core.storage import code_digest
from gtsense.tracking import RECORD_FORMAT, store_exists
from gtsense.tracking.store import STORE_FAULTS, store

log = logging.getLogger(__name__)
Record = TypeVar("Record")

RESULT = "result.json"
COMMAND_TAG, FINGERPRINT_TAG, PARENT_TAG = "gtsense.command", "gtsense.fingerprint", "mlflow.parentRunId"
PROCESS_TAG, DESCRIPTION_TAG = "gtsense.process", "mlflow.note.content"


@contextmanager
def command_run(
    command: str, name: str | None = None, *, create: bool = True, run_id: str | None = None
) -> Iterator[str]:
    """Reopen `run_id`, or join the run that `mlflow run` made, or start one. Yield its id."""
    with store(create=create) as client:
        _close_abandoned(client)
        joined = run_id or os.environ.get("MLFLOW_RUN_ID")
        # `mlflow run --run-name` is the user's choice, and stays.
        named = joined and not re.fullmatch(r"[a-z]+-[a-z]+-\d+", client.get_run(joined).info.run_name)
        label, tags = None if named else name or command, {COMMAND_TAG: command}
        inside = mlflow.active_run() and not joined  # a caller's own run, as in a notebook
        with nested_run(label, tags) if inside else active_run(run_id, label, tags) as active:
            yield active


def nested_run(name: str | None, tags: Mapping[str, str] | None = None) -> AbstractContextManager[str]:
    """A run under the active one, which is itself active for the block."""
    return active_run(begin_nested(name, tags or {}))


def begin_nested(name: str | None, tags: Mapping[str, str]) -> str:
    """Start a run under the active one, and in its experiment. It doesn't become active, so several can be open."""
    parent = mlflow.active_run()
    assert parent is not None
    inherited = {
        key: it for key, it in parent.data.tags.items() if key.startswith(("mlflow.source.", "mlflow.user"))
    }
    tags = {**inherited, PARENT_TAG: parent.info.run_id, PROCESS_TAG: this_process(), **tags}
    return MlflowClient().create_run(parent.info.experiment_id, tags=tags, run_name=name).info.run_id


@contextmanager
def active_run(
    run_id: str | None, name: str | None = None, tags: Mapping[str, str] | None = None
) -> Iterator[str]:
    """Make a run active for the block, and then close it. Without an id, it is that of `mlflow run` or a new one."""
    tags = {**(tags or {}), PROCESS_TAG: this_process()}
    run_id = mlflow.start_run(run_id, run_name=name, nested=bool(mlflow.active_run()), tags=tags).info.run_id
    try:
        yield run_id
    except BaseException as error:
        with suppress(*STORE_FAULTS):  # the first fault is the one to report
            mlflow.end_run(_status(error))
        raise
    mlflow.end_run()


def close_after_error(run_id: str, error: BaseException) -> None:
    with suppress(*STORE_FAULTS):
        MlflowClient().set_terminated(run_id, _status(error))


def _status(error: BaseException) -> str:
    return "KILLED" if isinstance(error, KeyboardInterrupt) else "FAILED"


def _close_abandoned(client: MlflowClient) -> None:
    """Close the runs that killed processes of this machine left open."""
    for run in _search(
        client, f"attributes.status = 'RUNNING' and tags.`{PROCESS_TAG}` LIKE '{this_machine()}-%'"
    ):
        if has_died(run.data.tags[PROCESS_TAG]):
            client.set_terminated(run.info.run_id, "KILLED")


def log_params(params: Mapping[str, Any]) -> None:
    """Log to the active run all but what it has: `mlflow run` logs `-P` values in its own spelling."""
    run = mlflow.active_run()
    assert run is not None
    logged = MlflowClient().get_run(run.info.run_id).data.params
    mlflow.log_params({key: value for key, value in params.items() if key not in logged})


def log_metrics(metrics: Mapping[str, float], step: int | None = None, run_id: str | None = None) -> None:
    """By default to the active run. Names may come from a corpus's labels, so what MLflow refuses is replaced."""
    named, now = {_metric_name(name): value for name, value in metrics.items()}, time.time_ns() // 10**6
    if run_id:  # `mlflow.log_metrics` would look up the run and its models at each epoch of each trial
        MlflowClient().log_batch(
            run_id, [Metric(name, value, now, step or 0) for name, value in named.items()]
        )
    else:
        mlflow.log_metrics(named, step=step)


def _metric_name(name: str) -> str:
    parts = re.sub(r"[^\w\-. /]", "_", name)[:240].split("/")
    safe = "/".join(part if part.strip(".") else "_" for part in parts)
    return safe if safe == name else f"{safe}_{fingerprint(name)[:6]}"  # keeps `a+b` and `a&b` apart


def log_report(path: Path) -> str:
    """Log an HTML page to a run of an existing store, and return the run's id."""
    if not store_exists():
        raise GtsenseError("No tracking store to log to. Set MLFLOW_TRACKING_URI, or run `gtsense train`.")
    with command_run("report", create=False) as run_id:
        mlflow.log_artifact(str(path))
    return run_id


def log_record(record: object, name: str, run_id: str | None = None) -> None:
    mlflow.log_dict({"format": RECORD_FORMAT, **msgspec.to_builtins(record)}, name, run_id)


def read_record(run: Run, name: str, kind: type[Record]) -> Record:
    tree = mlflow.artifacts.load_dict(f"{run.info.artifact_uri}/{name}")
    if tree["format"] > RECORD_FORMAT:
        raise GtsenseError(
            f"Run {run.info.run_id}: {name} has format {tree['format']}, which is newer than "
            f"{RECORD_FORMAT}. Upgrade gtsense."
        )
    return msgspec.convert(tree, kind)


def fingerprint(*inputs: object) -> str:
    """A short name for everything that decides a run's result."""
    return hashlib.sha256(msgspec.json.encode(inputs, order="sorted")).hexdigest()[:20]


def _result_key(inputs: str, outputs: Sequence[Path]) -> str:
    return fingerprint(inputs, code_digest(), [os.fsencode(path.absolute()) for path in outputs])


def log_result(result: object, inputs: str, outputs: Sequence[Path] = ()) -> None:
    """Keep the active run's result where `finished_result` finds it."""
    log_record(result, RESULT)
    mlflow.set_tag(FINGERPRINT_TAG, _result_key(inputs, outputs))


def finished_result(inputs: str, kind: type[Record], outputs: Sequence[Path] = ()) -> Record | None:
    """The result of the newest finished run with the same inputs and code, if the files that it wrote exist."""
    key = _result_key(inputs, outputs)
    run = newest_run(f"tags.`{FINGERPRINT_TAG}` = '{key}' and attributes.status = 'FINISHED'")
    if run is None or not all(path.exists() for path in outputs):
        return None
    log.info("Reusing the finished run %s (%s).", run.info.run_id, run.info.run_name)
    return read_record(run, RESULT, kind)


def newest_run(condition: str) -> Run | None:
    with store(create=True) as client:
        return next(iter(_search(client, condition, 1)), None)


def _search(client: MlflowClient, condition: str, most: int = 1000) -> list[Run]:
    experiments = [experiment.experiment_id for experiment in client.search_experiments()]
    return client.search_runs(experiments, condition, max_results=most)


def child_runs(run_id: str) -> list[Run]:
    """Oldest first."""
    return mlflow.search_runs(
        [MlflowClient().get_run(run_id).info.experiment_id],
        f"tags.`{PARENT_TAG}` = '{run_id}'",
        order_by=["attributes.start_time ASC"],
        output_format="list",
    )
