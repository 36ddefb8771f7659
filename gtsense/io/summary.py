"""The table of `parse --summary`, which has a row of counts for each document: its columns, and reading it back."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple
from unicodedata import normalize

from gtsense.core.errors import GtsenseError
from gtsense.core.senses import SCHEMES, Scheme, at_level, depth, own_scheme
from gtsense.io.columns import LISTED, ColumnNames, Fault, field_of
from gtsense.io.files import open_input
from gtsense.io.formats import TABLE_FORMATS, format_of_texts
from gtsense.io.writing import cell_of, unguarded

RELATIONS, WITH, WITHOUT = TOTALS = "relations", "with_connective", "without_connective"
FOLDER = "folder"
RATE = "{}_per_1000_words"

_NAMES = ColumnNames(("doc", "words"), ("doc", "words"))
_GIVE = "Give the table that `gtsense parse --summary` wrote."


def count_column(kind: str, sense: str) -> str:
    """The column that counts a sense's relations of one of the `TOTALS`."""
    return sense if kind == RELATIONS else f"{kind}_{sense}"


def count_relations(relations: Iterable[tuple[str, bool]]) -> Counter[str]:
    """Counts by column, from each relation's sense and whether it has a connective."""
    return Counter(
        column
        for sense, connected in relations
        for kind in (RELATIONS, WITH if connected else WITHOUT)
        for column in (kind, count_column(kind, sense))
    )


def summary_fields(senses: Sequence[str]) -> tuple[str, ...]:
    counted = (RELATIONS, *senses)
    by_kind = (count_column(kind, sense) for kind in (WITH, WITHOUT) for sense in senses)
    rated = (*counted, *map(RATE.format, counted), WITH, WITHOUT, RATE.format(WITH), RATE.format(WITHOUT))
    return "doc", "words", "sentences", *rated, *by_kind


def summary_values(
    doc: str, words: int, sentences: int, counts: Mapping[str, int], fields: Sequence[str]
) -> list[Any]:
    """A document's value for each of the `summary_fields`."""
    rates = {RATE.format(name): round(1000 * count / max(words, 1), 3) for name, count in counts.items()}
    known = {**counts, **rates, "doc": doc, "words": words, "sentences": sentences}
    return [known.get(field, 0.0 if field.endswith(RATE.format("")) else 0) for field in fields]


class SummaryRow(NamedTuple):
    doc: str
    group: str
    words: int
    counts: Mapping[str, int]  # by column, without the zeros


class Summary(NamedTuple):
    senses: tuple[str, ...]
    totals: tuple[str, ...]  # an older table has only `relations`
    rows: list[SummaryRow]

    @property
    def scheme(self) -> Scheme:
        """The smallest that has these senses, at their level."""
        level = depth(self.senses)
        shown = {it: {at_level(sense, level) for sense in it.senses} for it in SCHEMES.values()}
        fitting = (it for it in shown if shown[it].issuperset(self.senses))
        return min(fitting, key=lambda it: len(shown[it]), default=own_scheme(self.senses))


def plain_name(cell: Any) -> str:
    """A document's or a group's name, without what a spreadsheet or a typist may have added."""
    return normalize("NFC", " ".join(unguarded(cell_of(cell)).split()))


def read_summary(path: Path, by: str | None, encoding: str = "utf-8") -> Summary:
    """`by` is the column that names each document's group, or `folder`. Without it, every group is empty."""
    format = format_of_texts(str(path))
    if not format.read_rows:
        suffixes = ", ".join(it.suffixes[0] for it in TABLE_FORMATS.values())
        raise GtsenseError(f"{path} is no table: its name ends in none of {suffixes}. {_GIVE}")
    with open_input(path, encoding) as file:
        try:
            source = format.read_rows(file, _NAMES)
        except GtsenseError as error:  # its remedy is a flag of other commands
            said, flag, _ = str(error).partition("Say which to read with")
            raise GtsenseError(said + _GIVE * bool(flag)) from None
        reader, records = source.reader, source.records
        if not (first := next(records, None)):
            raise GtsenseError(f"{path} has no documents. {_GIVE}")
        columns = tuple(reader.decode(first, reader.row))
        senses = tuple(it for it in columns if RATE.format(it) in columns and it not in TOTALS)
        if not senses or not {"doc", "words", RELATIONS}.issubset(columns):
            raise GtsenseError(
                f"{path} lacks the columns of a summary, such as `{RATE.format(RELATIONS)}`. {_GIVE}"
            )
        by_kind = all(it in columns for it in summary_fields(senses) if it.startswith((WITH, WITHOUT)))
        totals = TOTALS if by_kind else (RELATIONS,)
        counted = [*totals, *(count_column(kind, sense) for kind in totals for sense in senses)]
        column = by and _group_column(path, by, [it for it in columns if it not in summary_fields(senses)])

        def read(content: Any) -> SummaryRow:
            row = reader.row(content)
            counts = {name: count for name in counted if (count := _count(row, name))}
            if counts.get(RELATIONS, 0) != sum(counts.get(sense, 0) for sense in senses):
                raise Fault(
                    f"the senses' counts don't add up to `{RELATIONS}`. Keep the columns as `parse` wrote them, "
                    "and choose senses with --only."
                )
            doc = unguarded(cell_of(row.get("doc")))
            return SummaryRow(
                doc, _group(row, plain_name(doc), column) if by else "", _count(row, "words"), counts
            )

        return Summary(senses, totals, [reader.decode(it, read) for it in chain([first], records)])


def _group_column(path: Path, by: str, own: list[str]) -> str | None:
    """One of the user's `own` columns, or None to group by folder. `parse` may have put input_ before its name."""
    if by in own:
        return by
    for name in own:
        if field_of(name) in (field_of(by), field_of(f"input_{by}")):
            return name
    if field_of(by) == FOLDER:
        return None
    listed = (
        f"Choose from {', '.join(map(repr, own[:LISTED]))}" if own else "Add one with each document's group"
    )
    raise GtsenseError(f"--by {by}: {path} has no such column of groups. {listed}, or give --by {FOLDER}.")


def _group(row: Mapping[str, Any], doc: str, column: str | None) -> str:
    if column is None:
        folder, slash, _ = doc.partition("/")
        if not (folder and slash):
            raise Fault(
                f"the document {doc!r} is in no folder, so it has no group. Move it, or remove its row."
            )
        return folder
    if not (group := plain_name(row.get(column))):
        raise Fault(
            f"`{column}` is empty, so the document {doc!r} has no group. Fill it in, or remove the row."
        )
    return group


def _count(row: Mapping[str, Any], column: str) -> int:
    whole, _, fraction = (cell := cell_of(row.get(column)).strip()).replace(",", ".").partition(".")
    if not whole.isdecimal() or len(whole) > 15 or fraction not in ("", "0", "00"):  # 1,000 is no 1
        raise Fault(
            f"`{column}` is {cell[:40]!r}, which is no count. Give a whole number, such as 0 or 1200."
        )
    return int(whole)
