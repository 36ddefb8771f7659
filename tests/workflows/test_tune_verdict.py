"""Whether a winner beats the defaults by more than noise."""

import pytest

from gtsense.core.senses import OWN, Scheme
from gtsense.corpora import load_corpus
from gtsense.scoring.compact import CompactRelation
from gtsense.scoring.gold import SenseView
from gtsense.scoring.pairing import pair_up
from gtsense.scoring.pairs import count_pairs
from gtsense.scoring.significance import RelationCounts, compare_counts, compare_systems
from gtsense.training.evaluation import score_relations
from gtsense.training.featurize import featurize
from gtsense.workflows.verdict import verdict
from tests.tiny import tiny_settings, write_documents, write_encoder


def systems(relations, gained, lost):
    """Half of the relations that they agree on are right."""
    pairs = [(0, 1)] * gained + [(1, 0)] * lost + [(n % 2, n % 2) for n in range(relations - gained - lost)]
    return [[RelationCounts(at, 0, pair[side], 1, 1) for at, pair in enumerate(pairs)] for side in (0, 1)]


def test_it_is_the_bootstrap_of_compare():
    a, b = systems(200, 21, 9)
    gold, scheme = [CompactRelation(("yes",), False)] * 200, Scheme(OWN, ("no", "yes"))
    predicted = ([CompactRelation((scheme.senses[it.right],)) for it in side] for side in (a, b))
    labelled = (count_pairs(pair_up(gold, it), SenseView(scheme, None)) for it in predicted)
    assert compare_counts(a, b) == compare_systems(*labelled).subsets["all"]


@pytest.mark.parametrize(
    ("relations", "gained", "lost", "rivals", "says"),
    [
        (200, 21, 9, 1, "The winner beats"),
        (200, 21, 9, 19, "Dev is too small"),  # one of nineteen would do as well by luck
        (200, 40, 5, 19, "The winner beats"),
        (200, 5, 40, 5, "The winner is behind"),
        (5000, 50, 48, 5, "The winner does not beat"),
        (60, 0, 0, 5, "Dev is too small"),  # though its interval has no width
        (4, 4, 0, 1, "Dev is too small"),
    ],
)
def test_the_verdict_allows_for_the_choice_of_the_winner_and_the_size_of_dev(
    relations, gained, lost, rivals, says
):
    text = verdict("explicit", *systems(relations, gained, lost), rivals, None)
    assert text.startswith(says) and ("--folds" in text) == ("too small" in says)
    assert (f"{(gained - lost) / relations:+.4f}" if gained else "as many right") in text


def test_a_cross_validated_sweep_is_not_told_to_use_folds():
    text = verdict("explicit", *systems(200, 10, 9), 5, 3)
    assert text.startswith("Even all of train") and "held out in 3 folds" in text and "--folds" not in text


def test_a_finders_relations_are_drawn_by_document():
    """All of its gain is in one of thirty, so another thirty might show none."""
    a, b = (
        [
            RelationCounts(at // 40, at, right, right, 1)
            for at in range(1200)
            for right in [at % 2 | (side and at < 40)]
        ]
        for side in (0, 1)
    )
    assert compare_counts(a, b).interval[0] == 0 < compare_counts(a, b).difference
    assert "F1 of its arguments" in verdict("finder", a, b, 1, None)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("preset", "component", "fold"),
    [("paper", "explicit", None), ("accurate", "non_explicit", (1, 3)), ("fast", "finder", (1, 3))],
)
def test_the_answers_add_up_to_the_score_that_training_saw(preset, component, fold, tmp_path):
    from gtsense.training.fitting import fit_component

    changes = {
        "vectors": "corpus",
        "finder": component == "finder",
        "finder.epochs": 12,
        "finder.learning_rate": 0.02,
    }
    settings = tiny_settings(preset, write_encoder(tmp_path / "encoder"), **changes)
    dataset, epochs = (
        featurize(load_corpus(str(write_documents(tmp_path / "data")), senses="own"), settings),
        [],
    )
    fit = fit_component(dataset, component, settings, tmp_path / "model", epochs.append, fold)
    right, found, gold = map(
        sum, [*zip(*score_relations(dataset, component, settings, tmp_path / "model", fold), strict=True)][2:]
    )
    seen = epochs[fit.best_epoch - 1].metrics.get("dev_f1_arguments_partial", fit.dev_f1)
    assert right and 2 * right / (found + gold) == pytest.approx(
        seen, abs=0.02 * (component == "finder") + 1e-9
    )
