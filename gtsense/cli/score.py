import json
from pathlib import Path
from typing import Any

import click

from gtsense.cli.options import columns_option, encoding_option, language_option, level_option, senses_option

FILE = click.Path(path_type=Path)
mode_option = click.option(
    "--mode",
    type=click.Choice(["supplementary", "scorer"]),
    default="supplementary",
    show_default=True,
    help="The official sense-only track, which needs a prediction for every relation, or scorer.py, "
    "which takes the files as they are.",
)
output_of_option = click.option(
    "--output-of",
    type=click.Choice(["parse", "predict"]),
    help="The command that wrote the answers.  [default: told from their fields]",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON instead of a table.")


@click.command()
@click.argument("gold", type=FILE)
@click.argument("predicted", type=FILE)
@mode_option
@output_of_option
@json_option
@click.option(
    "--table",
    type=click.Choice(["markdown", "latex"]),
    help="Print the table for a paper, under its signature.",
)
@senses_option
@level_option
@language_option
@encoding_option
@columns_option
def score(gold: Path, predicted: Path, mode: str, as_json: bool, table: str | None, **reading: Any) -> None:
    """Score predictions against gold senses, or parsed documents against their corpus.

    CoNLL files get the official CoNLL-2016 figures. In text pairs and DISRPT files each row counts by itself.
    The output of `parse` is scored on connectives, arguments and whole relations, by default at level 2.
    """
    from gtsense.scoring.files import evaluate_outputs
    from gtsense.scoring.main_track import spans_table
    from gtsense.scoring.paper_table import paper_table
    from gtsense.scoring.parsed_files import ParseEvaluation

    if as_json and table:
        raise click.UsageError("--json and --table each say what to print. Give one of them.")
    evaluation = evaluate_outputs(gold, [predicted], mode=mode, spans=mode == "scorer", **reading)[0]
    if table:
        click.echo(paper_table(evaluation, mode, table))
        return
    if isinstance(evaluation, ParseEvaluation):
        click.echo(json.dumps(evaluation.as_dict(), indent=1) if as_json else evaluation.table())
        return
    scores, calibration_error = evaluation.scores(), evaluation.calibration_error()
    if as_json:
        result: dict[str, Any] = scores.as_dict() | {"mode": mode, "scheme": evaluation.scheme.name}
        for subset, figures in evaluation.spans.items():
            result[subset] |= {name: counts.figures() for name, counts in figures.items()}
        if evaluation.level:
            result["level"] = evaluation.level
        if calibration_error is not None:
            result["calibration_error"] = round(calibration_error, 4)
        click.echo(json.dumps(result, indent=1))
        return
    click.echo(scores.table())
    click.echo(f"\nAccuracy {scores.all.accuracy:.4f} (mode {mode}, senses {evaluation.view_name})")
    if calibration_error is not None:
        click.echo(f"Expected calibration error {calibration_error:.4f}")
    if evaluation.spans:
        click.echo(f"\n{spans_table(evaluation.spans)}")
