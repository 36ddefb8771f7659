import numpy as np
import pytest
from scipy import stats

from gtsense.scoring.rates import corrected_rates, differences, plain_rates

TRIALS = 2000  # each is a column, so one call makes them all
TRUTH = 10


def documents(random, count, rate=TRUTH):
    """Their words, and counts that vary more than Poisson's, as writers differ."""
    words = random.integers(200, 1500, count).astype(float)
    return words, random.poisson(random.gamma(4, rate / 4, (count, TRIALS)) * words[:, None] / 1000)


def coverage(rates, truth=TRUTH):
    return np.mean((rates.low <= truth) & (truth <= rates.high))


def test_a_rate_is_of_all_the_words_and_no_mean_of_the_documents_rates():
    assert plain_rates(np.array([100.0, 900.0]), np.array([[5], [5]])).rate == pytest.approx([10])


def test_many_like_documents_get_poissons_exact_interval_even_for_a_sense_never_seen():
    rates = plain_rates(np.full(5000, 0.2), np.tile([0.002, 0], (5000, 1)))
    exact = [stats.chi2.ppf(0.025, 20) / 2, 0], [stats.chi2.ppf(0.975, 22) / 2, -np.log(0.025)]
    assert np.array([rates.low, rates.high]) == pytest.approx(np.array(exact), rel=1e-3)


@pytest.mark.parametrize(("rate", "most"), [(TRUTH, 0.98), (0.2, 1)])
def test_plain_intervals_cover_the_rate(rate, most):
    assert 0.935 < coverage(plain_rates(*documents(np.random.default_rng(0), 30, rate)), rate) <= most


def test_corrected_intervals_cover_the_truth_where_a_biased_models_own_do_not():
    random, sample = np.random.default_rng(0), np.arange(20)
    words, gold = documents(random, 300)
    found = random.binomial(gold, 0.7) + random.poisson(words[:, None] / 1000, gold.shape)
    corrected, alone = corrected_rates(words, found, sample, gold[sample]), plain_rates(words[:20], gold[:20])
    assert 0.935 < coverage(corrected) < 0.975 and coverage(plain_rates(words, found)) < 0.05
    assert corrected.rate.mean() == pytest.approx(TRUTH, abs=0.1)
    assert np.mean(corrected.high - corrected.low) < 0.7 * np.mean(alone.high - alone.low)


def test_with_every_document_corrected_the_model_has_no_say():
    words, gold = documents(np.random.default_rng(0), 5)
    order = np.array([3, 1, 0, 4, 2])
    corrected = corrected_rates(words, gold * 3, order, gold[order])
    assert all(map(np.allclose, corrected, plain_rates(words, gold)))


def test_like_groups_seldom_differ_in_any_of_many_comparisons_and_unlike_ones_do():
    random = np.random.default_rng(0)
    first, second, more = (plain_rates(*documents(random, 40, it)) for it in (TRUTH, TRUTH, 2 * TRUTH))
    assert 0.03 < np.mean(differences(first, second, 1).p < 0.05) < 0.065
    assert (differences(first, second, 10).p < 0.05).reshape(-1, 10).any(axis=1).mean() < 0.08
    found = differences(more, first, 10)
    assert np.mean(found.p < 0.05) > 0.9 and ((found.low > 0) == (found.p < 0.05)).all()


@pytest.mark.parametrize("rate", [0.5, 1, 3])
def test_a_small_group_that_lacks_a_rare_sense_by_chance_makes_no_finding(rate):
    random = np.random.default_rng(0)
    small, large = (plain_rates(*documents(random, it, rate)) for it in (10, 300))
    assert (differences(small, large, 20).p < 0.05).reshape(-1, 20).any(axis=1).mean() < 0.08
