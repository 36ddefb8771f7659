"""Settle a corpus's language."""

import logging
from dataclasses import replace

from gtsense.core.senses import CHINESE, Scheme
from gtsense.corpora.parts import Part
from gtsense.text.connective_tables import ConnectiveTables
from gtsense.text.language_codes import ENGLISH, NONE, code_of
from gtsense.text.language_detection import language_of
from gtsense.text.opening_connective import in_language

log = logging.getLogger(__name__)


def in_one_language(
    parts: dict[str, Part],
    scheme: Scheme,
    named: str | None,
    assumed: str,
    connective_tables: ConnectiveTables | None,
) -> tuple[str, dict[str, Part]]:
    """The language, and the parts as its rules read them."""
    train, connective_tables = parts["train"].relations, connective_tables or ConnectiveTables.load()
    known = (train[0].language if train else NONE) or ("zh" if scheme == CHINESE else NONE)
    language = known or assumed if named is None else code_of(named)
    if named is None and assumed and not known:
        found = language_of(" ".join(relation.arg1.text for relation in train[:200]), assumed)
        if found and found != assumed:
            log.warning(
                "Warning: the corpus is read as the language %s, but looks like %s. If so, use --language %s.",
                *(assumed, found, found),
            )
    elif language not in (NONE, ENGLISH, *connective_tables.files):
        log.info("There is no table of connectives for %s. --connective-table names one.", language)
    return language, {
        name: replace(part, relations=[in_language(it, language, connective_tables) for it in part.relations])
        for name, part in parts.items()
    }
