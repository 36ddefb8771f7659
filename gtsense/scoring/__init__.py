"""The official metric, and what is built on it."""

from collections.abc import Iterable, Sequence

from gtsense.relation import Prediction, Relation
from gtsense.scoring.entries import Entry, is_explicit, read_entries
from gtsense.scoring.evaluation import Evaluation, evaluate
from gtsense.scoring.gold import check_gold
from gtsense.scoring.pairing import pair_by_order
from gtsense.scoring.scores import Scores
from gtsense.senses import Scheme, Spelling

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
    checked = check_gold(read_entries(gold), senses)
    return evaluate(checked, read_entries(predicted, rows=checked.rows), mode).scores()


def score_labels(gold: Sequence[Relation], senses: Sequence[str], scheme: Scheme) -> Scores:
    """Score one sense for each gold relation, in order, without checks or notices: for use in training."""
    spelling = Spelling(scheme)
    entries = [spelling.respell(Entry(relation.senses, is_explicit(relation))) for relation in gold]
    return Evaluation(pair_by_order(entries, [spelling.of(sense) for sense in senses]), scheme).scores()
