"""Rates of relations per 1,000 words with their intervals, and the differences between groups.

The document is the unit: a variance comes from the jackknife, which leaves out one document at a time.
"""

from typing import NamedTuple

import numpy as np
from scipy import stats

PER = 1000  # words
ALPHA = 0.05


class Rates(NamedTuple):
    """One group's rates. Each array has a value for each thing that was counted."""

    rate: np.ndarray
    low: np.ndarray
    high: np.ndarray
    variances: (
        np.ndarray
    )  # a row for what comes from the documents, and one for a sample of the model's errors
    words: np.ndarray  # that each of the two rests on
    freedom: int  # the degrees of freedom


class Differences(NamedTuple):
    """One group's rates minus another's. The intervals and p-values allow for the number of comparisons."""

    difference: np.ndarray
    low: np.ndarray
    high: np.ndarray
    p: np.ndarray


def plain_rates(words: np.ndarray, counts: np.ndarray) -> Rates:
    """From at least two documents' words, and a row of counts for each.

    The interval is Korn and Graubard's (1998): Poisson's exact one, for as many words as the documents are worth
    given how much they differ. Unlike a bootstrap's, it holds for a sense that is rare or was never seen.
    """
    rate, without_each = _ratio(words, counts)
    one = PER / words.sum()  # what one more relation would add
    variance = np.maximum(_jackknife(without_each), rate * one)
    freedom = len(words) - 1
    step = np.divide(variance, rate, out=np.full(len(rate), one), where=rate > 0)
    step *= (stats.t.isf(ALPHA / 2, freedom) / stats.norm.isf(ALPHA / 2)) ** 2
    low = np.nan_to_num(stats.gamma.ppf(ALPHA / 2, rate / step)) * step
    high = stats.gamma.isf(ALPHA / 2, rate / step + 1) * step
    variances = np.array([np.maximum(variance, one**2), np.zeros(len(rate))])
    return Rates(rate, low, high, variances, np.full(2, words.sum()), freedom)


def corrected_rates(words: np.ndarray, counts: np.ndarray, sample: np.ndarray, right: np.ndarray) -> Rates:
    """The true rates, from a model's `counts` and the `right` ones of a random sample of at least two documents.

    This is prediction-powered inference (Angelopoulos et al. 2023): the model's rate in all the documents, plus
    its error in the sample. `sample` has the documents' places, in the order of `right`.
    """
    if len(sample) == len(words):
        return plain_rates(words[sample], right)
    found, _ = _ratio(words, counts)
    error, error_without = _ratio(words[sample], right - counts[sample])
    rate, unchecked = found + error, 1 - len(sample) / len(words)

    # The variance is that of the true rate had every document been corrected, plus that of the sampled error.
    whole = plain_rates(words[sample], right).variances[0] * (1 - unchecked)
    one = PER / words[sample].sum()
    # A small sample may show no error at all, so one missed and one spurious relation are allowed for.
    sampling = (_jackknife(error_without) + 2 * one**2) * unchecked
    rate, freedom = np.maximum(rate, 0), len(sample) - 1
    margin = stats.t.isf(ALPHA / 2, freedom) * np.sqrt(whole + sampling)
    variances, sizes = np.array([whole, sampling]), np.array([words.sum(), words[sample].sum()])
    return Rates(rate, np.maximum(rate - margin, 0), rate + margin, variances, sizes, freedom)


def differences(first: Rates, second: Rates, comparisons: int) -> Differences:
    """Welch's test, with Bonferroni's correction: an interval leaves out 0 just where p is below 0.05.

    A small group that lacks a sense by chance also seems not to vary. So the variance is at least the pooled one,
    which the difference would have if the groups were alike.
    """
    difference, ratio = first.rate - second.rate, first.words / second.words
    own, other = first.variances.sum(axis=0), second.variances.sum(axis=0)
    freedom = (own + other) ** 2 / (own**2 / first.freedom + other**2 / second.freedom)
    variance = np.maximum(own + other, ratio @ first.variances + 1 / ratio @ second.variances)
    margin = stats.t.isf(ALPHA / 2 / comparisons, freedom) * np.sqrt(variance)
    p = 2 * stats.t.sf(np.abs(difference) / np.sqrt(variance), freedom)
    return Differences(difference, difference - margin, difference + margin, np.minimum(p * comparisons, 1))


def _ratio(words: np.ndarray, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rates, and a row of them with each document left out."""
    total, all_words = counts.sum(axis=0), words.sum()
    return PER * total / all_words, PER * (total - counts) / (all_words - words)[:, None]


def _jackknife(without_each: np.ndarray) -> np.ndarray:
    return (len(without_each) - 1) * without_each.var(axis=0)
