"""Count the relations of a corrected corpus as a summary counts the model's."""

import logging
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from gtsense.core.errors import GtsenseError, errors_of
from gtsense.core.relation import Relation
from gtsense.core.senses import OWN, PDTB3, Spelling, at_level, depth, listing
from gtsense.io.annotated import Annotated, corpus_texts, read_annotated
from gtsense.io.folders import CORPUS_FILES, relations_file
from gtsense.io.summary import RELATIONS, Summary, count_relations, plain_name
from gtsense.io.text_files import substitute_name
from gtsense.text.passages import passages
from gtsense.text.words import Rules

NO_RELATION = "NoRel"
MOST_UNNAMED = 1 / 3  # of the model's relations in a corpus may be in texts that no line of JSON names
_NO_RELATIONS = "A text that has no relations needs a row with only its `doc` and the `type` NoRel."

Corrections = dict[int, Counter[str]]
"""The right counts by column, for some rows of a summary by their places."""

log = logging.getLogger(__name__)


def read_corrections(corpus: Path, summary: Summary, encoding: str = "utf-8") -> Corrections:
    corrections, place_of, senses = Corrections(), _places(summary), _SummarySenses(summary)
    unnamed = dict.fromkeys(texts := corpus_texts(corpus, encoding)[1])
    is_table = relations_file(corpus).name.removesuffix(".gz") in CORPUS_FILES[1:]
    lengths = {row.words: row.doc for row in summary.rows}
    for document in read_annotated(corpus, encoding, senses=summary.scheme.name):
        with errors_of(str(corpus)):
            place = place_of(document.doc)
        with errors_of(f"{corpus}, document {document.doc!r}"):
            _check_same_text(document, summary.rows[place].words, lengths)
            corrections[place] = count_relations(senses.of(document.relations))
        if document.relations or is_table:
            del unnamed[document.doc]

    def found(places: Iterable[int]) -> int:
        return sum(summary.rows[place].counts.get(RELATIONS, 0) for place in places)

    said = f"{corpus} has no row for {len(unnamed):,} of its {len(texts):,} texts"
    if unnamed and is_table and len(texts) >= sum(bool(row.words) for row in summary.rows):
        log.info("%s, so they count as not corrected. %s", said, _NO_RELATIONS)
    elif unnamed:  # they belong to the sample, and leaving them out would bias it
        with errors_of(str(corpus)):
            places = sorted(map(place_of, unnamed), key=lambda it: -found([it]))
        said += f", such as {summary.rows[places[0]].doc!r}, in which the model found {found(places):,} relations."
        if is_table and found(places):
            raise GtsenseError(f"{said} Finish correcting them, or remove their texts. {_NO_RELATIONS}")
        if found(places) > MOST_UNNAMED * found(corrections):
            raise GtsenseError(f"{said} Each text counts as corrected here, so keep only the sample's texts.")
        log.info("%s They count as corrected, and as having none.", said)
        corrections |= {place: Counter() for place in places}
    if corrections and all(counts == Counter(summary.rows[it].counts) for it, counts in corrections.items()):
        log.warning(
            "Warning: %s has just the counts that the model found. Is it the corrected table?", corpus
        )
    if senses.outside:
        log.info("Left out the corrected senses that the summary doesn't count: %s.", listing(senses.outside))
    if senses.partial:
        log.warning(
            "Warning: these corrected senses are coarser than the summary's, so they count only for their class: %s.",
            listing(senses.partial),
        )
    return corrections


def _check_same_text(document: Annotated, counted: int, lengths: dict[int, str]) -> None:
    """Rows that are named by their numbers swap names when their table is sorted."""
    found = passages(document.text, document.markdown, Rules(document.language))
    words = sum(it.word_count() for it in found)
    if words in lengths and abs(words - counted) > max(2, counted / 50):
        raise GtsenseError(
            f"its text has {words:,} words, as the summary's {lengths[words]!r} has, but its own row has "
            f"{counted:,}. Make the summary and the sample from the same input, in the same order."
        )


def _places(summary: Summary) -> Callable[[str], int]:
    """Finds a document's row by its name. A spreadsheet may have saved 007 as 7."""
    places = defaultdict(list)
    for place, row in enumerate(summary.rows):
        places[plain_name(row.doc)].append(place)
        places[substitute_name(row.doc)].append(place)  # as `parse --texts` may have named its file

    def place_of(doc: str) -> int:
        name = plain_name(doc)
        found = places.get(name) or places.get(str(int(name)) if name.isdecimal() else name, [])
        if len(found) != 1:
            raise GtsenseError(
                f"the summary has {len(found) or 'no'} rows named {doc!r}. Correct a sample of the documents that "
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
