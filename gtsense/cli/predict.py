import logging
from pathlib import Path
from typing import Any

import click

from gtsense.cli.job import Request
from gtsense.cli.options import job_options
from gtsense.core.errors import GtsenseError

log = logging.getLogger(__name__)


@click.command()
@job_options(
    "labelled",
    senses="conll-en for a built-in model, else the one that it learnt",
    formats="conll, jsonl, csv, tsv, parquet, rels or documents.  [default: from IN's name and content]",
)
@click.option(
    "--parses", type=click.Path(path_type=Path), help="A parses.json.  [default: the one beside IN]"
)
@click.option("--connectives", is_flag=True, help="For text pairs, also write the connective that was found.")
def predict(parses: Path | None, connectives: bool, **options: Any) -> None:
    """Label the relations of IN, and write them to OUT.

    IN is a file, a CoNLL folder, a documents corpus or - for standard input. OUT is a file, or - for standard
    output. For text pairs its suffix picks .jsonl, .csv, .tsv or .parquet; otherwise it has IN's format. If the job
    is cut short, the same command goes on from where it stopped.
    """
    request = Request(**options)

    from gtsense.io.naming import Named
    from gtsense.run.predict import Predict, input_files
    from gtsense.text.language_codes import code_in_name
    from gtsense.workflows.loading import choose

    columns = Named.of(request.columns)
    if parses and not parses.exists():
        raise GtsenseError(f"--parses: {parses} does not exist. Check the path.")
    request.check([] if request.spark else input_files(request.source, parses))

    language = code_in_name(request.source) or None if request.language is None else request.language
    choice = choose(request.model, language=language)
    classifier = request.load(choice)
    if parses and not classifier.wants_parses:
        log.info("This model uses no parses, so %s is not read.", parses)

    task = Predict(
        classifier,
        parses,
        request.encoding,
        request.format,
        request.probabilities,
        connectives,
        columns,
        request.target,
    )
    if outcome := request.run(task, choice, {"senses": classifier.view.scheme.name}):
        task.note_outside(outcome.tally)
