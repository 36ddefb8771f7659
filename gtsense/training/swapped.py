"""English relations with another language's connective, by which a network learns to read those in its slot."""

import random
from collections import defaultdict
from collections.abc import Sequence

from msgspec.structs import replace

from gtsense.features.text.v1 import head_of
from gtsense.features.text.v2 import UNNAMED
from gtsense.languages.codes import ENGLISH
from gtsense.languages.shelf import Shelf
from gtsense.languages.table import SUFFIX
from gtsense.relation import Relation

SWAPPED = "Swapped"  # their type, by which no validation takes them for real ones
WITHOUT_TABLE = 0.5  # the share that stands for languages which have none


def swapped_pairs(relations: Sequence[Relation], share: float, shelf: Shelf, seed: int) -> list[Relation]:
    """Each new connective is the old one's counterpart, and often has the relation's sense."""
    choices = defaultdict(list)
    for language in shelf.files.keys() - {ENGLISH}:
        for spelling, entry in table.entries.items() if (table := shelf.table(language)) else ():
            for sense, count in (
                entry.senses.items() if SUFFIX not in spelling and "…" not in spelling else ()
            ):
                choices[head_of(entry.english), sense].append((language, spelling, count))
    usable = [
        (it, sorted(found))
        for it in relations
        if it.language == ENGLISH
        and (found := choices.get((head_of(it.connective.text.lower()), it.senses[0].rpartition(".")[2])))
    ]
    chance, made = random.Random(seed), []
    for relation, found in chance.choices(usable, k=round(share * len(usable))) if usable else ():
        ((language, spelling, _),) = chance.choices(found, [count for _, _, count in found])
        connective = replace(relation.connective, text=spelling)
        language = UNNAMED if chance.random() < WITHOUT_TABLE else language
        made.append(replace(relation, connective=connective, language=language, type=SWAPPED))
    return made
