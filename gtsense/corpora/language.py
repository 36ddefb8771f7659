"""Decide which language a corpus is in."""

import logging
from collections import Counter
from dataclasses import replace

from gtsense.core.relation import Relation
from gtsense.core.senses import CHINESE, Scheme
from gtsense.corpora.parts import Part
from gtsense.text.connective_tables import ConnectiveTables
from gtsense.text.language_codes import ENGLISH, NONE
from gtsense.text.language_detection import language_of
from gtsense.text.opening_connective import in_language

SAMPLED = 200  # relations
FEWEST_FOREIGN = 5  # a second language needs so many of them, and a fifth of those whose language is sure

log = logging.getLogger(__name__)


def with_language(
    parts: dict[str, Part],
    scheme: Scheme,
    named: str | None,
    assumed: str,
    tables: ConnectiveTables,
    detect: bool,
) -> tuple[str, dict[str, Part]]:
    """The language that is named, declared by the data, detected or else assumed; and the parts in it."""
    train, language = parts["train"], named
    if language is None:
        declared = train.language or ("zh" if scheme == CHINESE else NONE)
        language = declared or (_detect(train.relations, assumed) if detect else assumed)
        if language != assumed:
            log.info(
                "%s is read as %s. --language names another.", train.source, language or "several languages"
            )
    if language not in (NONE, ENGLISH, *tables.files):
        log.info("There is no table of connectives for %s. --connective-table names one.", language)

    def read(relation: Relation) -> Relation:  # in a corpus of several languages, a document keeps its own
        return in_language(relation, language or relation.language * (named is None), tables)

    return language, {name: replace(it, relations=[*map(read, it.relations)]) for name, it in parts.items()}


def _detect(relations: list[Relation], assumed: str) -> str:
    """`NONE` for a mixture. Where no language is assumed, as for a multilingual preset, English isn't either."""
    expected = assumed or ENGLISH
    texts = [f"{it.arg1.text} {it.arg2.text}" for it in relations[:: len(relations) // SAMPLED + 1]]
    sure = Counter(filter(None, (language_of(text, expected) for text in texts)))
    if any(count >= max(FEWEST_FOREIGN, sure.total() / 5) for _, count in sure.most_common()[1:]):
        return NONE
    found = language_of(" ".join(texts), expected)
    return assumed if found in (None, expected) else str(found)
