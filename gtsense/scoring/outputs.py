"""Whether a file of answers was written by `parse` or by `predict`, whose rows may have the same fields."""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import chain
from pathlib import Path

from gtsense.core.errors import GtsenseError
from gtsense.core.relation import Relation
from gtsense.io import open_source
from gtsense.io.annotated import has_texts, is_conll, read_labels
from gtsense.io.documents import is_table
from gtsense.io.jsonl import JsonPairs, json_object
from gtsense.io.naming import Named, field_of
from gtsense.io.pairs import Added
from gtsense.io.parquet import Parquet
from gtsense.io.protocol import Record, Source
from gtsense.io.records import Fault
from gtsense.io.rows import unguarded
from gtsense.io.table import Table

log = logging.getLogger(__name__)


class Output:
    """An open file whose rows can be looked at and stay unread, since a pipe can't be opened twice."""

    def __init__(self, path: Path, source: Source) -> None:
        self.path, self._unread = path, source.records()
        self._seen: list[Record] = []
        self.source = source._replace(records=lambda: chain(self._seen, self._unread))
        codec, first = source.codec, next(self.ahead(), None)
        self.blank = first is None and not isinstance(codec, Table | Parquet)
        self.fields: list[str] = []
        self.in_parse_order = False
        with suppress(Fault, RecursionError):  # whichever reader follows will name the fault
            if isinstance(codec, Table | Parquet):
                self.fields = list(map(field_of, codec.headings))
            elif first and isinstance(codec, JsonPairs):
                self.fields = list(map(field_of, json_object(codec.text(first))))
            # `parse` writes the sense before the spans, and `predict` adds it after all that it was given.
            sense = Added(self.fields).predicted
            self.in_parse_order = sense is not None and "arg1spans" in self.fields[sense:]

    def ahead(self) -> Iterator[Record]:
        yield from self._seen
        for record in self._unread:
            self._seen.append(record)
            yield record


@contextmanager
def open_output(path: Path, named: Named) -> Iterator[Output]:
    empty = path.is_file() and not path.stat().st_size  # which a table's reader refuses
    # Beside a corpus's texts it is still an output. It is UTF-8, whatever the command read.
    format = "jsonl" if empty else "csv" if is_table(path) else None
    with open_source(path, format=format, columns=named) as source:
        yield Output(path, source)


def are_parsed(gold: Path, outputs: Sequence[Output], encoding: str) -> bool:
    if not has_texts(gold):  # to be told so
        return gold.exists() and any(output.in_parse_order for output in outputs)
    kinds = {_is_parsed(gold, output, encoding): output.path for output in outputs if not output.blank}
    if len(kinds) > 1:
        raise GtsenseError(
            f"{kinds[True]} is an output of `parse`, but {kinds[False]} labels given arguments, so their scores "
            "can't be compared. Give two outputs of one command."
        )
    if not kinds:  # nothing was found
        return not is_conll(gold) or all(output.path.suffix != ".json" for output in outputs)
    return True in kinds


def _is_parsed(gold: Path, output: Output, encoding: str) -> bool:
    if output.in_parse_order:
        return True
    if "arg1spans" not in output.fields or "sense" in output.fields:
        return False
    if is_conll(gold) or not _has_the_gold_rows(gold, output, encoding):
        return True
    log.info(
        "%s has just the corpus's own rows, so it is scored as an output of `predict`. If a parser found "
        "them, give --output-of parse.",
        output.path,
    )
    return False


def _has_the_gold_rows(gold: Path, output: Output, encoding: str) -> bool:
    """As `predict` writes for a copy of the corpus that lacks the senses."""

    def key(relation: Relation) -> int:
        return hash(
            tuple(
                " ".join(unguarded(it).split())
                for it in (relation.doc, relation.arg1.text, relation.arg2.text)
            )
        )

    waiting = Counter(map(key, read_labels(gold, encoding)))
    for record in output.ahead():
        try:
            row = key(output.source.codec.decode(record))
        except GtsenseError:
            return False
        if not waiting[row]:
            return False
        waiting[row] -= 1
    return not waiting.total()
