"""Count the relations of a corrected corpus as a summary counts the model's."""

import logging
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path

from gtsense.core.errors import GtsenseError, errors_of
from gtsense.core.relation import Relation
from gtsense.core.senses import OWN, PDTB3, Spelling, at_level, depth, listing
from gtsense.io.annotated import read_annotated
from gtsense.io.summary import RELATIONS, Summary, count_relations, plain_name

NO_RELATION = "NoRel"
MOST_UNNAMED = 1 / 3  # of the model's relations in the corpus's texts may be in texts that no row names

Corrections = dict[int, Counter[str]]
"""The right counts by column, for some rows of a summary by their places."""

log = logging.getLogger(__name__)


def read_corrections(corpus: Path, summary: Summary, encoding: str = "utf-8") -> Corrections:
    """Every text of the corpus counts as corrected, so one that no row names has no relations."""
    corrections, unnamed, place_of = Corrections(), [], _places(summary)
    senses = _SummarySenses(summary)
    for document in read_annotated(corpus, encoding):
        with errors_of(f"{corpus}, document {document.doc!r}"):
            place = place_of(document.doc)
            corrections[place] = count_relations(senses.of(document.relations))
        if not document.relations:
            unnamed.append(place)

    def found(places: list[int]) -> int:
        return sum(summary.rows[place].counts.get(RELATIONS, 0) for place in places)

    if unnamed:
        said = f"{corpus} has no rows for {len(unnamed):,} of its {len(corrections):,} texts"
        said += f", such as {summary.rows[unnamed[0]].doc!r}, in which the model found {found(unnamed):,} relations."
        if found(unnamed) > MOST_UNNAMED * found(list(corrections)):
            raise GtsenseError(
                f"{said} Each text of a corpus counts as corrected, so keep only the sample's texts there: "
                "`gtsense parse IN NEW/relations.csv --sample N --texts NEW/text` makes such a corpus."
            )
        log.warning("%s They count as corrected, and as having none.", said)
    if senses.outside:
        log.info("Left out the corrected senses that the summary doesn't count: %s.", listing(senses.outside))
    if senses.partial:
        log.warning(
            "Warning: these corrected senses are coarser than the summary's, so they count only for their class: %s.",
            listing(senses.partial),
        )
    return corrections


def _places(summary: Summary) -> Callable[[str], int]:
    """Finds a document's row by its name. A spreadsheet may have saved 007 as 7."""
    places = defaultdict(list)
    for place, row in enumerate(summary.rows):
        places[row.doc].append(place)

    def place_of(doc: str) -> int:
        name = plain_name(doc)
        found = places.get(name) or places.get(str(int(name)) if name.isdecimal() else name, [])
        if len(found) != 1:
            raise GtsenseError(
                f"the summary has {len(found) or 'no'} rows with this name. Correct a sample of the documents that "
                "it counts, and keep their names."
            )
        return found[0]

    return place_of


class _SummarySenses:
    """Puts corrected senses into a summary's scheme and level, and counts those that don't fit."""

    def __init__(self, summary: Summary) -> None:
        self._senses, self._scheme = summary.senses, summary.scheme
        self._spelling = Spelling(*[PDTB3] * PDTB3.maps_to(self._scheme), self._scheme)
        self.outside, self.partial = Counter[str](), Counter[str]()

    def of(self, relations: list[Relation]) -> Iterator[tuple[str, bool]]:
        """Each relation's first sense, and whether it has a connective."""
        for relation in relations:
            label = self._spelling.of(next(iter(relation.senses), ""))
            if NO_RELATION not in (label, relation.type) and (sense := self._shown(label)):
                yield sense, bool(relation.connective.text)

    def _shown(self, label: str) -> str | None:
        scheme, level = self._scheme, depth(self._senses)
        if scheme.name == OWN:
            sense = self._spelling.of(at_level(label, level))
            if sense in self._senses:
                return sense
        elif scheme.expand(label) or (PDTB3.maps_to(scheme) and PDTB3.expand(label)):
            full = label if scheme.expand(label) else PDTB3.counterpart(label, scheme)
            if not full:
                self.outside[label] += 1
                return None
            if (sense := at_level(full, level)) not in self._senses:
                self.partial[label] += 1
            return sense
        raise GtsenseError(
            f"{label!r} is none of the summary's senses. Give each relation one of them, such as {self._senses[0]}."
        )
