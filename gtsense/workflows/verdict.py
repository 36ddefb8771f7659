"""Test whether a search's winner beats the preset's values by more than noise."""

from collections.abc import Sequence

from gtsense.model.components import kind_of
from gtsense.scoring.significance import FEWEST_UNITS, LEVEL, RelationCounts, compare_counts

WORTH_KNOWING = 0.01  # where a gain of this size can't be ruled out, the data are too few
UNSEEN = 3  # two systems that agree on n relations may still differ on 3 in n of others


def verdict(
    network: str,
    default: Sequence[RelationCounts],
    best: Sequence[RelationCounts],
    rivals: int,
    folds: int | None,
) -> str:
    """Say it in words. The same relations chose the winner, so p is multiplied by `rivals`, the other trials."""
    result = compare_counts(default, best)
    p_value, (low, high) = min(1, max(result.p_value, 0.0001) * rivals), result.interval
    measure = kind_of(network).measure
    where = f"held out in {folds} folds" if folds else "of dev"
    figures = (
        f"On {result.relations:,} relations {where}, the winner's {measure} is {result.f1_b:.4f} against "
        f"{result.f1_a:.4f}: {result.difference:+.4f}, {LEVEL:.0%} interval [{low:+.4f}, {high:+.4f}], "
        f"p = {p_value:.4f}{f' as the best of {rivals}' * (rivals > 1)}."
    )
    if low == high == 0:
        figures = f"Of {result.relations:,} relations {where}, the two get as many right."
    if p_value < 1 - LEVEL and result.relations >= FEWEST_UNITS:
        if result.difference > 0:
            return f"The winner beats the preset's values by more than noise. {figures}"
        return f"The winner is behind the preset's values by more than noise. {figures} Try --objective f1."
    if max(high, UNSEEN / max(result.relations, 1)) < WORTH_KNOWING:
        return f"The winner does not beat the preset's values by more than noise. {figures}"
    unsure = "is too small to tell whether the winner beats the preset's values by more than noise"
    if folds:
        return f"Even all of train {unsure}. {figures}"
    return f"Dev {unsure}. {figures} --folds 5 would test it on all of train."
