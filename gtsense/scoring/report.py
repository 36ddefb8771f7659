"""An error analysis as one self-contained page."""

from collections import Counter

from jinja2 import Environment, PackageLoader, StrictUndefined

from gtsense.scoring.evaluation import Evaluation
from gtsense.scoring.lookup import connective_of
from gtsense.scoring.metric import Verdict
from gtsense.scoring.pairing import is_explicit
from gtsense.scoring.scores import NOTHING, SUBSETS


def report_page(evaluation: Evaluation, gold_name: str, predicted_name: str) -> str:
    """The page holds the text of every wrongly labelled relation."""
    scores = evaluation.scores()
    verdicts = [verdict for verdict in evaluation.verdicts() if verdict.in_recall]
    errors = [verdict for verdict in verdicts if not verdict.right]
    connectives = Counter(map(_connective_group, verdicts))
    mistakes: dict[str, Counter[tuple[str, str]]] = {connective: Counter() for connective in connectives}
    for error in errors:
        mistakes[_connective_group(error)][error.gold, error.predicted] += 1
    labels = {label for cell in scores.all.confusion for label in cell}
    templates = Environment(
        loader=PackageLoader("gtsense.scoring", "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return templates.get_template("report.html").render(
        gold_name=gold_name,
        predicted_name=predicted_name,
        scheme=evaluation.scheme,
        titles=SUBSETS,
        scores=scores,
        senses=sorted({sense for subset in scores.subsets().values() for sense in subset.senses}),
        labels=sorted(labels, key=lambda label: (label == NOTHING, label)),
        row_totals=Counter(verdict.gold for verdict in evaluation.verdicts()),
        connectives=sorted(connectives.items(), key=lambda counted: (-counted[1], counted[0])),
        mistakes=mistakes,
        errors=errors,
        nothing=NOTHING,
        connective_group=_connective_group,
        is_explicit=is_explicit,
    )


def _connective_group(verdict: Verdict) -> str:
    assert verdict.relation is not None
    return connective_of(verdict.relation) or "(no connective)"
