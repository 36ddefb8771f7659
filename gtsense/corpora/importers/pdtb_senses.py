"""A PDTB-3 label as one of the shared task's fifteen senses, at its second level, or in full."""

import re

from gtsense.core.senses import ENGLISH, OWN, PDTB3, Spelling, at_level
from gtsense.core.senses.spelling import QUALIFIER

LEVEL_2 = "level-2"
# PDTB-3's second-level senses that the scheme pdtb3 does without, and the sense that each is a kind of.
_FINER = {
    "Contingency.Cause+Belief": "Contingency.Cause",
    "Contingency.Cause+SpeechAct": "Contingency.Cause",
    "Contingency.Negative-cause": "Contingency.Cause",
    "Contingency.Condition+SpeechAct": "Contingency.Condition",
    "Contingency.Negative-condition+SpeechAct": "Contingency.Negative-condition",
    "Comparison.Concession+SpeechAct": "Comparison.Concession",
}
_GDTB_SLIPS = {
    "cmparison": "comparison",
    "arg1-as-except": "arg1-as-excpt",
    "arg2-as-except": "arg2-as-excpt",
}
_SECOND = {sense.lower(): sense for sense in (*_FINER, *(at_level(it, 2) for it in PDTB3.senses))}
_FIRST = {at_level(sense, 1).lower(): at_level(sense, 1) for sense in PDTB3.senses if "." in sense}
_FULL = {sense.lower(): sense for sense in ENGLISH.senses}
_spell = Spelling(PDTB3).known
_GLOSS = re.compile(r"\([^()]*\)|\[[^\[\]]*\]")


class NoSense(Exception):
    """Why a label has no place in the output."""


def convert_sense(label: str, senses: str) -> str:
    """`senses` is conll-en, level-2, pdtb3 or own."""
    levels = "".join(_GLOSS.sub("", label).lower().split()).split(".")
    if senses not in (PDTB3.name, OWN):
        return _coarse(label, levels, senses == LEVEL_2)
    sense = ".".join(_GDTB_SLIPS.get(level, level) for level in levels)
    sense = _spell(sense if senses == OWN else QUALIFIER.sub("", sense))
    if PDTB3.expand(sense):
        return sense
    if senses == OWN:
        return label
    raise NoSense(f"pdtb3 lacks {label!r}, which --senses own keeps")


def _coarse(label: str, levels: list[str], level_2: bool) -> str:
    name = ".".join(levels[:2])
    if name == "norel":
        raise NoSense("NoRel")
    if name in _FIRST:
        if level_2:
            raise NoSense(f"{_FIRST[name]} has no second level")
        return _FIRST[name]
    second = _SECOND.get(name) or _SECOND.get(QUALIFIER.sub("", name))
    if second is None:
        raise NoSense(f"unknown sense {label!r}")
    if level_2:
        return second
    sense = PDTB3.counterpart(_FINER.get(second, second), ENGLISH)
    if sense is None:
        raise NoSense(f"{second} has no CoNLL sense")
    if len(levels) < 3 or sense in ENGLISH.senses or re.match(r"arg[12]-as-", levels[2]):
        return sense
    third = QUALIFIER.sub("", levels[2]).replace("negresult", "result")
    if full := _FULL.get(f"{sense.lower()}.{third}"):
        return full
    raise NoSense(f"unknown sense {label!r}")
