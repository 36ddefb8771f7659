"""Text pairs as JSON Lines."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import msgspec

from gtsense.formats.json_records import json_records
from gtsense.formats.pairs import ARGUMENTS, NO_PREDICTION, Columns, columns_of, pair
from gtsense.formats.protocol import Record
from gtsense.formats.records import TOO_DEEP, Fault, Origin
from gtsense.formats.text import Text
from gtsense.relation import Prediction, Relation

_TEXT_KEY = re.compile(r'"\s*arg[ _-]?[12]\s*"\s*:\s*"', re.IGNORECASE)
_INDENTATION = re.compile(r"[\r\n]\s*")
# Unlike msgspec, this reads the NaN that Python writes for an empty cell. Numbers stay as they were spelt.
_decode = json.JSONDecoder(parse_constant=lambda _: None, parse_float=str).decode


def _fields(text: str) -> tuple[Columns, list[Any]]:
    try:
        line = _decode(text)
    except RecursionError:
        raise Fault(TOO_DEEP) from None
    except ValueError as error:
        reason = (
            f"{error.msg}: character {error.pos + 1}" if isinstance(error, json.JSONDecodeError) else error
        )
        raise Fault(
            f"not a whole JSON object ({reason}). The line may be cut short: mend or remove it."
        ) from None
    if type(line) is not dict:
        raise Fault("not a JSON object. Give each pair as an object with `arg1` and `arg2`.")
    return columns_of(tuple(line)), list(line.values())


def _string(field: str, value: Any) -> str:
    if isinstance(value, list | dict):
        raise Fault(f"`{field}` is {'a list' if type(value) is list else 'an object'}. Give it as a string.")
    text = value if type(value) is str else "" if value is None else json.dumps(value)
    try:
        text.encode()
    except UnicodeEncodeError:
        raise Fault(f"`{field}` holds half of a \\u surrogate pair. Complete or remove it.") from None
    return text


def _relation(columns: Columns, values: list[Any], sense: Any) -> Relation:
    fields = {field: values[place] for field, place in columns.places.items()}
    for field in ARGUMENTS:
        if field not in fields:
            raise Fault(f"`{field}` is missing. Each text pair needs `arg1` and `arg2`.")
    id = fields.get("id")
    return pair(
        _string("arg1", fields["arg1"]),
        _string("arg2", fields["arg2"]),
        _string("connective", fields["connective"]) if "connective" in fields else None,
        id=id if type(id) is int else _string("id", _flat(id)),
        doc=_string("doc", _flat(fields.get("doc"))),
        senses=[_string("sense", _flat(each)) for each in (sense if type(sense) is list else [sense])],
    )


def _flat(value: Any) -> Any:
    """A field that no model reads may hold anything, such as a database's composite key."""
    return json.dumps(value) if isinstance(value, list | dict) else value


@dataclass(frozen=True)
class JsonPairs(Origin):
    format = "jsonl"

    def decode(self, record: Record) -> Relation:
        try:
            columns, values = _fields(self.text(record))
            place = columns.places.get("sense")
            return _relation(columns, values, None if place is None else values[place])
        except (Fault, RecursionError) as fault:
            raise self.error(record[0], fault if isinstance(fault, Fault) else TOO_DEEP) from None

    def decode_prediction(self, record: Record) -> Relation:
        try:
            columns, values = _fields(self.text(record))
            if columns.predicted is None:
                raise Fault(NO_PREDICTION)
            return _relation(columns, values, values[columns.predicted])
        except (Fault, RecursionError) as fault:
            raise self.error(record[0], fault if isinstance(fault, Fault) else TOO_DEEP) from None

    def header(self, probabilities: bool) -> bytes:
        return b""

    def encode(
        self, record: Record, relation: Relation, prediction: Prediction, probabilities: bool
    ) -> bytes:
        """The user's own text with the keys added, so that no number or escape is spelt anew."""
        text = record[1].strip()
        sense, confidence, distribution = _fields(text)[0].added
        added: dict[str, Any] = {sense: prediction.sense, confidence: prediction.confidence}
        if probabilities:
            added[distribution] = prediction.probabilities
        own = _INDENTATION.sub(" ", text[:-1]).rstrip()
        return b"%b, %b\n" % (own.encode(), msgspec.json.format(msgspec.json.encode(added), indent=0)[1:])


def recognises(line: str) -> bool:
    # A CoNLL line with one argument mistyped as a string still has its token lists.
    return bool(_TEXT_KEY.search(line)) and '"TokenList"' not in line


def read(text: Text) -> tuple[JsonPairs, Iterator[Record]]:
    return JsonPairs(text.name, text.encoding), json_records(text)
