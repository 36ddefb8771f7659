"""Tables in memory: a DataFrame or mappings in, and a DataFrame out. Reading them needs no pandas."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Any, TypeVar

from gtsense.core.errors import GtsenseError
from gtsense.core.found import ROW_FIELDS, FoundRelation
from gtsense.core.libraries import naming_missing_libraries
from gtsense.core.relation import Connected, Prediction, Relation
from gtsense.io.columns import ARGUMENTS, PREDICTED_FIELDS, ColumnNames, ColumnSpec, Fault
from gtsense.io.pairs import is_null, label_of, pair_of, text_of

if TYPE_CHECKING:
    import pandas as pd

_FLAG, _KEYWORD = re.compile(r"--columns (.*)\.\Z"), r'columns="\1".'

T = TypeVar("T")


def relations_in(
    rows: Iterable[Any], columns: ColumnSpec = None, *, strict: bool = False
) -> Iterator[Relation]:
    """The pairs of a DataFrame, or of mappings and relations. With `strict`, a null argument is refused."""

    def read(fields: dict[str, Any]) -> Relation:
        for field in ARGUMENTS if strict else ():
            if is_null(fields[field]):
                raise Fault(f"{field} is missing, or is not text. Give a string, which may be empty.")
        return pair_of(fields, typed=True).searched()

    names = ColumnNames.of_pairs(columns, optional=("sense",))
    return _read(rows, names, Relation, read, "a Relation, or a mapping with arg1 and arg2")


def texts_in(rows: Iterable[Any], columns: ColumnSpec = None) -> Iterator[str]:
    """The texts of a DataFrame or mappings with `text`, or of texts."""
    names, wanted = (
        ColumnNames.of_texts(columns)._replace(fields=("text",)),
        "a text as str, or a mapping with text",
    )
    return _read(rows, names, str, lambda fields: text_of("text", fields["text"], typed=True), wanted)


def _read(
    rows: Any, names: ColumnNames, kind: type[T], read: Callable[[dict[str, Any]], T], wanted: str
) -> Iterator[T]:
    header = None
    if hasattr(rows, "itertuples"):
        header, rows = tuple(map(str, rows.columns)), rows.itertuples(index=False, name=None)
    elif isinstance(rows, str | bytes | Mapping) or not isinstance(rows, Iterable):
        given = kind if isinstance(rows, kind) else type(rows)
        raise GtsenseError(f"Got one {given.__name__}. Give a DataFrame, or a list with each row {wanted}.")
    for number, row in enumerate(rows, 1):
        try:
            if isinstance(row, kind):
                for field in (*ARGUMENTS, "connective") if isinstance(row, Relation) else ():
                    if not isinstance(text := getattr(row, field).text, str):
                        raise Fault(f"`{field}` is {type(text).__name__}, which is not text. Give a string.")
                yield row
            elif header is not None:
                yield read(_fields(header, row, names))
            elif hasattr(row, "keys"):  # as a Series has, which is no Mapping
                keys = list(row.keys())
                yield read(_fields(tuple(map(str, keys)), [row[key] for key in keys], names))
            elif kind is str and is_null(row):
                yield kind()
            else:
                raise Fault(f"got {type(row).__name__}. Give {wanted}.")
        except Fault as fault:
            raise GtsenseError(f"Row {number}: {_FLAG.sub(_KEYWORD, str(fault))}") from None


@lru_cache(maxsize=64)
def _places(header: tuple[str, ...], names: ColumnNames) -> dict[str, list[int]]:
    if lacking := names.lacking(header):
        raise names.missing(lacking, header)
    found = names.read_as(header)
    return {
        field: [at for at, it in enumerate(found) if it == field] for field in names.fields if field in found
    }


def _fields(header: tuple[str, ...], values: Sequence[Any], names: ColumnNames) -> dict[str, Any]:
    """A frame made of rows that spell a key differently has a column for each spelling."""
    fields = {}
    for field, places in _places(header, names).items():
        if len(places) > 1:
            given = {text: at for at in places if (text := label_of(values[at]))}
            if len(given) > 1:
                raise Fault(f"{' and '.join(header[at] for at in places)} differ. Give only `{field}`.")
            places = [*given.values(), *places]
        fields[field] = values[places[0]]
    return fields


def to_frame(results: Iterable[Any], index: Iterable[Any] | None = None) -> "pd.DataFrame":
    """What `model.predict` or `model.parse` gave, with the columns that the commands write.

    `index` has a label for each prediction, or for each of several documents, whose `doc` is else its number from 1.
    """
    with naming_missing_libraries():
        import pandas as pd
    one_document, items = hasattr(results, "relations"), list(results)
    labels: Any = index if index is None or isinstance(index, pd.Index) else list(index)
    if labels is not None and len(labels) != len(items):
        raise GtsenseError(
            f"`index` has {len(labels):,} labels for {len(items):,} results. Give one for each."
        )
    if not one_document and all(isinstance(it, Prediction) for it in items):
        frame = pd.DataFrame([it.values() for it in items], labels, PREDICTED_FIELDS[:3])
        if any(isinstance(it, Connected) for it in items):
            frame[PREDICTED_FIELDS[3]] = [getattr(it, "connective", None) for it in items]
        return frame
    columns = [*ROW_FIELDS, "probabilities"]
    if all(isinstance(it, FoundRelation) for it in items):
        return pd.DataFrame(list(map(_whole_row, items)), labels, columns)
    if not all(hasattr(it, "relations") for it in items):
        raise GtsenseError("to_frame takes what model.predict or model.parse gives, and only one kind of it.")
    docs = zip(range(1, len(items) + 1) if labels is None else labels, items, strict=True)
    return pd.DataFrame(
        [{"doc": doc} | _whole_row(it) for doc, document in docs for it in document],
        columns=["doc", *columns],
    )


def _whole_row(found: FoundRelation) -> dict[str, Any]:
    return found.row() | {"confidence": found.confidence, "probabilities": found.prediction.probabilities}
