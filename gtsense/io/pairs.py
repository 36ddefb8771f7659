"""A row of any table as a pair of texts: from a file, a DataFrame or a served request."""

from collections.abc import Mapping
from contextlib import suppress
from decimal import Decimal
from numbers import Integral, Real
from typing import Any

import msgspec

from gtsense.core.relation import PredictedRelation, Relation, Span, Unmarked
from gtsense.io.columns import ColumnNames, Fault, latest_predictions
from gtsense.io.writing import cell_of, unguarded

MAX_WORDS = 10_000  # of an argument


def relation_of(
    row: Mapping[str, Any], names: ColumnNames, predicted: bool = False, typed: bool = False
) -> Relation:
    """The row's pair, with its gold senses or else its `predicted` one. Raises Fault."""
    fields = {field: row[column] for field, column in names.find(tuple(row)).items()}
    if not predicted:
        return pair_of(fields, typed)
    latest = latest_predictions(row)
    if "predicted_sense" not in latest:
        raise Fault(
            "there is no `predicted_sense`. Give the file that `gtsense predict` wrote, after the gold file."
        )
    relation = pair_of(fields | {"sense": [unguarded(label_of(latest["predicted_sense"]))]}, typed)
    if (confidence := confidence_of(latest.get("confidence"))) is None:
        return relation
    return PredictedRelation(**msgspec.structs.asdict(relation), confidence=confidence)


def pair_of(fields: Mapping[str, Any], typed: bool = False, type: str = "", direction: str = "") -> Relation:
    """A relation from the values of its fields. Without the field `connective`, one is still to be found."""
    arg1, arg2 = (Span(text_of(field, fields[field], typed).strip()) for field in ("arg1", "arg2"))
    connective = Span(text_of("connective", fields.get("connective"), typed).strip())
    for field, span in (("arg1", arg1), ("arg2", arg2), ("connective", connective)):
        check_length(field, span.text)
    id, doc = fields.get("id"), label_of(fields.get("doc"))
    id = int(id) if isinstance(id, Integral) else label_of(id)
    values = arg1, arg2, connective, doc, id, type, senses_of(fields.get("sense"))
    if "connective" in fields:
        return Relation(*values, direction=direction)
    return Unmarked(*values, direction=direction, given=arg2.text)


def check_length(field: str, text: str) -> None:
    # No shorter text can hold that many words, so ordinary arguments are never split.
    if len(text) > 2 * MAX_WORDS and len(text.split(maxsplit=MAX_WORDS)) > MAX_WORDS:
        raise Fault(f"{field} is over the limit of {MAX_WORDS:,} words. Shorten it.")


def is_null(value: Any) -> bool:
    """None, NaN, and pandas's own two."""
    if value is None or type(value) is str:
        return value is None
    return (isinstance(value, Real) and value != value) or type(value).__name__ in ("NAType", "NaTType")


def text_of(field: str, value: Any, typed: bool = False) -> str:
    """A value that a model reads. Where columns are `typed`, a number shows that the wrong one was chosen."""
    if not isinstance(value, str):
        if is_null(value):
            return ""
        if not typed and isinstance(value, Real | Decimal):
            return cell_of(value)
        kind = type(value).__name__ if typed else "a list" if type(value) is list else "an object"
        raise Fault(f"`{field}` is {kind}, which is not text. Give a string, which may be empty.")
    if not value.isascii():
        try:
            value.encode()
        except UnicodeEncodeError:
            raise Fault(f"`{field}` holds half of a surrogate pair. Complete or remove it.") from None
    return str(value)


def label_of(value: Any) -> str:
    """A value that no model reads, so nothing in it may stop a prediction."""
    if is_null(value):
        return ""
    if isinstance(value, float) and value.is_integer():  # one NaN makes floats of a column's whole numbers
        value = int(value)
    return str(value).strip().encode(errors="replace").decode()


def senses_of(value: Any) -> tuple[str, ...]:
    """One label or a list of them, which a table's cell holds as JSON."""
    if type(value) is str and value.startswith('["'):
        with suppress(msgspec.DecodeError):
            value = msgspec.json.decode(value, type=list[str])
    labels = value if isinstance(value, list | tuple) or getattr(value, "ndim", None) else [value]
    return tuple(dict.fromkeys(filter(None, map(label_of, labels))))


def confidence_of(value: object) -> float | None:
    """None unless it is a number from 0 to 1. A spreadsheet may have saved it with a decimal comma."""
    with suppress(ValueError):
        if 0 <= (chance := float(str(value).replace(",", "."))) <= 1:
            return chance
    return None
