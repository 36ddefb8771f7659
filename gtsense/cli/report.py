import logging
from pathlib import Path
from typing import Any

import click

from gtsense.cli.options import (
    columns_option,
    encoding_option,
    force_option,
    language_option,
    level_option,
    senses_option,
    sheet_option,
)
from gtsense.cli.score import FILE, mode_option, output_of_option
from gtsense.core.errors import GtsenseError, UsageError
from gtsense.core.storage import whole_file

log = logging.getLogger(__name__)


@click.command()
@click.argument("gold", type=FILE)
@click.argument("predicted", type=FILE)
@click.argument("out", metavar="OUT.html", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--track", is_flag=True, help="Also log the page, with its corpus text, to the tracking store.")
@force_option
@mode_option
@output_of_option
@senses_option
@level_option
@language_option
@encoding_option
@columns_option
@sheet_option
def report(gold: Path, predicted: Path, out: Path, track: bool, force: bool, **reading: Any) -> None:
    """Write an error analysis of predictions, or of parsed documents, as one HTML page."""
    from gtsense.core.outputs import PAGE, check_replaceable, record_output
    from gtsense.io.folders import relations_file
    from gtsense.pages.report import report_page
    from gtsense.scoring.files import evaluate_files

    for source in map(relations_file, (gold, predicted)):
        if out.exists() and source.exists() and out.samefile(source):
            raise UsageError(f"{out} is an input, and the page would replace it. Name another OUT.html.")
    if not out.parent.is_dir():
        raise GtsenseError(f"{out}: there is no folder {out.parent}. Create it, or name another OUT.html.")
    check_replaceable(out, PAGE, force)
    (evaluation,) = evaluate_files(gold, [predicted], quoted=True, **reading)
    with whole_file(out) as draft, draft.open("w", encoding="utf-8", errors="replace") as page:
        page.writelines(report_page(evaluation, gold.name, predicted.name))
    record_output(out, PAGE)
    log.info("Wrote %s.", out)
    if track:
        from gtsense.tracking.runs import log_report

        log.info("Logged the page to run %s.", log_report(out))
