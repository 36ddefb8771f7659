"""PDTB-3's senses, as the shared task's fifteen or at their own second level."""

import re

from gtsense.senses import ENGLISH

# Each second-level sense and its name in the shared task, if it has one.
LEVEL_2 = {
    "Temporal.Synchronous": "Temporal.Synchrony",
    "Temporal.Asynchronous": "Temporal.Asynchronous",
    "Contingency.Cause": "Contingency.Cause",
    "Contingency.Cause+Belief": "Contingency.Cause",
    "Contingency.Cause+SpeechAct": "Contingency.Cause",
    "Contingency.Negative-cause": "Contingency.Cause",
    "Contingency.Condition": "Contingency.Condition",
    "Contingency.Condition+SpeechAct": "Contingency.Condition",
    "Contingency.Negative-condition": "Contingency.Condition",
    "Contingency.Negative-condition+SpeechAct": "Contingency.Condition",
    "Contingency.Purpose": None,
    "Comparison.Concession": "Comparison.Concession",
    "Comparison.Concession+SpeechAct": "Comparison.Concession",
    "Comparison.Contrast": "Comparison.Contrast",
    "Comparison.Similarity": None,
    "Expansion.Conjunction": "Expansion.Conjunction",
    "Expansion.Disjunction": "Expansion.Alternative",
    "Expansion.Equivalence": "Expansion.Restatement",
    "Expansion.Exception": "Expansion.Exception",
    "Expansion.Instantiation": "Expansion.Instantiation",
    "Expansion.Level-of-detail": "Expansion.Restatement",
    "Expansion.Manner": None,
    "Expansion.Substitution": "Expansion.Alternative.Chosen alternative",
    "EntRel": "EntRel",
    "Hypophora": None,
}
_SECOND = {sense.lower(): sense for sense in LEVEL_2}
_FIRST = {sense.lower(): sense for sense in ("Temporal", "Contingency", "Comparison", "Expansion")}
_FULL = {sense.lower(): sense for sense in ENGLISH.senses}
_QUALIFIER = re.compile(r"\+(belief|speechact)")
_GLOSS = re.compile(r"\([^()]*\)|\[[^\[\]]*\]")


class NoSense(Exception):
    """Why a label has no place in the output."""


def convert_sense(label: str, level_2: bool) -> str:
    levels = "".join(_GLOSS.sub("", label).lower().split()).split(".")
    name = ".".join(levels[:2])
    if name == "norel":
        raise NoSense("NoRel")
    if name in _FIRST:
        if level_2:
            raise NoSense(f"{_FIRST[name]} has no second level")
        return _FIRST[name]
    second = _SECOND.get(name) or _SECOND.get(_QUALIFIER.sub("", name))
    if second is None:
        raise NoSense(f"unknown sense {label!r}")
    if level_2:
        return second
    sense = LEVEL_2[second]
    if sense is None:
        raise NoSense(f"{second} has no CoNLL sense")
    if len(levels) < 3 or sense in ENGLISH.senses or re.match(r"arg[12]-as-", levels[2]):
        return sense
    third = _QUALIFIER.sub("", levels[2]).replace("negresult", "result")
    if full := _FULL.get(f"{sense.lower()}.{third}"):
        return full
    raise NoSense(f"unknown sense {label!r}")
