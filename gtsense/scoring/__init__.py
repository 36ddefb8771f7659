"""The official metric, and what is built on it."""

from collections.abc import Iterable, Sequence

from gtsense.relation import Prediction, Relation
from gtsense.scoring.evaluation import Evaluation, evaluate, format_of
from gtsense.scoring.pairing import pair_by_order
from gtsense.scoring.scores import Scores
from gtsense.senses import Scheme, Spelling, choose_scheme

__all__ = ["Scores", "score", "score_labels"]


def score(
    gold: Iterable[Relation],
    predicted: Iterable[Relation | Prediction],
    *,
    mode: str = "supplementary",
    senses: str | None = None,
) -> Scores:
    """Score predictions against gold relations, as `gtsense score` does.

    A classifier's predictions pair with the gold relations by order. Relations pair by their arguments,
    under the rules of the official sense-only track (`supplementary`) or of `scorer.py` (`scorer`).
    `senses` names the scheme, as `--senses` does; by default the gold relations decide.
    """
    gold = list(gold)
    return evaluate(gold, predicted, choose_scheme(gold, format_of(gold), senses), mode).scores()


def score_labels(gold: Sequence[Relation], senses: Sequence[str], scheme: Scheme) -> Scores:
    """Score one sense for each gold relation, in order, without checks or notices: for use in training."""
    spelling = Spelling(scheme)
    gold = [spelling.respell(relation) for relation in gold]
    return Evaluation(pair_by_order(gold, [spelling.of(sense) for sense in senses]), scheme).scores()
