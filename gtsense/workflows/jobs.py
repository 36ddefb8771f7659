"""What `predict` and `parse` do alike: check their files, load the model, run the job and log it."""

import logging
from collections import Counter
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from threading import Thread

from gtsense.core.errors import UsageError
from gtsense.core.storage import file_digest, without_folder
from gtsense.io.files import InputPath
from gtsense.io.formats import table_writer
from gtsense.io.writing import Layout
from gtsense.model.bundle import bundle_digest
from gtsense.model.model import Model, tell_of_languages
from gtsense.run import local, spark
from gtsense.run.job import Job, Notes, Task
from gtsense.run.outcome import Outcome
from gtsense.run.places import check_places
from gtsense.text.connective_tables import language_for
from gtsense.tracking import store_exists
from gtsense.workflows.loading import Choice

UNLABELLED, PASSED_ON = "unlabelled/", "passed_on/"  # begin the names of amounts, before a language

log = logging.getLogger(__name__)


@dataclass
class JobOptions:
    """A field a flag."""

    source: str
    target: str
    model: str | None = None
    language: str | None = None
    connective_table: str | None = None
    senses: str | None = None
    level: int | None = None
    probabilities: bool = False
    workers: int | None = None
    on_error: str = "fail"
    force: bool = False
    no_track: bool = False
    spark: str | None = None
    encoding: str = "utf-8"
    format: str | None = None
    columns: str | None = None
    sheet: str | None = None
    encoder: str | None = None

    def __post_init__(self) -> None:
        self.language = language_for(self.language, self.connective_table)

    def check(self, inputs: list[Path]) -> None:
        """Refuse, before any work, an OUT that can't or mustn't be written."""
        if self.spark is None:
            check_places(self.source, self.target, inputs, self.force)
        elif self.workers:
            raise UsageError("--workers has no meaning with --spark, where MASTER decides. Leave it out.")
        elif not table_writer(self.target, Layout(())).has_parts:
            raise UsageError(
                f"With --spark, OUT is a folder of parts, which {self.target} can't be. Name a .csv."
            )
        else:
            spark.check(self.source, self.target)

    def load(self, choice: Choice, for_conll_scorer: bool, threads: int = 1) -> Model:
        log.info("Model: %s", choice)
        model = choice.load(
            threads,
            encoder=Path(self.encoder) if self.encoder else None,
            senses=self.senses,
            level=self.level,
            language=self.language,
            connective_table=self.connective_table,
            for_conll_scorer=for_conll_scorer,
        )
        model.named_language()
        return model

    def job(self, task: Task, conclude: Callable[[Model, Notes], None] | None = None) -> Job:
        return Job(self.source, self.target, task, self.on_error == "skip", self.force, conclude)


def language_fingerprint(model: Model) -> dict[str, str]:
    """Only where it is named, so that work from before these flags goes on."""
    language, table = model.options.language, model.options.connective_table
    digest = file_digest(table) if table else ""
    return {"the language": repr((language, digest))} if language is not None or table else {}


def language_amounts(unlabelled: Counter[str], passed_on: Counter[str]) -> Counter[str]:
    kinds = (UNLABELLED, unlabelled), (PASSED_ON, passed_on)
    return Counter({kind + language: count for kind, counts in kinds for language, count in counts.items()})


def run_job(
    options: JobOptions, job: Job, params: dict[str, object], files: list[InputPath] | None = None
) -> Outcome | None:
    """Run the job, report it and log it. There is no outcome if a pipe's reader, such as `head`, has left."""
    track = not options.no_track and store_exists()
    if track and options.spark is None:
        Thread(target=_import_tracking).start()
    try:
        if options.spark is None:
            outcome = local.run(job, options.workers, files=files, digest=track)
        else:
            outcome = spark.run(job, options.spark)
    except BrokenPipeError:
        return None
    log.info("%s", outcome)
    unlabelled, passed_on = (
        Counter(
            {
                it.removeprefix(kind): count
                for it, count in outcome.tally.amounts.items()
                if it.startswith(kind)
            }
        )
        for kind in (UNLABELLED, PASSED_ON)
    )
    tell_of_languages(unlabelled, passed_on, job.task.terms.noun)
    if track:
        _log_run(options, outcome, params)
    return outcome


def _import_tracking() -> None:
    """MLflow takes as long to import as a page takes to parse, so the two go side by side."""
    with suppress(Exception):  # logging the run meets the same fault, and reports it
        import_module("gtsense.tracking.predictions")


def _log_run(options: JobOptions, outcome: Outcome, own_params: dict[str, object]) -> None:
    model, name = outcome.model, outcome.model.options.name
    params = {  # a folder may say more than its owner wants to share
        "model": without_folder(name),
        "model_digest": bundle_digest(model.folder),
        "senses": model.view.scheme.name,
        **{key: value for key in ("level", "language") if (value := getattr(options, key))},
        "input": Path(options.source).name or options.source,
        "input_digest": outcome.input_digest,
        "on_error": options.on_error,
        "engine": "local" if options.spark is None else "spark",
        **own_params,
    }
    log_run(outcome.terms.command, params, outcome.metrics())


def log_run(command: str, params: Mapping[str, object], metrics: Mapping[str, float]) -> None:
    """The output is already in place, so no failure here may cost it."""
    try:
        from gtsense.tracking.predictions import log_prediction

        log.info("Logged run %s.", log_prediction(command, params, metrics))
    except Exception as error:
        log.warning("Warning: the output is whole, but no run was logged. %s", error)
