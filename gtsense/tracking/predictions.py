"""A finished prediction as a run."""

from collections.abc import Mapping
from concurrent.futures import Future
from threading import Thread

from gtsense.errors import GtsenseError
from gtsense.tracking.runs import command_run, log_metrics, log_params

PATIENCE_SECONDS = 30


def log_prediction(command: str, params: Mapping[str, object], metrics: Mapping[str, float]) -> str:
    """Return the run's id. A store that is slow to fail is given up on, as MLflow retries for minutes."""
    logged: Future[str] = Future()

    def log() -> None:
        try:
            with command_run(command) as run_id:
                log_params(params)
                log_metrics(metrics)
            logged.set_result(run_id)
        except Exception as error:
            logged.set_exception(error)

    Thread(target=log, daemon=True).start()
    try:
        return logged.result(PATIENCE_SECONDS)
    except TimeoutError:
        raise GtsenseError(f"The tracking store gave no answer in {PATIENCE_SECONDS} seconds.") from None
