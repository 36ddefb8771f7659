"""Which language a model reads a text in, and what the user should know about that."""

import logging
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from itertools import chain

from gtsense.core.relation import Relation
from gtsense.text.connective_tables import ConnectiveTables
from gtsense.text.language_codes import ENGLISH, MANY, NONE
from gtsense.text.language_detection import FEWEST, language_of, sample_of
from gtsense.text.opening_connective import in_language

SAMPLES = 20  # that are judged, at most

log = logging.getLogger(__name__)


@dataclass
class Languages:
    own: str | None  # None where the bundle doesn't say: it then has English rules, whatever it learnt
    reads: Callable[[str], bool]
    connective_tables: ConnectiveTables
    asked: str | None = None
    english_only: bool = False  # its text handling has English rules, whatever a relation's language
    silent: bool = False
    _sample: str = ""  # what was too short to judge
    _judged: int = 0
    _told: set[str | None] = field(default_factory=set)

    def choose(self, asked: str | None = None, known: str = NONE) -> str:
        """`known` is what the input says of itself."""
        for language in (asked, self.asked):
            if language is not None:
                return language
        if self.own is None:
            return ENGLISH
        return known or (NONE if self.own == MANY else self.own)

    def apply(self, relation: Relation, asked: str | None = None) -> Relation:
        language = self.choose(asked, relation.language)
        if language == ENGLISH and self.english_only and not relation.language:
            return relation  # as the readers have split it
        return in_language(relation, language, self.connective_tables)

    def check(self, texts: Iterable[str], asked: str | None = None, known: str = NONE) -> None:
        """Each thing is said once. The texts are looked at only where nothing names their language."""
        named = self.choose(asked, known) if known or asked is not None or self.asked is not None else None
        if self.silent or named in self._told:
            return
        if named is None:
            self._check_sample(sample_of(chain([self._sample], texts)))
            return
        self._told.add(named)
        if named and not self.reads(named):
            log.warning(
                "Warning: this model learnt the language %s, and the text is in %s, so its labels mean little. "
                "builtin:multilingual reads any language.",
                self.own,
                named,
            )
        elif named not in (NONE, ENGLISH) and named not in self.connective_tables.files:
            log.info(
                "There is no table of connectives for %s, so the model goes without. --connective-table names one.",
                named,
            )

    def _check_sample(self, sample: str) -> None:
        if self.own is None:
            return
        if self.own == MANY:
            self._told.add(None)
            log.info(
                "No language was named, so no language's rules apply. Results are better with --language."
            )
            return
        found = language_of(sample, self.own)
        self._sample, self._judged = "" if found else sample[-FEWEST * 2 :], self._judged + bool(found)
        if found and found != self.own:
            remedy = "" if self.reads(found) else " and --model builtin:multilingual"
            log.warning(
                "Warning: this model learnt the language %s, and the text looks like %s. If so, use --language %s%s.",
                *(self.own, found, found, remedy),
            )
        if found not in (None, self.own) or self._judged == SAMPLES:
            self._told.add(None)
