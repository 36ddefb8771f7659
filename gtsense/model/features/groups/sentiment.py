"""Sentiment (paper, 2.2.1): whether VADER gives both arguments the same polarity."""

from functools import cache

from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

from gtsense.model.features.resources import Resources
from gtsense.model.features.text import Words
from gtsense.model.features.text.v1 import detokenise

NEUTRAL = 0.05  # VADER's own threshold

_analyser = cache(SentimentIntensityAnalyzer)


def _polarity(words: list[str]) -> int:
    compound = _analyser().polarity_scores(detokenise(words))["compound"]
    return (compound >= NEUTRAL) - (compound <= -NEUTRAL)


def extract(text: Words, resources: Resources) -> list[str]:
    return ["same" if _polarity(text.arg1) == _polarity(text.arg2) else "different"]
