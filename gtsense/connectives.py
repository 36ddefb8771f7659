"""English connectives: finding one at the start of a text, and the head of a modified one."""

import re
from functools import lru_cache


def _phrases(text: str) -> frozenset[str]:
    return frozenset(phrase.strip() for phrase in text.split(","))


# These link clauses wherever they open one.
PLAIN = _phrases(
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
BEFORE_A_COMMA = _phrases(
    """after all, after that, again, as well, at the same time, before that, besides, earlier, even so, further,
    in short, in sum, in the end, in turn, later, next, overall, plus, rather, regardless, still, that is"""
)
# Openings that only look like a connective.
LOOKALIKES = _phrases(
    """as a child, as for, as of, as many, as much, as to, as usual, as well as, once again, once more, once upon,
    so far, so many, so much, yet again, yet another"""
)
MODIFIERS = _phrases(
    "even, only, just, especially, partly, mainly, largely, simply, shortly, soon, long, ever"
)
HEADS = (PLAIN | BEFORE_A_COMMA | _phrases("except, despite, given, where, whether, until")) - _phrases(
    "after that, before that"
)
SYNONYMS = {
    "cause": "because",
    "cuz": "because",
    "cos": "because",
    "till": "until",
    "til": "until",
    "whilst": "while",
    "afterward": "afterwards",
    "&": "and",
    "if then": "if",
    "when then": "when",
    "either or": "or",
    "neither nor": "nor",
    "both and": "and",
    "not only but": "but also",
    "not only but also": "but also",
    "not just but": "but also",
    "not just but also": "but also",
}


def _any_of(phrases: frozenset[str]) -> str:
    longest_first = sorted(phrases, key=lambda phrase: (-len(phrase), phrase))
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


@lru_cache(maxsize=4096)
def head_of(connective: str) -> str:
    """The known connective within a modified one: `after` for `two days after`. Takes lower-case words."""
    if connective in SYNONYMS:
        return SYNONYMS[connective]
    words = connective.split()
    # Modifiers come first in English, so the head is the longest known phrase that ends last.
    for end in range(len(words), 0, -1):
        for start in range(max(0, end - 4), end):
            phrase = " ".join(words[start:end])
            if phrase in HEADS or phrase in SYNONYMS:
                return SYNONYMS.get(phrase, phrase)
    return connective
