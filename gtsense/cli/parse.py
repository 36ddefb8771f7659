import logging
from typing import Any

import click

from gtsense.cli.job import Request
from gtsense.cli.options import job_options, option

log = logging.getLogger(__name__)


@click.command()
@job_options(
    "parsed",
    senses="the one that the model learnt, but conll-en in the shared task's format",
    formats="IN's: text, markdown, jsonl, csv, tsv or parquet.  [default: from its suffix, else text]",
    columns=option(
        "columns", "A table's names for the fields, as in text=body,id=key.", metavar="FIELD=NAME,..."
    ),
)
@click.option(
    "--min-confidence",
    type=click.FloatRange(0, 1),
    default=0.0,
    metavar="0..1",
    help="Leave out the relations with a lower confidence.",
)
@click.option(
    "--punctuation/--no-punctuation",
    default=None,
    help="Whether arguments keep the punctuation at their edges.  "
    "[default: no, but as the model learnt in the shared task's format]",
)
@click.option(
    "--summary", metavar="FILE", help="Also write a table with each document's count of each sense."
)
@click.option("--html", metavar="FILE", help="Also write a page that shows the relations in their text.")
def parse(
    min_confidence: float, punctuation: bool | None, summary: str | None, html: str | None, **options: Any
) -> None:
    """Find the relations of the texts in IN, and write them to OUT.

    IN is a .txt or .md file, a folder of them, a table with a `text` column, or - for standard input. OUT is
    a .jsonl, .csv, .tsv or .parquet file, or - for standard output. For a CoNLL folder, a .json file gets the
    shared task's format. If the job is cut short, the same command goes on from where it stopped.
    """
    request = Request(**options)

    from gtsense.core.processes import cores
    from gtsense.io.found_rows import dialect_of
    from gtsense.run.documents import Documents
    from gtsense.run.notes import Extras
    from gtsense.run.parse import Parse
    from gtsense.run.places import check_extras
    from gtsense.workflows.loading import choose

    documents = Documents(request.source, request.target, request.encoding, request.format, request.columns)
    inputs = documents.files(check=request.on_error == "fail" and not request.spark)
    request.check(inputs)
    named = {flag: file for flag, file in (("--summary", summary), ("--html", html)) if file is not None}
    check_extras(named, request.source, request.target, inputs)
    if summary:
        dialect_of(summary)  # refuses a kind of file that can't be written
    if documents.parses:
        request.senses = request.senses or "conll-en"

    choice = choose(request.model, parsing=True, language=request.language)
    # The threads serve an input too small for workers, each of which has one.
    classifier = request.load(choice, request.workers or cores())
    parser = classifier.parser
    if punctuation is None:
        punctuation = bool(documents.parses) and parser.learnt_punctuation

    extras = Extras(summary, html, parser.view.scheme, parser.senses, choice.name)
    task = Parse(classifier, documents, extras, request.probabilities, punctuation, min_confidence)
    params = {"senses": parser.view.scheme.name, "min_confidence": min_confidence, "punctuation": punctuation}
    if outcome := request.run(task, choice, params, extras.write if named else None):
        task.report(outcome.tally)
    elif named:
        log.warning("Warning: OUT was not read to its end, so %s wrote nothing.", " and ".join(named))
