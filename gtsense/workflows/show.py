"""`gtsense show`: the reading page and the summary of a table of relations, without a model."""

import logging
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from math import nan
from pathlib import Path
from typing import Any, NamedTuple

from gtsense.core.errors import GtsenseError, counted
from gtsense.core.relation import Prediction, Relation
from gtsense.core.senses import Scheme, Spelling, at_level, choose_scheme, depth
from gtsense.corpora.converted import declared_scheme
from gtsense.io.annotated import corpus_texts, read_annotated
from gtsense.io.columns import ColumnNames, Fault, latest_predictions
from gtsense.io.corpus import CorpusReader, TextFolder, corpus_reader, is_placeholder
from gtsense.io.folders import TEXTS, is_conll, relations_file, text_files
from gtsense.io.pairs import confidence_of
from gtsense.io.relations import open_relations
from gtsense.io.summary import count_relations
from gtsense.io.text_files import MARKDOWN
from gtsense.pages.reading import MOST_CHARACTERS, TableRelation
from gtsense.scoring.parsed import is_relation
from gtsense.text.language_codes import ENGLISH
from gtsense.text.language_detection import language_of
from gtsense.text.passages import passages
from gtsense.text.words import Rules
from gtsense.workflows.parse_extras import Extras, Note

log = logging.getLogger(__name__)


@dataclass
class ShowOptions:
    corpus: Path
    page: str
    summary: str | None = None
    texts: Path | None = None
    senses: str | None = None
    encoding: str = "utf-8"
    columns: str | None = None
    sheet: str | None = None
    force: bool = False


class Table(NamedTuple):
    texts: TextFolder
    names: list[str]  # of all the texts
    rows: dict[str, list[tuple[Relation, float]]]  # of each annotated one, with any confidence in the sense
    predicted: set[str]  # the documents whose rows `parse` wrote; the others count as finished


def show(options: ShowOptions) -> None:
    file, extras = relations_file(options.corpus), Extras(options.summary, options.page, None, options.force)
    table = _read_conll(file, options) if is_conll(file) else _read_table(file, options)
    extras.check(str(options.corpus), str(file), [table.texts.path(it) for it in table.names])
    relations = [relation for rows in table.rows.values() for relation, _ in rows]
    if not all(it.senses for it in relations):
        raise GtsenseError(
            f"{file} has a relation without a sense, in {next(it.doc for it in relations if not it.senses)!r}. "
            "Give it one, or name the column of senses with --columns sense=NAME."
        )
    format = "conll" if is_conll(file) else "documents"
    scheme = choose_scheme(relations, format, options.senses, declared_scheme(file))
    try:
        notes = list(_notes(table, scheme, bool(options.summary)))
    except Fault as fault:
        raise GtsenseError(f"{file}: {fault}") from None
    if options.summary:
        if left_out := [it for it in table.names if it not in table.rows]:
            texts = counted(len(left_out), "text")
            log.info("The summary lacks %s that the table has no row for, such as %r.", texts, left_out[0])
        extras.write_summary(_senses(notes, scheme), lambda: (it for it in notes if it.doc in table.rows))
    finished = table.rows.keys() - table.predicted
    extras.write_page(notes, scheme, options.corpus.resolve().name, finished=finished, parsed=False)


def _read_conll(file: Path, options: ShowOptions) -> Table:
    documents = read_annotated(file, options.encoding)
    rows = {it.doc: [(relation, nan) for relation in it.relations] for it in documents}
    return Table(*corpus_texts(file, options.encoding), rows, set())


def _read_table(file: Path, options: ShowOptions) -> Table:
    if not (folder := options.texts or file.parent / TEXTS).is_dir():
        raise GtsenseError(f"{file} has no {TEXTS}/ beside it. Name the folder of its texts with --texts.")
    names = [it.relative_to(folder).with_suffix("").as_posix() for it in text_files(folder)]
    with open_relations(
        file, ColumnNames.of_pairs(options.columns, sheet=options.sheet), texts=False
    ) as source:
        plain = source.reader.table if isinstance(source.reader, CorpusReader) else source.reader
        if not plain.is_table:
            raise GtsenseError(
                f"{file} has no spans of characters. Make a corpus of it with `gtsense convert`."
            )
        reader = corpus_reader(plain, folder, options.encoding, None, options.senses)
        assert reader.texts
        table = Table(reader.texts, names, defaultdict(list), set())
        for record in source.all_records:
            if record[1] is not None:
                reader.decode(record, _add_row, reader, table)
    if reader.columns is None and not table.predicted:  # a gold corpus's texts are all annotated
        return table._replace(rows={name: table.rows[name] for name in names})
    return table._replace(rows=dict(table.rows))


def _add_row(content: Any, reader: CorpusReader, table: Table) -> None:
    row = reader.row(content)
    rows = table.rows[table.texts.find(reader.table.pair(row).doc)]
    if is_placeholder(reader, content):
        return
    relation, latest = reader.pair(row), latest_predictions(row)
    stands = relation.senses == (latest.get("predicted_sense"),)
    confidence = confidence_of(latest.get("confidence")) if stands else None
    rows.append((relation, nan if confidence is None else confidence))
    if "predicted_sense" in latest:
        table.predicted.add(relation.doc)


def _notes(table: Table, scheme: Scheme, counts_words: bool) -> Iterator[Note]:
    spelling = Spelling(scheme)
    for doc in sorted(
        table.names, key=lambda it: it not in table.rows
    ):  # so a full page has the corrected ones
        text, rows = table.texts.text(doc), table.rows.get(doc, [])
        relations = [
            _drawn(spelling.respell(it), confidence)
            for it, confidence in rows
            if is_relation(it.type, it.senses)
        ]
        words = sentences = 0
        markdown = table.texts.path(doc).suffix == MARKDOWN
        for passage in passages(text, markdown, Rules(language_of(text) or ENGLISH)) if counts_words else ():
            words, sentences = words + passage.word_count(), sentences + passage.sentence_count()
        counts = count_relations((it.sense, bool(it.connective_spans)) for it in relations)
        yield Note(doc, {}, True, len(text), words, sentences, counts, text[:MOST_CHARACTERS], [*relations])


def _drawn(relation: Relation, confidence: float) -> TableRelation:
    spans = (getattr(it, "extents", ()) for it in (relation.arg1, relation.connective, relation.arg2))
    arg1, connective, arg2 = spans
    kind = relation.type or ("Explicit" if connective else "Implicit")
    prediction = Prediction(relation.senses[0], confidence, {})
    return TableRelation(kind, prediction, "", "", "", arg1, connective, arg2, senses=relation.senses)


def _senses(notes: list[Note], scheme: Scheme) -> tuple[str, ...]:
    """The scheme's, at the table's level, and then the partial or unknown ones that the table has."""
    found = sorted({it.sense for note in notes for it in note.relations})
    level = depth(scheme.senses if {*found} <= {*scheme.senses} else found)
    return tuple(dict.fromkeys([*(at_level(it, level) for it in scheme.senses if it != "NoRel"), *found]))
