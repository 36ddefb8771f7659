"""Hold out a dev or a test part where the data have none. No seed is involved, so that all runs share them."""

import hashlib
import logging
from collections import Counter, defaultdict

from gtsense.core.errors import GtsenseError
from gtsense.core.relation import Relation

ONE_IN = 5
FEWEST_DOCUMENTS, FEWEST_PAIRS = 4, 100  # of a train part that can spare a test part

log = logging.getLogger(__name__)


def can_spare_test(train: list[Relation]) -> bool:
    """Relations of one document are alike, so a test part needs documents of its own, if any are named."""
    documents = {relation.doc for relation in train} - {""}
    return len(documents) >= FEWEST_DOCUMENTS if documents else len(set(map(_pair, train))) >= FEWEST_PAIRS


def hold_out(
    relations: list[Relation], source: str, part: str = "dev"
) -> tuple[list[Relation], list[Relation]]:
    """Train and the held-out part, each in the file's order."""
    by_document = len({relation.doc for relation in relations} - {""}) > 1
    units = [relation.doc if by_document and relation.doc else _pair(relation) for relation in relations]
    if len(set(units)) < 2:
        raise GtsenseError(f"{source} has one pair of arguments: too few for train and dev. Add relations.")
    held = _documents(Counter(units)) if by_document else _pairs(units, relations)
    train = [relation for relation, unit in zip(relations, units, strict=True) if unit not in held]
    dev = [relation for relation, unit in zip(relations, units, strict=True) if unit in held]
    log.info(
        "There is no %s part, so %s is split by %s: %d relations for train and %d for %s.",
        part,
        source,
        "document" if by_document else "relation",
        len(train),
        len(dev),
        part,
    )
    return train, dev


def _pair(relation: Relation) -> str:
    """Relations with the same arguments stay together."""
    return repr([span.text or span.tokens for span in (relation.arg1, relation.arg2)])


def _shuffled(unit: str) -> bytes:
    return hashlib.sha256(unit.encode()).digest()


def _documents(sizes: Counter[str]) -> set[str]:
    held, room = set(), sizes.total() / ONE_IN
    for document in sorted(sizes, key=_shuffled):
        if sizes[document] < 2 * room:  # it brings dev nearer to its share
            held.add(document)
            room -= sizes[document]
    return held or {min(sizes, key=lambda document: (sizes[document], document))}


def _pairs(units: list[str], relations: list[Relation]) -> set[str]:
    """Every fifth pair of each sense, so that a rare sense stays in train."""
    senses = {unit: relation.senses[0] for unit, relation in zip(units, relations, strict=True)}
    by_sense = defaultdict(list)
    for unit in sorted(senses, key=_shuffled):
        by_sense[senses[unit]].append(unit)
    held = {unit for pairs in by_sense.values() for unit in pairs[ONE_IN - 1 :: ONE_IN]}
    return held or {max(by_sense.values(), key=len)[-1]}
