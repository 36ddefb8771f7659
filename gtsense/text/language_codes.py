"""ISO 639 codes, each in its shortest form."""

import re
from contextlib import suppress
from pathlib import PurePath

from gtsense.core.errors import UsageError

ENGLISH = "en"
MANY = "mul"  # of a model that has no language of its own
NONE = ""  # no language's rules


def code_of(given: str) -> str:
    """`de` for `deu`, `GER` or `de-AT`. The codes for several languages and for an unknown one give NONE."""
    if given in (ENGLISH, NONE):
        return given
    from langcodes import Language

    with suppress(ValueError, AttributeError):
        if re.match(r"[A-Za-z]{2}", given.strip()) and (language := Language.get(given.strip())).is_valid():
            code = language.prefer_macrolanguage().language
            return code if code and code != MANY else NONE
    raise UsageError(f"--language {given!r} is no ISO 639 code. Give one such as de, deu or zh.")


def code_in_name(file: str) -> str:
    """The language that a DISRPT file's name begins with, as in deu.pdtb.pcc_dev.rels, or else NONE."""
    if named := re.fullmatch(
        r"([a-z]{3})\.(?:pdtb|rst|erst|sdrt|dep|iso)\..+\.rels(?:\.gz)?", PurePath(file).name
    ):
        with suppress(UsageError):
            return code_of(named[1])
    return NONE
