"""Which language a text is in, where that is sure."""

import re
from functools import cache
from typing import Any

from gtsense.core.errors import doing
from gtsense.text.language_codes import ENGLISH, code_of

SHORTEST_ASCII, SHORTEST_OTHER = 30, 16  # bytes of UTF-8: a few Chinese characters are enough
SAMPLED = 400  # characters from each of a long text's beginning, middle and end
LIKELY = 0.3  # the best language's chance, which close relatives may share
SURE = 1000  # times as likely as the expected language

_OTHER_LETTER = re.compile(r"[^\W\0-\x7f]")
# Common in English, and words of no other widely written language.
_ENGLISH_WORDS = frozenset(
    """the and that with this they were you it its it's she his him from which would what there their
    when because could should about than these those who your our into does don't I'm only other
    very after if have being how why them said know think many much through between before
    while where then made two each The And That This They You It It's She What There When But""".split()  # noqa: SIM905
)
_TITLE_WORDS = frozenset(("the", "The", "and"))  # any language may name "The Lord of the Rings"
_OUTSIDE_A_TITLE = re.compile(r"(?:[Tt]he|and) [a-z]")


def language_of(text: str, expected: str = ENGLISH) -> str | None:
    """The expected language if the text is plainly in it, another if it is surely in that, and else None."""
    if len(text) > 3 * SAMPLED:
        middle = (len(text) - SAMPLED) // 2
        text = f"{text[:SAMPLED]} {text[middle : middle + SAMPLED]} {text[-SAMPLED:]}"
    if expected == ENGLISH and _is_plainly_english(text):
        return ENGLISH
    if len(content := text.encode(errors="replace")) < (SHORTEST_ASCII if text.isascii() else SHORTEST_OTHER):
        return None
    ranked = _detector().rank(content)
    (best, chance), chances = ranked[0], dict(ranked)
    if chance < LIKELY or best == "zxx" or expected not in chances:  # zxx stands for no language
        return None
    return expected if best == expected else code_of(best) if chance > SURE * chances[expected] else None


def _is_plainly_english(text: str) -> bool:
    """Spares most rows the detector, which takes as long for one as `builtin:fast` takes to label it."""
    needed = min(len(text), 800) // 120 + 1
    if not text.isascii() and _OTHER_LETTER.search(text):  # a title may be quoted in English
        needed += 3
    found = _ENGLISH_WORDS.intersection(text.split())
    return len(found) >= needed and not (found <= _TITLE_WORDS and not _OUTSIDE_A_TITLE.search(text))


@cache
def _detector() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    with doing("unpack the language detector among the temporary files (--language does without it)"):
        return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
