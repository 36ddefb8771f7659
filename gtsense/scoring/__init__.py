"""The official metric, and what is built on it."""

from collections.abc import Iterable, Sequence

from gtsense.core.relation import Prediction, Relation
from gtsense.core.senses import Scheme, Spelling, at_level
from gtsense.scoring.entries import Entry, is_explicit, read_entries
from gtsense.scoring.evaluation import Evaluation, evaluate
from gtsense.scoring.gold import check_gold, in_view, partial_senses
from gtsense.scoring.pairing import pair_by_order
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
    checked = check_gold(read_entries(gold), senses, level=level)
    return evaluate(checked, read_entries(predicted, rows=checked.rows), mode).scores()


def score_labels(
    gold: Sequence[Relation], senses: Sequence[str], scheme: Scheme, level: int | None = None
) -> Scores:
    """Score one sense for each gold relation, in order, without checks or notices: for use in training."""
    spelling = Spelling(scheme)
    entries = in_view([Entry(tuple(it.senses), is_explicit(it)) for it in gold], scheme, spelling, level, {})
    labels = {sense for entry in entries for sense in entry.senses}
    partial = partial_senses(labels, [scheme], level, lenient=not scheme.conll)
    pairing = pair_by_order(entries, [spelling.of(at_level(sense, level)) for sense in senses])
    return Evaluation(pairing, scheme, level, partial).scores()
