"""Which language a sample of text is in. It decides nothing but a warning."""

from collections.abc import Iterable
from functools import cache
from typing import Any

from gtsense.text.language_codes import ENGLISH, code_of

FEWEST, MOST = 60, 4000  # characters
SURE = 0.99

_ENGLISH_WORDS = frozenset(
    ["the", "and", "of", "it", "that", "you", "with", "this", "they", "were", "have", "she"]
)


def sample_of(texts: Iterable[str]) -> str:
    sample = ""
    for text in texts:
        if len(sample := f"{sample} {text[:MOST]}") >= MOST:
            break
    return sample


def language_of(sample: str, expected: str) -> str | None:
    """The sample's language where that is clearly another, and else the expected one. None if it is too short."""
    if sum(map(str.isalpha, sample)) < FEWEST:
        return None
    words = sample.lower().split()
    # The library takes half a second to load, which is longer than many jobs.
    if expected == ENGLISH and 20 * sum(word in _ENGLISH_WORDS for word in words) >= len(words):
        return expected
    if expected not in _identifier().labels:
        return expected
    found, chance = _identifier().classify(sample.encode(errors="replace").decode())
    return code_of(found) if chance >= SURE and found != "zxx" else expected


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
