"""The finder's word features for any language, from spelling and from the language's table of connectives.

Finders store the hashes of these names, so they never change.
"""

from dataclasses import dataclass
from zlib import crc32

import numpy as np

from gtsense.model.features.word_features import of_form
from gtsense.text.connective_table import Match
from gtsense.text.connective_tables import ConnectiveTables
from gtsense.text.passages import Passage
from gtsense.text.words import SPACE, UNSPACED

LISTED = 3  # the last features, which come from the language's table, and are 0 without one
_MARKS = str.maketrans("。।۔؟،、؛「」《》", '...?,,;""""')


@dataclass(frozen=True)
class MultilingualWordFeatures:
    connective_tables: ConnectiveTables
    spelling: bool  # whether it reads the words' letters, which would tie it to the languages that it learnt

    def _matches(self, passage: Passage) -> list[Match] | None:
        table = self.connective_tables.table(passage.language)
        return table.matches(passage.forms, passage.gaps) if table else None

    def lengths(self, passage: Passage) -> list[int]:
        lengths = [0] * len(passage.forms)
        for match in self._matches(passage) or ():
            lengths[match.at] = match.length
        return lengths

    def first_parts(self, passage: Passage) -> set[int]:
        return {match.at for match in self._matches(passage) or () if match.part == 1}

    def hashes(self, passage: Passage) -> np.ndarray:
        rows = []
        for form, gap in zip(passage.forms, passage.gaps, strict=True):
            plain, gap = form.translate(_MARKS), max(gap, SPACE) if UNSPACED.match(form) else gap
            word, *letters, shape = of_form(plain)
            unspelt = crc32(b"word") if any(map(str.isalnum, plain)) else word
            rows.append([*([word, *letters] if self.spelling else [unspelt]), shape, crc32(b"gap=%d" % gap)])
        return np.hstack([np.array(rows, np.uint32), self._listed(passage)])

    def _listed(self, passage: Passage) -> np.ndarray:
        listed = np.zeros((len(passage.forms), LISTED), np.uint32)
        if (matches := self._matches(passage)) is None:
            return listed
        listed[:], end = crc32(b"unlisted"), 0
        for at, length, key, entry, part in matches:
            for word in range(at, at + length) if at >= end else ():
                place = "later" if word > at else "first" if length > 1 else "whole"
                begins = "later" if word > at else "second" if part == 2 else "begins"
                names = (
                    f"phrase={place},{part}",
                    f"links={round(entry.links / 2 + 0.1)},{begins}",
                    f"english={entry.english or key},{begins}",
                )
                listed[word], end = [crc32(name.encode()) for name in names], word + 1
        return listed
