"""An error analysis of parsed documents as one self-contained page."""

from collections.abc import Iterator

from gtsense.pages.report import TEMPLATES
from gtsense.scoring.mistakes import KINDS
from gtsense.scoring.parsed import TITLES
from gtsense.scoring.parsed_files import ParseEvaluation


def parsed_page(evaluation: ParseEvaluation, gold_name: str, predicted_name: str) -> Iterator[str]:
    """The page, piece by piece. The evaluation must have quoted its mistakes."""
    return TEMPLATES.get_template("parsed.html").generate(
        gold_name=gold_name,
        predicted_name=predicted_name,
        view_name=evaluation.view.name,
        documents=evaluation.documents,
        titles=TITLES,
        scores=evaluation.tally.scores(),
        kinds=KINDS,
        mistakes=evaluation.mistakes,
    )
