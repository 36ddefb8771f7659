"""Score predicted senses and parsed documents against gold relations.

Pairs are matched in `pairs.py`, and parsed relations in `parsed.py`. Both fill an `Evaluation`, from which
come the tables, the test of significance and the report.
"""

from collections.abc import Iterable, Sequence

from gtsense.core.relation import Prediction, Relation
from gtsense.core.senses import Scheme, at_level
from gtsense.scoring.compact import CompactRelation, compact, is_explicit
from gtsense.scoring.gold import SenseView, check_gold, count_labels, partial_senses
from gtsense.scoring.pairing import pair_up
from gtsense.scoring.pairs import count_pairs, evaluate_pairs
from gtsense.scoring.scores import Scores

__all__ = ["Scores", "score", "score_labels"]


def score(
    gold: Iterable[Relation],
    predicted: Iterable[Relation | Prediction],
    *,
    mode: str = "supplementary",
    senses: str | None = None,
    level: int | None = None,
) -> Scores:
    """Score predictions against gold relations, as `gtsense score` does.

    A classifier's predictions pair with the gold relations by order. Relations pair by their arguments,
    under the rules of the official sense-only track (`supplementary`) or of `scorer.py` (`scorer`).
    `senses` and `level` name the scheme and depth, as their flags do; by default the gold relations decide.
    """
    checked = check_gold(compact(gold), senses, level=level)
    return Scores(**evaluate_pairs(checked, compact(predicted, by_text=checked.by_text), mode).by_measure())


def score_labels(
    gold: Sequence[Relation], senses: Sequence[str], scheme: Scheme, level: int | None = None
) -> Scores:
    """Score one sense for each gold relation, in order, without checks or notices: for use in training."""
    view = SenseView(scheme, level)
    relations = view.apply([CompactRelation(tuple(it.senses), is_explicit(it)) for it in gold])
    view.partial = partial_senses(count_labels(relations), [scheme], level, lenient=not scheme.conll)
    predicted = [CompactRelation((view.spell(at_level(sense, level)),)) for sense in senses]
    return Scores(**count_pairs(pair_up(relations, predicted), view).by_measure())
