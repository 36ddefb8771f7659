"""What `parse` and `predict` do alike, on the way from their options to a finished job."""

import logging
import os
from contextlib import suppress
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from threading import Thread
from typing import TYPE_CHECKING

from gtsense.core.errors import UsageError
from gtsense.core.processes import ONE_THREAD

if TYPE_CHECKING:
    from collections.abc import Callable

    from gtsense.model.classifier import Classifier
    from gtsense.run.job import Notes, Task
    from gtsense.run.outcome import Outcome
    from gtsense.workflows.loading import Choice

log = logging.getLogger(__name__)


@dataclass
class Request:
    source: str
    target: str
    model: str | None
    language: str | None
    connective_table: str | None
    senses: str | None
    level: int | None
    probabilities: bool
    workers: int | None
    on_error: str
    no_track: bool
    spark: str | None
    encoding: str
    format: str | None
    columns: str | None
    encoder: str | None

    def __post_init__(self) -> None:
        os.environ.update(ONE_THREAD)  # before numpy is imported
        if self.connective_table:
            from gtsense.text.connective_tables import language_for

            self.language = language_for(self.language, self.connective_table)

    def check(self, inputs: list[Path]) -> None:
        from gtsense.run import places

        if self.spark is None:
            places.check_places(self.source, self.target, inputs)
        elif self.workers:
            raise UsageError("--workers has no meaning with --spark, where MASTER decides. Leave it out.")
        else:
            from gtsense.run import spark

            spark.check(self.source, self.target)

    def load(self, choice: "Choice", threads: int = 1) -> "Classifier":
        log.info("Model: %s", choice)
        encoder = Path(self.encoder) if self.encoder else None
        return choice.load(threads, encoder, self.senses, self.level, self.language, self.connective_table)

    def run(
        self,
        task: "Task",
        choice: "Choice",
        params: dict[str, object],
        conclude: "Callable[[Notes], None] | None" = None,
    ) -> "Outcome | None":
        """Run the job and log it. There is no outcome if a pipe's reader, such as `head`, has left."""
        from gtsense.model.bundle import bundle_digest
        from gtsense.run import local
        from gtsense.run.job import Job
        from gtsense.tracking import store_exists

        job = Job(self.source, self.target, task, self.on_error == "skip", conclude)
        track = not self.no_track and store_exists()
        if track and self.spark is None:
            Thread(target=_import_tracking).start()
        try:
            if self.spark is None:
                outcome = local.run(job, self.workers, digest=track)
            else:
                from gtsense.run import spark

                outcome = spark.run(job, self.spark)
        except BrokenPipeError:
            return None
        log.info("%s", outcome)
        if track:
            shared = {
                "model": Path(choice.name).name if Path(choice.name).expanduser().is_dir() else choice.name,
                "model_digest": bundle_digest(choice.folder),
                **({"level": self.level} if self.level else {}),
                **({"language": self.language} if self.language else {}),
                # A folder may say more than its owner wants to share.
                "input": Path(self.source).name or self.source,
                "on_error": self.on_error,
                "engine": "local" if self.spark is None else "spark",
            }
            outcome.log_run(shared | params)
        return outcome


def _import_tracking() -> None:
    """MLflow takes as long to import as a page takes to parse, so the two go side by side."""
    with suppress(Exception):  # logging the run meets the same fault, and reports it
        import_module("gtsense.tracking.predictions")
