"""The head of a modified connective: `after` in `two weeks after`.

The official scorer looks up each phrase of the PDTB in a table. These rules give those phrases the same heads.
"""

import re

_FOCUS = (
    "almost|apparently|at least|back|especially|even|ever|except|immediately|in large part|in part|just|largely|"
    "mainly|merely|not|only|particularly|partly|perhaps|presumably|primarily|reportedly|right|shortly|simply|"
    "sometimes|soon|typically,?|usually"
)
_FOCUSED = (
    "as a result|as long as|as soon as|after|afterwards?|as|because|before|if|simultaneously|since|still|then|"
    "thereafter|though|until|when|while"
)
_TIME = "minute|hour|day|week|month|year|decade"
# What the groups match is the head.
_MODIFIED = [
    re.compile(pattern)
    for pattern in (
        rf"(?:(?:{_FOCUS}) )+({_FOCUSED})",
        rf"(?:.*\b(?:{_TIME})s?(?: or two| and a half)?|long|some time) (after|before|later)",
        r"(?:as|so) (much as)",
        r"in the (meantime|meanwhile)",
        r"(if) only",
        r"(later) on",
        r"since (before)",
        r"(in) stark (contrast)",
    )
]


def head(words: list[str]) -> list[int]:
    """The places of the head's words among a connective's, given in lower case. Most are their own head."""
    phrase = " ".join(words)
    for pattern in _MODIFIED:
        if found := pattern.fullmatch(phrase):
            parts = ((phrase.count(" ", 0, found.start(n)), it) for n, it in enumerate(found.groups(), 1))
            return [first + at for first, part in parts for at in range(len(part.split()))]
    return list(range(len(words)))
