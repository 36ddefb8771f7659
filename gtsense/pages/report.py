"""An error analysis as one self-contained page."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from jinja2 import Environment, PackageLoader, StrictUndefined

from gtsense.scoring.entries import unpack
from gtsense.scoring.evaluation import Evaluation
from gtsense.scoring.lookup import plain_connective
from gtsense.scoring.metric import Verdict
from gtsense.scoring.scores import NOTHING, SUBSETS, commonest_labels

MOST_LABELS = 50  # of the matrix, which grows with their square
TEMPLATES = Environment(
    loader=PackageLoader("gtsense.pages", "templates/report"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def report_page(evaluation: Evaluation, gold_name: str, predicted_name: str) -> Iterator[str]:
    """The page, piece by piece. It quotes every wrongly labelled relation, so the gold must have its text."""
    scores, verdicts = evaluation.scores(), evaluation.verdicts()
    errors = [verdict for verdict in verdicts if verdict.in_recall and not verdict.right]
    connectives = Counter(_connective_group(verdict) for verdict in verdicts if verdict.in_recall)
    mistakes: defaultdict[str, Counter[tuple[str, str]]] = defaultdict(Counter)
    for error in errors:
        mistakes[_connective_group(error)][error.gold, error.predicted] += 1
    labels = commonest_labels(scores.all.confusion)
    return TEMPLATES.get_template("report.html").generate(
        gold_name=gold_name,
        predicted_name=predicted_name,
        scheme=evaluation.scheme,
        view_name=evaluation.view_name,
        titles=SUBSETS,
        scores=scores,
        senses=sorted({sense for subset in scores.subsets().values() for sense in subset.senses}),
        labels=sorted(labels[:MOST_LABELS], key=lambda label: (label == NOTHING, label)),
        all_labels=len(labels),
        row_totals=Counter(verdict.gold for verdict in verdicts),
        connectives=sorted(connectives.items(), key=lambda counted: (-counted[1], counted[0])),
        mistakes=dict(mistakes),
        errors=errors,
        nothing=NOTHING,
        connective_group=_connective_group,
        unpack=unpack,
    )


def _connective_group(verdict: Verdict) -> str:
    assert verdict.relation is not None
    return plain_connective(unpack(verdict.relation.packed).connective) or "(no connective)"
