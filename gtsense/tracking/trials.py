"""A sweep and its trials as runs. The store is their only memory, which is what makes a sweep resumable."""

import logging
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote, urlencode

import mlflow
import msgspec
from mlflow import MlflowClient
from mlflow.entities import Run, RunTag
from mlflow.exceptions import MlflowException
from msgspec.structs import replace
from skopt.space import Dimension

from gtsense.core.errors import GtsenseError, doing
from gtsense.core.settings import Settings
from gtsense.scoring.significance import RelationCounts
from gtsense.tracking import internals, runs
from gtsense.tracking.plots import convergence_plot, effects_plot
from gtsense.tracking.results import values_in_use
from gtsense.tracking.store import store
from gtsense.training.search import Trial, winner

log = logging.getLogger(__name__)

INPUTS_TAG, RESUMES_TAG, TRIAL_TAG = "gtsense.inputs", "gtsense.resumes", "gtsense.trial"
WEIGHTS, COUNTS = "network", "answers.json"


class _StoredCounts(msgspec.Struct):
    columns: dict[str, list[int]]


@contextmanager
def network_run(name: str, network: str, settings: Settings) -> Iterator[str]:
    """A nested run of one network."""
    with runs.nested_run(name, {"network": network}) as run_id:
        runs.log_params({"network": network} | values_in_use(settings, network))
        yield run_id


def begin_trial(network: str, settings: Settings, trial: Trial) -> Trial:
    """Start a trial's run. Its outcome is stored as interrupted until it ends, in case of a kill."""
    name = f"{network} {trial.number:02}" + " (defaults)" * (trial.number == 1)
    run_id = runs.begin_nested(name, {"network": network, TRIAL_TAG: _encoded(trial)})
    params = {"network": network, **values_in_use(settings, network), "trial": trial.number}
    mlflow.log_params(params, run_id=run_id)
    return replace(trial, run_id=run_id)


@doing("keep a trial in the store")
def log_relation_counts(trial: Trial, counts: Sequence[RelationCounts]) -> None:
    columns = dict(zip(RelationCounts._fields, map(list, zip(*counts, strict=True)), strict=True))
    runs.log_record(_StoredCounts(columns), COUNTS, trial.run_id)


@doing("fetch a trial's counts from the store")
def read_relation_counts(trial: Trial) -> list[RelationCounts]:
    """Which relations a trial got right. Empty if it never led, or if release 8d4bb0b ran it."""
    client = MlflowClient()
    if COUNTS not in (file.path for file in client.list_artifacts(trial.run_id)):
        return []
    columns = runs.read_record(client.get_run(trial.run_id), COUNTS, _StoredCounts).columns
    return [*map(RelationCounts, *(columns[name] for name in RelationCounts._fields))]


@doing("keep a trial in the store")
def log_trial(trial: Trial, seconds: float, weights: Path | None) -> None:
    client, run_id = MlflowClient(), trial.run_id
    if weights:
        client.log_artifacts(run_id, str(weights), WEIGHTS)
    if trial.reason:
        client.set_tag(run_id, runs.DESCRIPTION_TAG, trial.reason)
    runs.log_metrics({"objective": trial.objective}, len(trial.curve) + 1, run_id)
    runs.log_metrics({"seconds": round(seconds, 1)}, run_id=run_id)
    # The trial counts from this moment, so everything that a resumed sweep needs comes before it.
    client.log_batch(run_id, tags=[RunTag("outcome", trial.outcome), RunTag(TRIAL_TAG, _encoded(trial))])


def close_trial(trial: Trial, run_id: str) -> None:
    status = "FINISHED" if trial.trained else "KILLED" if trial.outcome == "interrupted" else "FAILED"
    if MlflowClient().get_run(run_id).info.status != status:
        MlflowClient().set_terminated(run_id, status)


def recover_trials(sweep: str, network: str, value_of: Callable[[float, float], float]) -> list[Trial]:
    """The network's past trials. Runs that a kill left open are closed."""
    trials, client = [], MlflowClient()
    for run in runs.child_runs(sweep):
        run_id, tags = run.info.run_id, run.data.tags
        if tags.get("network") == network and TRIAL_TAG in tags:
            trials.append(_decoded(run, value_of))
            if trials[-1].outcome == "interrupted":
                client.update_run(run_id, name=f"{run.info.run_name.partition(' (')[0]} (interrupted)")
                client.set_tag(run_id, "outcome", "interrupted")
            close_trial(trials[-1], run_id)
        elif TRIAL_TAG not in tags and run.info.status == "RUNNING":
            client.set_terminated(run_id, "KILLED")
    return trials


