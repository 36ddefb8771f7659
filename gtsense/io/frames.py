"""Tables in memory: a DataFrame or mappings in, and a DataFrame out. Reading them needs no pandas."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any, TypeVar

from gtsense.core.errors import GtsenseError
from gtsense.core.found import ROW_FIELDS, FoundRelation
from gtsense.core.libraries import naming_missing_libraries
from gtsense.core.relation import Connected, Prediction, Relation
from gtsense.io.naming import ARGUMENTS, FIELDS, Named, Spec
from gtsense.io.pairs import ADDED, pair
from gtsense.io.records import Fault

if TYPE_CHECKING:
    import pandas as pd

_FLAG, _KEYWORD = re.compile(r"--columns (.*)\.\Z"), r'columns="\1".'
T = TypeVar("T")
Reader = Callable[[tuple[str, ...], Sequence[Any]], T]  # from a row's names and values


def relations_in(
    rows: Iterable[Any], columns: Spec = None, *, find: bool = False, strict: bool = False
) -> Iterator[Relation]:
    """Of a DataFrame, or of mappings and relations.

    A server can't tell a key that one row lacks from a null. So with `find` a connective is also looked for where
    its value is empty, and with `strict` a null argument is refused.
    """
    named = Named.of(columns).lenient("sense")

    def read(names: tuple[str, ...], values: Sequence[Any]) -> Relation:
        fields = _fields(names, values, named, FIELDS, ARGUMENTS)
        for field in ARGUMENTS if strict else ():
            if is_null(fields[field]):
                raise Fault(f"{field} is missing, or is not text. Give a string, which may be empty.")
        if find and not text_of("connective", fields.get("connective")).strip():
            fields.pop("connective", None)
        return pair_of(fields)

    return _read(rows, Relation, read, "a Relation, or a mapping with arg1 and arg2")


def texts_in(rows: Iterable[Any], columns: Spec = None) -> Iterator[str]:
    """Of a DataFrame or mappings with `text`, or of texts."""
    named = Named.of(columns, ("text",))

    def read(names: tuple[str, ...], values: Sequence[Any]) -> str:
        return text_of("text", _fields(names, values, named, ("text",), ("text",))["text"])

    return _read(rows, str, read, "a text as str, or a mapping with text")


def _read(rows: Any, kind: type[T], read: Reader[T], wanted: str) -> Iterator[T]:
    header = None
    if hasattr(rows, "itertuples"):
        header, rows = tuple(map(str, rows.columns)), rows.itertuples(index=False, name=None)
    elif isinstance(rows, str | bytes | Mapping) or not isinstance(rows, Iterable):
        raise GtsenseError(
            f"Got one {type(rows).__name__}. Give a DataFrame, or a list with each row {wanted}."
        )
    for number, row in enumerate(rows, 1):
        try:
            if isinstance(row, kind):
                for field in (*ARGUMENTS, "connective") if isinstance(row, Relation) else ():
                    if not isinstance(text := getattr(row, field).text, str):
                        raise Fault(f"{field} is {type(text).__name__}, which is not text. Give a string.")
                yield row
            elif header is not None:
                yield read(header, row)
            elif hasattr(row, "keys"):  # as a Series has, which is no Mapping
                keys = list(row.keys())
                yield read(tuple(map(str, keys)), [row[key] for key in keys])
            elif kind is str and is_null(row):
                yield kind()
            else:
                raise Fault(f"got {type(row).__name__}. Give {wanted}.")
        except Fault as fault:
            raise GtsenseError(f"Row {number}: {_FLAG.sub(_KEYWORD, str(fault))}") from None


@lru_cache(maxsize=64)
def _places(
    names: tuple[str, ...], named: Named, known: tuple[str, ...], needed: tuple[str, ...]
) -> dict[str, list[int]]:
    named.check(names, needed)
    found = named.fields(names)
    return {field: [at for at, it in enumerate(found) if it == field] for field in known if field in found}


def _fields(
    names: tuple[str, ...],
    values: Sequence[Any],
    named: Named,
    known: tuple[str, ...],
    needed: tuple[str, ...],
) -> dict[str, Any]:
    """A frame made of rows that spell a key differently has a column for each spelling."""
    fields = {}
    for field, places in _places(names, named, known, needed).items():
        if len(places) > 1:
            given = {text: at for at in places if (text := _label(values[at]).strip())}
            if len(given) > 1:
                raise Fault(f"{' and '.join(names[at] for at in places)} differ. Give only `{field}`.")
            places = [*given.values(), *places]
        fields[field] = values[places[0]]
    return fields


def pair_of(fields: Mapping[str, Any]) -> Relation:
    """From values of any type, by their fields. Raises Fault."""
    id = fields.get("id")
    sense: Any = fields.get("sense")
    return pair(
        text_of("arg1", fields["arg1"]),
        text_of("arg2", fields["arg2"]),
        text_of("connective", fields["connective"]) if "connective" in fields else None,
        id=int(id) if isinstance(id, Integral) else _label(id),
        doc=_label(fields.get("doc")),
        senses=map(
            _label, sense if isinstance(sense, list | tuple) or getattr(sense, "ndim", None) else [sense]
        ),
        confidence=fields.get("confidence"),
    )


def is_null(value: Any) -> bool:
    return (
        value is None
        or (isinstance(value, Real) and value != value)
        or type(value).__name__ in ("NAType", "NaTType")
    )


def text_of(field: str, value: Any) -> str:
    if not isinstance(value, str):
        if is_null(value):
            return ""
        raise Fault(
            f"{field} is {type(value).__name__}, which is not text. Give a string, which may be empty."
        )
    try:
        value.encode()
    except UnicodeEncodeError:
        raise Fault(f"{field} holds half of a surrogate pair. Complete or remove it.") from None
    return str(value)


def _label(value: Any) -> str:
    """A field that no model reads may hold anything. One NaN makes floats of a column's whole numbers."""
    return (
        ""
        if is_null(value)
        else str(int(value) if isinstance(value, float) and value.is_integer() else value)
    )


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
        frame = pd.DataFrame([(it.sense, it.confidence, it.probabilities) for it in items], labels, ADDED[:3])
        if any(isinstance(it, Connected) for it in items):
            frame[ADDED[3]] = [getattr(it, "connective", None) for it in items]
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
