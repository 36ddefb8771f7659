"""Each argument's tense, negation and length, and the words that both share. It needs no parser."""

from gtsense.model.features.resources import Resources
from gtsense.model.features.text import Words

_VERBS = {
    "past": "was were had did wasn't weren't hadn't didn't said went came got took made saw began became told",
    "present": "is are am 's 're 'm does do isn't aren't doesn't don't",
    "perfect": "has have 've hasn't haven't",
    "future": "will 'll won't shall gonna",
    "modal": "can could may might must should can't couldn't shouldn't",
    "would": "would 'd wouldn't",
}
TENSES = {verb: tense for tense, verbs in _VERBS.items() for verb in verbs.split()}
NEGATIONS = frozenset(["not", "no", "never", "nothing", "none", *(verb for verb in TENSES if "n't" in verb)])


def _tense(words: list[str]) -> str:
    for word in words:
        if word in TENSES:
            return TENSES[word]
        if word[-2:] == "ed" and len(word) > 4:
            return "past"
    return "none"


def extract(text: Words, resources: Resources) -> list[str]:
    first, second = text.lower1, text.lower2
    tense1, tense2 = _tense(first), _tense(second)
    shared = sum(len(word) > 3 for word in set(first).intersection(second))
    names = [
        f"tense1={tense1}",
        f"tense2={tense2}",
        f"tenses={tense1},{tense2}",
        f"negated={not NEGATIONS.isdisjoint(first)},{not NEGATIONS.isdisjoint(second)}",
        f"length1={len(first).bit_length()}",
        f"length2={len(second).bit_length()}",
        f"shared={min(shared, 3)}",
    ]
    return names + [f"{name}|{text.head}" for name in names] if text.head else names