def log_winner(best: Trial, trials: Sequence[Trial]) -> None:
    client = MlflowClient()
    for trial in trials:
        if trial is best:
            client.set_tag(trial.run_id, "winner", "true")
        elif "winner" in client.get_run(trial.run_id).data.tags:
            client.delete_tag(trial.run_id, "winner")  # an extended sweep has found a better one


@doing("keep the plots in the store")
def log_search(
    network: str, space: Sequence[Dimension], trials: list[Trial], objective: str, seed: int
) -> None:
    mlflow.set_tag(f"{network}.winner", (winner(trials) or trials[0]).run_id)
    if trials[0].trained:
        runs.log_metrics({f"{network}/default_objective": trials[0].objective})
    title = f"The {network.replace('_', '-')} network"
    mlflow.log_figure(convergence_plot(trials, objective, title), f"{network}/convergence.png")
    mlflow.log_figure(effects_plot(space, trials, objective, seed), f"{network}/effects.png")


@doing("fetch the winner's weights from the store")
def download_weights(trial: Trial, folder: Path) -> None:
    Path(mlflow.artifacts.download_artifacts(None, trial.run_id, WEIGHTS, str(folder.parent))).rename(folder)


def drop_weights(trial: Trial) -> None:
    try:
        internals.delete_artifacts(MlflowClient().get_run(trial.run_id).info.artifact_uri, WEIGHTS)
    except (MlflowException, NotImplementedError, OSError) as error:
        log.warning("The weights of the former best trial stay in run %s: %s", trial.run_id, error)


def find_sweep(run_id: str) -> Run:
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
        if sweep_id := tags.get(RESUMES_TAG) or ("network" in tags and tags.get(runs.PARENT_TAG)):
            run = client.get_run(sweep_id)
        if run.data.tags.get(runs.COMMAND_TAG) != "tune" or INPUTS_TAG not in run.data.tags:
            raise GtsenseError(
                f"--resume: the run {run_id} ({run.info.run_name}) is no sweep, or ended before its first "
                "trial. Give a sweep's id, or start a new one."
            )
        return run


def unfinished(inputs: str) -> str | None:
    """The newest sweep of that fingerprint that was interrupted."""
    # MLflow's filters take no IN for a status.
    interrupted = "attributes.status != 'FINISHED' and attributes.status != 'FAILED'"
    run = runs.newest_run(f"tags.`{INPUTS_TAG}` = '{inputs}' and {interrupted}")
    return run.info.run_id if run else None


def close_launcher_run(sweep: str) -> None:
    """Close the run that `mlflow run -P resume=` made, since the trials belong under the sweep's own."""
    launcher = os.environ.pop("MLFLOW_RUN_ID", sweep)
    if launcher != sweep:
        client = MlflowClient()
        client.set_tag(launcher, RESUMES_TAG, sweep)
        client.update_run(launcher, name=f"resume {sweep[:8]}")
        # Its work is done. `mlflow run` would leave it open if this process and that one were killed.
        client.set_terminated(launcher)


def _encoded(trial: Trial) -> str:
    """MLflow cuts a long tag off, so the curve and the reason are read from where the run shows them."""
    return msgspec.json.encode(replace(trial, curve=(), reason="")).decode()


def _decoded(run: Run, value_of: Callable[[float, float], float]) -> Trial:
    run_id, tags = run.info.run_id, run.data.tags
    # Format 1 has the curve in the tag, where it may be cut off.
    trial = msgspec.json.decode(tags[TRIAL_TAG].partition(',"curve":')[0] + "}", type=Trial)
    losses, f1s = (
        {point.step: point.value for point in MlflowClient().get_metric_history(run_id, name)}
        for name in ("dev_loss", "dev_f1")
    )
    curve = tuple(value_of(losses[epoch], f1s[epoch]) for epoch in sorted(losses.keys() & f1s))
    reason, number = tags.get(runs.DESCRIPTION_TAG, ""), int(run.data.params.get("trial", 0))
    return replace(trial, curve=curve, reason=reason, run_id=run_id, number=number)


def trials_link(sweep: str, network: str) -> str:
    """The UI's list of one sweep's trials of a network, best first."""
    experiment = MlflowClient().get_run(sweep).info.experiment_id
    wanted = f"tags.`{runs.PARENT_TAG}` = '{sweep}' and params.network = '{network}'"
    view = {"searchFilter": wanted, "orderByKey": "metrics.`objective`", "orderByAsc": "true"}
    return f"#/experiments/{experiment}/runs?{urlencode(view, quote_via=quote)}"
