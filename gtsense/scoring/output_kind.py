"""Tell whether a file was written by `parse` or by `predict`, whose rows may have the same fields."""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import chain
from pathlib import Path

from gtsense.core.errors import GtsenseError
from gtsense.core.relation import Relation
from gtsense.io.annotated import has_texts, read_labels
from gtsense.io.columns import ColumnNames, field_of, predicted_columns
from gtsense.io.folders import is_conll, relations_file
from gtsense.io.records import Record, Source
from gtsense.io.relations import open_relations
from gtsense.io.writing import unguarded

log = logging.getLogger(__name__)


class SystemOutput:
    """An open file whose rows can be looked at and stay unread, since a pipe can't be opened twice."""

    def __init__(self, path: Path, source: Source) -> None:
        self.path, self._unread = path, source.records
        self._seen: list[Record] = []
        self.source = source._replace(all_records=chain(self._seen, self._unread))
        reader, first = source.reader, next(self.ahead(), None)
        self.blank = first is None and reader.columns is None
        columns = tuple(reader.columns or ())
        with suppress(GtsenseError):  # whichever reader follows will name the fault
            columns = columns or tuple(reader.decode(first, reader.row) if first and reader.is_table else ())
        self.fields = list(map(field_of, columns))
        # `parse` writes the sense before the spans, and `predict` adds it after all that it was given.
        _, sense = predicted_columns(columns).get("predicted_sense", (0, ""))
        self.in_parse_order = bool(sense) and "arg1spans" in self.fields[columns.index(sense) :]

    def ahead(self) -> Iterator[Record]:
        yield from self._seen
        for record in self._unread:
            self._seen.append(record)
            yield record


@contextmanager
def open_output(path: Path, names: ColumnNames) -> Iterator[SystemOutput]:
    empty = path.is_file() and not path.stat().st_size  # which a table's reader refuses
    # Beside a corpus's texts it is still an output. It is UTF-8, whatever the command read.
    with open_relations(path, names, format="jsonl" if empty else None, texts=False) as source:
        yield SystemOutput(path, source)


def are_parsed(gold: Path, outputs: Sequence[SystemOutput], encoding: str, names: ColumnNames) -> bool:
    if not has_texts(gold):  # to be told so
        return gold.exists() and any(output.in_parse_order for output in outputs)
    kinds = {_is_parsed(gold, output, encoding, names): output.path for output in outputs if not output.blank}
    if len(kinds) > 1:
        raise GtsenseError(
            f"{kinds[True]} is an output of `parse`, but {kinds[False]} labels given arguments, so their scores "
            "can't be compared. Give two outputs of one command."
        )
    if not kinds:  # nothing was found
        return not is_conll(relations_file(gold)) or all(output.path.suffix != ".json" for output in outputs)
    return True in kinds


def _is_parsed(gold: Path, output: SystemOutput, encoding: str, names: ColumnNames) -> bool:
    if output.in_parse_order:
        return True
    if "arg1spans" not in output.fields or "sense" in output.fields:
        return False
    if is_conll(relations_file(gold)) or not _has_the_gold_rows(gold, output, encoding, names):
        return True
    log.info(
        "%s has just the corpus's own rows, so it is scored as an output of `predict`. If a parser found "
        "them, give --output-of parse.",
        output.path,
    )
    return False


def _has_the_gold_rows(gold: Path, output: SystemOutput, encoding: str, names: ColumnNames) -> bool:
    """Whether its rows are just the corpus's, as when `predict` labelled a copy that lacks the senses."""

    def key(relation: Relation) -> int:
        texts = relation.doc, relation.arg1.text, relation.arg2.text
        return hash(tuple(" ".join(unguarded(it).split()) for it in texts))

    waiting = Counter(map(key, read_labels(gold, encoding, names)))
    for record in output.ahead():
        try:
            row = key(output.source.reader.decode(record, output.source.reader.relation))
        except GtsenseError:
            return False
        if not waiting[row]:
            return False
        waiting[row] -= 1
    return not waiting.total()
