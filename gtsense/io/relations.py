"""Open a file of relations, in any format, or the folder that stands for one."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from os import PathLike
from pathlib import Path

from gtsense.core.relation import Relation
from gtsense.core.senses import OWN
from gtsense.io.columns import OWN_NAMES, ColumnNames, ColumnSpec, field_of
from gtsense.io.corpus import corpus_reader, is_placeholder
from gtsense.io.files import open_input, suffix_of
from gtsense.io.folders import CORPUS_FILES, TEXTS, relations_file, texts_beside
from gtsense.io.formats import JSON_LINES, RELATION_FORMATS, check_sheet, format_of_relations, named_format
from gtsense.io.parses import Parses
from gtsense.io.records import Masked, Source
from gtsense.text.connective_tables import ConnectiveTables
from gtsense.text.language_codes import ENGLISH, code_of
from gtsense.text.opening_connective import in_language, split_opening

DOCUMENTS = "documents"  # as `--format`: rows of any name, with their texts beside them

log = logging.getLogger(__name__)


@contextmanager
def open_relations(
    path: str | PathLike[str],
    names: ColumnNames = OWN_NAMES,
    *,
    encoding: str = "utf-8",
    format: str | None = None,
    language: str | None = None,
    name: str | None = None,
    texts: bool = True,
    senses: str | None = OWN,
) -> Iterator[Source]:
    """Open a file, a folder, or `-` for standard input. `name` is that of the original, for a passing copy.

    A documents corpus's rows are placed in its `texts`, whose sentences are split by the rules of `language`.
    In a corrected table, each sense must be one of the scheme `senses` (None for pdtb3), and may be its short name.
    """
    file = relations_file(path)
    named = named_format(format, RELATION_FORMATS) if format not in (None, DOCUMENTS) else None
    in_corpus = format == DOCUMENTS or (not named and bool(texts_beside(file)))
    # `parse` writes a table in UTF-8, whatever it read.
    parsed_table = in_corpus and suffix_of(file.name) in map(suffix_of, CORPUS_FILES[1:])
    if in_corpus:  # only the column of senses may have another name than `parse` gave it
        names = names._replace(renamed=tuple(it for it in names.renamed if it[0] == "sense"))
    with open_input(file, "utf-8" if parsed_table else encoding, name) as opened:
        found = named or (
            JSON_LINES if in_corpus and not parsed_table else format_of_relations(opened, names)
        )
        assert found.read_rows
        check_sheet(opened.name, found, names)
        source = found.read_rows(opened, names)
        columns = source.reader.columns
        has_spans = columns is None or "arg1spans" in map(field_of, columns)
        is_placed = has_spans or (in_corpus and "doc" in map(field_of, columns or ()))  # by its words alone
        if is_placed and columns is not None and source.reader.is_table:
            # A spreadsheet may have saved the table in another encoding, which its spans outlive.
            opened.mends_bad_bytes = in_corpus or not texts
            source = source._replace(is_placeholder=partial(is_placeholder, source.reader))
        # Away from its texts, a corrected table still has a scheme's senses.
        is_checked = senses != OWN and {"doc", "arg1spans"}.issubset(map(field_of, columns or ()))
        if (in_corpus or is_checked) and is_placed and source.reader.is_table:
            folder = file.absolute().parent / TEXTS if texts and in_corpus else None
            source = source._replace(reader=corpus_reader(source.reader, folder, encoding, language, senses))
        elif names.renamed and not source.reader.is_table and not names.optional:
            log.info("%s has fields with fixed names, so --columns is not used.", opened.name)
        yield source


def numbered_relations(
    source: Source, *, predicted: bool = False, language: str | None = None, search: bool = False
) -> Iterator[tuple[int, Relation]]:
    """Each relation with its line, but for the masked ones. A file of no others is refused.

    Where a table has no `connective` column, one that opens Arg2 is split off. With `search`, so it is where
    the column is empty.
    """
    reader, tables = source.reader, ConnectiveTables.load()
    language = reader.language or None if language is None else code_of(language)
    first, masked, total = None, 0, 0
    for record in source.records:
        total += 1
        try:
            relation = reader.decode(record, reader.relation, predicted)
        except Masked as error:
            first, masked = first or error, masked + 1
            continue
        if search and not reader.gives_connectives:
            relation = relation.searched()
        if language is None:
            yield record[0], split_opening(relation, ENGLISH, tables)
        else:
            yield record[0], in_language(relation, language, tables)
    if first and masked == total:
        raise first
    if first and not predicted:  # the gold file has the same rows, and has had the notice
        log.warning("Left out %s of %s rows as masked. The first is %s", f"{masked:,}", f"{total:,}", first)


def read_relations(
    path: str | PathLike[str],
    *,
    encoding: str = "utf-8",
    parses: str | PathLike[str] | None = None,
    language: str | None = None,
    columns: ColumnSpec = None,
    sheet: str | None = None,
    given_connectives: bool = False,
) -> Iterator[Relation]:
    """Stream the relations of a file in any format, or of a folder, with `parses` if it is given.

    `columns` names a table's fields: `{"arg1": "sentence1"}`, and `sheet` a workbook's sheet. A model searches
    each pair that has no connective for one, unless `given_connectives` says that such a pair has none.
    """
    language = None if language is None else code_of(language)
    names = ColumnNames.of_pairs(columns, sheet=sheet)
    with open_relations(path, names, encoding=encoding, language=language) as source:
        found = (it for _, it in numbered_relations(source, language=language, search=True))
        relations = (it.as_given() for it in found) if given_connectives else found
        yield from relations if parses is None else map(Parses(Path(parses)).attach, relations)
