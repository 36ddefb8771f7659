from pathlib import Path
from typing import Any

import click

from gtsense.cli.options import job_options, use_one_thread


@click.command()
@job_options(
    "labelled",
    senses="the one that the model learnt, but conll-en for CoNLL input",
    formats="conll, jsonl, csv, tsv, parquet, xlsx, ods, rels or documents.  [default: from IN's name and content]",
)
@click.option(
    "--parses", type=click.Path(path_type=Path), help="A parses.json.  [default: the one beside IN]"
)
@click.option("--connectives", is_flag=True, help="For text pairs, also write the connective that was found.")
@click.option(
    "--given-connectives", is_flag=True, help="A pair without a connective has none: don't search it for one."
)
def predict(**options: Any) -> None:
    """Label the relations of IN, and write them to OUT.

    IN is a file, a CoNLL folder, a documents corpus or - for standard input. OUT is a file, or - for standard
    output. For text pairs its suffix picks .jsonl, .csv, .tsv, .xlsx or .parquet; otherwise it has IN's format. If
    the job is cut short, the same command goes on from where it stopped.
    """
    use_one_thread()
    from gtsense.workflows.predict import PredictOptions, predict

    predict(PredictOptions(**options))
