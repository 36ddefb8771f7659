"""Split off a connective that opens Arg2, by a language's list. Training and models without a finder go by this."""

from itertools import islice

from msgspec.structs import replace

from gtsense.core.relation import Relation, Span
from gtsense.text.connective_table import LONGEST_PHRASE, ConnectiveTable
from gtsense.text.connective_tables import ConnectiveTables
from gtsense.text.english_connectives import split_connective
from gtsense.text.language_codes import ENGLISH
from gtsense.text.words import Rules, words_of

OPENS = 4  # `links` from which a word that opens Arg2 is taken for its connective


def in_language(relation: Relation, language: str, tables: ConnectiveTables) -> Relation:
    """The relation with its language, and with its opening connective split off if that is still to be found."""
    relation = relation if relation.language == language else replace(relation, language=language)
    return split_opening(relation, language, tables)


def split_opening(relation: Relation, language: str, tables: ConnectiveTables) -> Relation:
    if (given := getattr(relation, "given", None)) is None:
        return relation
    connective, rest = (
        split_connective(given) if language == ENGLISH else _split(given, tables.table(language))
    )
    return replace(relation, arg2=Span(rest.strip()), connective=Span(connective))


def _split(text: str, table: ConnectiveTable | None) -> tuple[str, str]:
    if table and (
        words := [*islice(words_of(text, 0, len(text), Rules(table.language)), LONGEST_PHRASE + 3)]
    ):
        forms, begins, ends, gaps = zip(*words, strict=True)
        for at, length, _, entry, _ in table.matches(forms, gaps)[:1]:
            rest = text[ends[at + length - 1] :]
            if entry.links >= OPENS and not any(map(str.isalnum, text[: begins[at]])) and rest[:1] != "-":
                return text[begins[at] : ends[at + length - 1]], rest.lstrip(" ,:;，、،")
    return "", text
