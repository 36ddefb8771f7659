from typing import Any

import click

from gtsense.cli.options import job_options, option, use_one_thread


@click.command()
@job_options(
    "parsed",
    senses="the one that the model learnt, but conll-en in the shared task's format",
    formats="IN's: text, markdown, docx, odt, pdf, html, srt, vtt, conllu, tok, jsonl, csv, tsv, parquet, "
    "xlsx or ods.  [default: from its suffix, else text]",
    columns=option(
        "columns", "A table's names for the fields, as in text=body,id=key.", metavar="FIELD=NAME,..."
    ),
)
@click.option(
    "--sample",
    type=click.IntRange(min=1),
    metavar="N",
    help="Parse only this many documents, taken at random, to be corrected for `gtsense study`.",
)
@click.option("--seed", type=int, default=0, show_default=True, help="Of the sample.")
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
@click.option("--texts", metavar="FOLDER", help="Also write each document's text, in which the spans count.")
def parse(**options: Any) -> None:
    """Find the relations of the texts in IN, and write them to OUT.

    IN is a document (.txt, .md, .docx, .odt, .pdf, .html, .srt, .vtt, .conllu or .tok), a folder of them, a table
    with a `text` column, or - for standard input. OUT is a .jsonl, .csv, .tsv, .xlsx or .parquet file, or - for
    standard output. For a CoNLL folder, a .json file gets the shared task's format. If the job is cut short, the
    same command goes on from where it stopped.
    """
    use_one_thread()
    from gtsense.workflows.parse import ParseOptions, parse

    parse(ParseOptions(**options))
