import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from gtsense.core.errors import GtsenseError, UsageError
from gtsense.core.relation import Prediction, Relation, Span
from gtsense.core.senses import ENGLISH, own_scheme
from gtsense.scoring import score, score_labels
from gtsense.scoring.calibration import expected_calibration_error
from gtsense.scoring.compact import compact
from gtsense.scoring.gold import check_gold
from gtsense.scoring.lookup import connective_lookup
from gtsense.scoring.pairs import evaluate_pairs
from gtsense.scoring.significance import compare_systems
from scripts.evaluate import accuracy_by_share_kept

REASON, RESULT, CONTRAST = "Contingency.Cause.Reason", "Contingency.Cause.Result", "Comparison.Contrast"


def conll(id, *senses, type="Implicit", at=None):
    at = id if at is None else at
    return Relation(Span("a", (2 * at,)), Span("b", (2 * at + 1,)), doc="d", id=id, type=type, senses=senses)


def row(text, sense, connective=None, **fields):
    return replace(Relation.from_text(text, "b", connective), senses=(sense,), **fields)


def guesses(*senses):
    return [Prediction(sense, 1.0, {}) for sense in senses]


def test_a_second_gold_sense_is_right_and_counts_under_the_prediction():
    scores = score([conll(0, REASON, RESULT), conll(1, RESULT)], [conll(0, RESULT), conll(1, REASON)])
    assert scores.all.f1 == 0.5
    assert scores.all.confusion == {(RESULT, RESULT): 1, (RESULT, REASON): 1}


def test_a_sense_that_no_gold_relation_has_lowers_only_recall():
    scores = score([conll(0, REASON), conll(1, REASON)], [conll(0, REASON), conll(1, CONTRAST)]).all
    assert (scores.precision, scores.recall, scores.accuracy) == (1, 0.5, 0.5)


def test_a_partial_gold_sense_is_skipped_with_its_prediction():
    scores = score([conll(0, REASON), conll(1, "Comparison")], [conll(0, REASON), conll(1, REASON)]).all
    assert (scores.f1, scores.gold, scores.predicted) == (1, 1, 1)


def test_of_two_predictions_for_the_same_arguments_the_last_counts():
    gold, predicted = [conll(0, REASON), conll(1, REASON, at=0)], [conll(1, REASON, at=0), conll(0, RESULT)]
    assert score(gold, predicted, mode="scorer").all.recall == 0
    assert score(gold, predicted).all.recall == 1  # this mode sorts by ID first


def test_only_the_scorer_mode_goes_by_the_predicted_type():
    gold, predicted = [conll(0, REASON, type="Explicit")], [conll(0, REASON)]
    assert score(gold, predicted).explicit.recall == 1
    assert score(gold, predicted, mode="scorer").explicit.recall == 0


def test_only_the_scorer_mode_takes_missing_and_stray_predictions():
    gold, predicted = [conll(0, REASON), conll(1, REASON)], [conll(n, REASON) for n in (0, 2, 3, 4)]
    scores = score(gold, predicted, mode="scorer").all
    assert (scores.precision, scores.recall) == (0.25, 0.5)
    with pytest.raises(GtsenseError, match=r"no prediction for ID 1.*--mode scorer"):
        score(gold, predicted)


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (conll(1, REASON, RESULT), "2 senses"),
        (conll(1), "0 senses"),
        (conll(1, "Comparison"), "valid output"),
        (conll(1, REASON, type="NoRel"), "Type 'NoRel'"),
    ],
)
def test_the_supplementary_mode_refuses_an_invalid_output(answer, message):
    with pytest.raises(GtsenseError, match=message):
        score([conll(0, REASON), conll(1, REASON)], [conll(0, REASON), answer])


@pytest.mark.parametrize(
    ("gold", "predicted"),
    [
        ([conll(0, "Causation"), conll(1, "EntRel")], guesses(REASON, "EntRel")),
        ([row("x", "cause"), row("y", "other")], guesses(REASON, CONTRAST)),
        ([row("x", REASON), row("y", CONTRAST)], guesses("cause", "other")),
        ([row(text, "contrast", direction="1<2") for text in "xy"], guesses(CONTRAST, REASON)),
    ],
)
def test_a_model_of_another_scheme_gets_a_message_and_no_score(gold, predicted):
    with pytest.raises(GtsenseError, match="don't fit the gold senses"):
        score(gold, predicted)


@pytest.mark.parametrize(("senses", "f1"), [((REASON, ""), 0.5), (("", ""), 0)])
def test_a_prediction_without_a_label_lowers_precision_and_recall(senses, f1, caplog):
    scores = score([conll(0, REASON), conll(1, REASON)], guesses(*senses)).all
    assert (scores.precision, scores.recall) == (f1, f1) and "have no label" in caplog.text


def test_mistaken_calls_get_a_message():
    with pytest.raises(GtsenseError, match="no senses"):
        score([conll(0)], guesses(REASON))
    with pytest.raises(GtsenseError, match="1 gold relations and 2 predictions"):
        score([conll(0, REASON)], guesses(REASON, REASON))
    with pytest.raises(UsageError, match="supplementary or scorer"):
        score([conll(0, REASON)], guesses(REASON), mode="official")


