"""English connectives, and finding one at the start of a text."""

import re
from functools import lru_cache


def phrases(text: str) -> frozenset[str]:
    return frozenset(phrase.strip() for phrase in text.split(","))


# These link clauses wherever they open one.
PLAIN = phrases(
    """accordingly, additionally, after, afterward, afterwards, also, alternatively, although, and, as,
    as a consequence, as a result, as if, as long as, as soon as, as though, because, before, but, by comparison,
    by contrast, consequently, conversely, even if, even though, even when, eventually, finally, for example,
    for instance, furthermore, hence, however, if, in addition, in case, in contrast, in fact, in other words,
    in particular, in the meantime, indeed, insofar as, instead, instead of, lest, likewise, meanwhile, moreover,
    namely, nevertheless, nonetheless, nor, now that, on the contrary, on the other hand, once, or, otherwise,
    previously, provided that, rather than, similarly, simultaneously, since, so, so that, specifically,
    subsequently, then, thereafter, thereby, therefore, though, thus, till, ultimately, unless, until, when,
    whenever, whereas, while, whilst, yet"""
)
# These often open a clause in another use ("Later trains are slower"), so they need their comma.
BEFORE_A_COMMA = phrases(
    """after all, after that, again, as well, at the same time, before that, besides, earlier, even so, further,
    in short, in sum, in the end, in turn, later, next, overall, plus, rather, regardless, still, that is"""
)
# Openings that only look like a connective.
LOOKALIKES = phrases(
    """as a child, as for, as of, as many, as much, as to, as usual, as well as, once again, once more, once upon,
    so far, so many, so much, yet again, yet another"""
)
MODIFIERS = phrases(
    "even, only, just, especially, partly, mainly, largely, simply, shortly, soon, long, ever"
)


def _any_of(choices: frozenset[str]) -> str:
    longest_first = sorted(choices, key=lambda phrase: (-len(phrase), phrase))
    return "|".join(phrase.replace(" ", r"\s+") for phrase in longest_first)


@lru_cache
def _opening() -> re.Pattern[str]:
    modified = rf"(?:{_any_of(MODIFIERS)})\s+(?:after|as|because|before|if|since|then|when|while)"
    return re.compile(
        rf"\W*+(?!(?:{_any_of(LOOKALIKES)})\b)"
        rf"((?:{_any_of(BEFORE_A_COMMA)})(?=\s*,)|{_any_of(PLAIN)}|{modified})(?![\w'’-])[\s,:;]*",
        re.IGNORECASE,
    )


def split_connective(text: str) -> tuple[str, str]:
    """The connective that opens the text, or an empty string, and the rest of the text."""
    found = _opening().match(text)
    return (found[1], text[found.end() :]) if found else ("", text)
