"""Log a finished `predict`, `parse` or `study` as a run."""

from collections.abc import Mapping

from gtsense.tracking.runs import command_run, log_metrics, log_params
from gtsense.tracking.store import within

PATIENCE_SECONDS = 30


def log_prediction(command: str, params: Mapping[str, object], metrics: Mapping[str, float]) -> str:
    """Return the run's id. A store that hangs is given up on."""

    def log() -> str:
        with command_run(command, create=False) as run_id:
            log_params(params)
            log_metrics(metrics)
        return run_id

    return within(PATIENCE_SECONDS, log)
