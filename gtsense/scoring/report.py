"""An error analysis as one self-contained page."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined

from gtsense.scoring.evaluation import Evaluation
from gtsense.scoring.lookup import connective_of
from gtsense.scoring.metric import Verdict
from gtsense.scoring.pairing import is_explicit
from gtsense.scoring.scores import NOTHING, SUBSETS


class ConnectiveResult(NamedTuple):
    connective: str
    relations: int
    right: int
    commonest_error: tuple[str, str, int] | None  # gold, predicted, how often


def report_page(evaluation: Evaluation, gold_name: str, predicted_name: str) -> str:
    """The page holds the text of every wrongly labelled relation."""
    scores = evaluation.scores()
    verdicts = [verdict for verdict in evaluation.verdicts() if verdict.in_recall]
    errors = [verdict for verdict in verdicts if not verdict.right]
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
        connectives=_by_connective(verdicts),
        errors=errors,
        nothing=NOTHING,
        connective_group=_connective_group,
        is_explicit=is_explicit,
    )


def _connective_group(verdict: Verdict) -> str:
    assert verdict.relation is not None
    return connective_of(verdict.relation) or "(no connective)"


def _by_connective(verdicts: Sequence[Verdict]) -> list[ConnectiveResult]:
    groups: defaultdict[str, list[Verdict]] = defaultdict(list)
    for verdict in verdicts:
        groups[_connective_group(verdict)].append(verdict)
    results = []
    for connective, group in groups.items():
        errors = Counter((verdict.gold, verdict.predicted) for verdict in group if not verdict.right)
        commonest = next(((*cell, times) for cell, times in errors.most_common(1)), None)
        results.append(ConnectiveResult(connective, len(group), len(group) - errors.total(), commonest))
    return sorted(results, key=lambda result: (-result.relations, result.connective))
