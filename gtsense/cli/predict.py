import logging
import os
from pathlib import Path

import click

from gtsense.cli.options import encoding_option, level_option
from gtsense.errors import GtsenseError, UsageError
from gtsense.processes import ONE_THREAD
from gtsense.senses import SCHEME_NAMES

log = logging.getLogger(__name__)


@click.command()
@click.argument("source", metavar="IN")
@click.argument("target", metavar="OUT")
@click.option(
    "--model",
    help="builtin:fast, builtin:accurate, a bundle's folder or an MLflow URI.  "
    "[default: $GTSENSE_MODEL, else the store's champion, else builtin:accurate]",
)
@click.option(
    "--parses", type=click.Path(path_type=Path), help="A parses.json.  [default: the one beside IN]"
)
@click.option(
    "--senses",
    type=click.Choice(SCHEME_NAMES),
    help="The sense scheme.  [default: conll-en for a built-in model, else the one that it learnt]",
)
@level_option
@click.option("--probabilities", is_flag=True, help="Also write the probability of every sense.")
@click.option("--workers", type=click.IntRange(min=1), help="Cores to use.  [default: all that are allowed]")
@click.option(
    "--on-error",
    type=click.Choice(["fail", "skip"]),
    default="fail",
    show_default=True,
    help="With skip, bad lines go to OUT.rejects.jsonl and the rest is labelled.",
)
@click.option("--no-track", is_flag=True, help="Log no run, even where a tracking store exists.")
@click.option("--spark", metavar="MASTER", help="Run on Spark. IN may then be a glob, and OUT is a folder.")
@encoding_option
@click.option(
    "--format", help="conll, jsonl, csv, tsv, rels or documents.  [default: from IN's name and content]"
)
@click.option("--encoder", metavar="FOLDER", help="The model's pretrained encoder, instead of a download.")
def predict(
    source: str,
    target: str,
    model: str | None,
    parses: Path | None,
    senses: str | None,
    level: int | None,
    probabilities: bool,
    workers: int | None,
    on_error: str,
    no_track: bool,
    spark: str | None,
    encoding: str,
    format: str | None,
    encoder: str | None,
) -> None:
    """Label the relations of IN, and write them to OUT.

    IN is a file, a CoNLL folder, a documents corpus or - for standard input. OUT is a file, in IN's format,
    or - for standard output. If the job is cut short, the same command goes on from where it stopped.
    """
    os.environ.update(ONE_THREAD)  # before numpy is imported

    from gtsense.batch import local, places
    from gtsense.batch.job import Job
    from gtsense.batch.predict import Predict, input_files
    from gtsense.bundle import bundle_digest
    from gtsense.loading import choose
    from gtsense.tracking import store_exists

    if parses and not parses.exists():
        raise GtsenseError(f"--parses: {parses} does not exist. Check the path.")
    if spark is None:
        places.check_places(source, target, input_files(source, parses))
    elif workers:
        raise UsageError("--workers has no meaning with --spark, where MASTER decides. Leave it out.")
    else:
        from gtsense.batch import spark as on_spark

        on_spark.check(source, target)

    choice = choose(model)
    log.info("Model: %s", choice)
    classifier = choice.load(
        threads=1, encoder=Path(encoder) if encoder else None, senses=senses, level=level
    )
    if parses and not classifier.wants_parses:
        log.info("This model uses no parses, so %s is not read.", parses)

    task = Predict(classifier, parses, encoding, format, probabilities)
    job = Job(source, target, task, on_error == "skip")
    track = not no_track and store_exists()
    try:
        outcome = local.run(job, workers, digest=track) if spark is None else on_spark.run(job, spark)
    except BrokenPipeError:
        return  # the reader, such as `head`, has all that it wants
    log.info("%s", outcome)
    if track:
        params = {
            "model": Path(choice.name).name if Path(choice.name).expanduser().is_dir() else choice.name,
            "model_digest": bundle_digest(choice.folder),
            "senses": classifier.view.scheme.name,
            **({"level": level} if level else {}),
            "input": Path(source).name or source,  # a folder may say more than its owner wants to share
            "on_error": on_error,
            "engine": "local" if spark is None else "spark",
        }
        outcome.log_run(params)
    task.note_outside(outcome.tally)
