"""Sense schemes: the table of them, how each spells a label, and which one a corpus has."""

from gtsense.core.senses.choosing import (
    choose_scheme,
    nearest_conll_scheme,
    own_scheme,
    schemes_of,
    translation,
)
from gtsense.core.senses.scheme import (
    CHINESE,
    CONLL_SCHEMES,
    ENGLISH,
    LEVELS,
    OWN,
    PDTB3,
    SCHEME_NAMES,
    SCHEMES,
    Scheme,
    at_level,
    check_level,
    depth,
    roles_of,
)
from gtsense.core.senses.spelling import Spelling, fold, listing

__all__ = [
    "CHINESE",
    "CONLL_SCHEMES",
    "ENGLISH",
    "LEVELS",
    "OWN",
    "PDTB3",
    "SCHEMES",
    "SCHEME_NAMES",
    "Scheme",
    "Spelling",
    "at_level",
    "check_level",
    "choose_scheme",
    "depth",
    "fold",
    "listing",
    "nearest_conll_scheme",
    "own_scheme",
    "roles_of",
    "schemes_of",
    "translation",
]