def test_senses_names_the_scheme_and_a_bad_name_gets_the_choices():
    gold, predicted = [conll(0, REASON), conll(1, "Comparison")], guesses(REASON, REASON)
    assert [score(gold, predicted, senses=name).all.gold for name in (None, "conll-en", "own")] == [1, 1, 2]
    with pytest.raises(UsageError, match="pdtb: choose from conll-en, conll-zh, pdtb3, own"):
        score(gold, predicted, senses="pdtb")


def test_own_labels_are_one_whatever_their_case_and_f1_is_accuracy():
    gold = [row("x", "Cause"), row("y", " Cause "), row("z", "Temporal"), row("w", "Temporal")]
    scores = score(
        [row("v", "cause"), *gold], guesses("cause", "CAUSE", "Cause", "temporal", "unheard of")
    ).all
    assert (scores.f1, scores.accuracy) == pytest.approx((0.8, 0.8))
    assert list(scores.senses) == ["Cause", "Temporal", "unheard of"]


def test_rows_pair_by_text_and_repeated_rows_count_each_by_itself():
    gold = [row("=x", "p"), row("y", "p"), row("y", "q")]
    assert score(gold, [row("y", "p"), row("y", "q"), row("'=x", "p")]).all.f1 == 1
    with pytest.raises(GtsenseError, match="the first is relation 1"):
        score(gold, gold[1:])
    assert score(gold, gold[1:], mode="scorer").all.recall == pytest.approx(2 / 3)


def test_the_explicit_subset_goes_by_type_and_else_by_connective():
    gold = [row("x", "p", "so"), row("y", "p", "that is why", type="AltLex"), row("z", "p")]
    scores = score_labels(gold, ["p", "q", "p"], own_scheme("pq"))
    assert (scores.explicit.f1, scores.non_explicit.f1) == (1, 0.5)


@given(st.lists(st.tuples(*[st.sampled_from(ENGLISH.senses)] * 2, st.booleans()), min_size=1))
def test_training_and_the_command_line_agree(rows):
    types = {True: "Explicit", False: "Implicit"}
    gold = [conll(n, sense, type=types[explicit]) for n, (sense, _, explicit) in enumerate(rows)]
    senses = [sense for _, sense, _ in rows]
    output = [conll(n, sense) for n, sense in enumerate(senses)]
    assert score_labels(gold, senses, ENGLISH) == score(gold, reversed(output))


def test_the_lookup_reads_the_connective_in_the_text_and_never_the_inserted_one():
    train = [row("x", "cause", "So"), row("x", "contrast", "but"), row("x", "contrast", "yet")]
    train += [row("x", "entity"), row("x", "entity"), row("x", "cause", inserted="so")]
    asked = [row("x", "", "so"), row("x", "", "unseen"), row("x", "", inserted="so")]
    assert connective_lookup(train, asked) == ["cause", "contrast", "entity"]


def test_calibration_error_is_the_weighted_gap_of_each_bin():
    assert expected_calibration_error([0.75] * 4, [1, 1, 1, 0]) == 0
    assert expected_calibration_error([1.0, 1.0, 1.0, 0.2], [1, 1, 0, 1]) == pytest.approx((1 + 0.8) / 4)


def test_a_threshold_keeps_the_surest_predictions_and_their_ties():
    kept = accuracy_by_share_kept([0.5, 0.9, 0.5, 0.1], [False, True, True, False], [0.25, 0.5, 1])
    assert kept == [(0.25, 0.9, 1), (0.75, 0.5, pytest.approx(2 / 3)), (1, 0.1, 0.5)]


def evaluated(gold, answers, mode="supplementary"):
    return evaluate_pairs(check_gold(compact(gold)), compact(answers), mode)


def compared(both, only_a, only_b, neither, **options):
    rights = [(1, 1)] * both + [(1, 0)] * only_a + [(0, 1)] * only_b + [(0, 0)] * neither
    gold = [row("x", "pq"[n % 2]) for n in range(len(rights))]
    systems = [
        evaluated(gold, guesses(*("pq"[(n + 1 - right) % 2] for n, right in enumerate(side))))
        for side in zip(*rights, strict=True)
    ]
    return compare_systems(*systems, **options)


def test_the_bootstrap_agrees_with_the_normal_approximation_for_paired_data():
    result = compared(500, 80, 105, 315).subsets["all"]
    error = ((0.185 - 0.025**2) / 1000) ** 0.5
    assert (result.f1_a, result.f1_b) == pytest.approx((0.58, 0.605))
    assert result.interval == pytest.approx((0.025 - 1.96 * error, 0.025 + 1.96 * error), abs=0.002)
    assert result.p_value == pytest.approx(0.066, abs=0.012)


def test_equal_systems_and_empty_subsets_show_no_difference():
    for result in compared(30, 0, 0, 20).subsets.values():
        assert (result.difference, result.interval, result.p_value) == (0, (0, 0), 1)


def test_the_seed_alone_decides_the_resamples():
    first, again, other = (compared(50, 8, 12, 30, seed=seed).subsets for seed in (1, 1, 2))
    assert first == again != other


def test_the_bootstrap_counts_missing_and_stray_predictions():
    gold = [conll(n, REASON) for n in range(100)]
    sloppy = gold[:50] + [conll(n, REASON) for n in range(100, 150)]
    systems = [evaluated(gold, answers, "scorer") for answers in (gold, sloppy)]
    result = compare_systems(*systems).subsets["all"]
    assert -0.62 < result.interval[0] < result.difference == -0.5 < result.interval[1] < -0.38
