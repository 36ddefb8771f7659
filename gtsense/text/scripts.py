"""Which scripts a text is written in."""

from collections import Counter
from collections.abc import Iterable
from unicodedata import name

COMMON = 0.02  # of the letters


def letters_by_script(words: Iterable[str]) -> Counter[str]:
    """Unicode names each letter after its script: LATIN, CYRILLIC, CJK."""
    scripts = Counter[str]()
    for letter, count in Counter("".join(words)).items():
        if letter.isalpha():
            scripts[name(letter, "").partition(" ")[0]] += count
    return scripts


def scripts_of(words: Iterable[str]) -> list[str]:
    counts = letters_by_script(words)
    return [script for script, count in counts.most_common() if count >= COMMON * counts.total()]
