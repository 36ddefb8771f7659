"""Whether each argument asks something. Normalisation drops a closing question mark, so this reads the text."""

import re

from gtsense.model.features.resources import Resources
from gtsense.model.features.text import Words

_ENDS_ASKING = re.compile(r"[?？]\W*\Z")


def _asks(text: str) -> str:
    if "?" not in text and "？" not in text:
        return ""
    return "end" if _ENDS_ASKING.search(text[-20:]) else "inside"


def extract(text: Words, resources: Resources) -> list[str]:
    if not (first := _asks(text.relation.arg1.text)):
        return []
    opening = text.lower2[0] if text.lower2 else ""
    return ["asks", f"where={first}", f"second={_asks(text.relation.arg2.text)}", f"answer={opening}"]
