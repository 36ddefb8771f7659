"""Text pairs as JSON Lines."""

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import KW_ONLY, dataclass
from functools import cache, lru_cache
from typing import Any

import msgspec

from gtsense.formats.json_records import json_records
from gtsense.formats.naming import ARGUMENTS
from gtsense.formats.pairs import Columns, pair
from gtsense.formats.protocol import Record
from gtsense.formats.records import NOT_JSON, Fault, Origin
from gtsense.formats.text import InputText
from gtsense.relation import Prediction, Relation

_TEXT_KEY = re.compile(r'"\s*arg[ _-]?[12]\s*"\s*:\s*"', re.IGNORECASE)
_INDENTATION = re.compile(r"[\r\n]\s*")
_SHAPE = "Give each pair as an object with `arg1` and `arg2`."
_columns = lru_cache(maxsize=64)(Columns)


@cache
def _decoders(number: type) -> tuple[Callable[[str], Any], Callable[[str], Any]]:
    lenient = json.JSONDecoder(parse_constant=lambda _: None, parse_float=number)
    return msgspec.json.Decoder(float_hook=number).decode, lenient.decode


def json_object(text: str, shape: str = _SHAPE, number: type = str) -> dict[str, Any]:
    """A fraction becomes a `number`, by default the string as it was spelt."""
    decode, decode_leniently = _decoders(number)
    try:
        line = decode(text)
    except msgspec.DecodeError:  # msgspec refuses Python's NaN and half a surrogate pair, even in unread keys
        try:
            line = decode_leniently(text)
        except json.JSONDecodeError as error:
            raise Fault(NOT_JSON.format(f"{error.msg}: character {error.pos + 1}")) from None
        except ValueError as error:
            raise Fault(NOT_JSON.format(error)) from None
    if type(line) is not dict:
        raise Fault(f"not a JSON object. {shape}")
    return line


def _string(field: str, value: Any) -> str:
    # A field that no model reads may hold anything, such as a database's composite key.
    if isinstance(value, list | dict) and field not in ("id", "doc", "sense"):
        raise Fault(f"`{field}` is {'a list' if type(value) is list else 'an object'}. Give it as a string.")
    text = value if type(value) is str else "" if value is None else json.dumps(value)
    try:
        text.encode()
    except UnicodeEncodeError:
        raise Fault(f"`{field}` holds half of a \\u surrogate pair. Complete or remove it.") from None
    return text


def json_pair(line: dict[str, Any], predicted: bool) -> Relation:
    columns, values = _columns(tuple(line)), list(line.values())
    fields = {field: values[place] for field, place in columns.fields(predicted).items()}
    for field in ARGUMENTS:
        if field not in fields:
            raise Fault(f"`{field}` is missing. Each text pair needs `arg1` and `arg2`.")
    id, sense = fields.get("id"), fields.get("sense")
    return pair(
        _string("arg1", fields["arg1"]),
        _string("arg2", fields["arg2"]),
        _string("connective", fields["connective"]) if "connective" in fields else None,
        id=id if type(id) is int else _string("id", id),
        doc=_string("doc", fields.get("doc")),
        senses=[_string("sense", label) for label in (sense if type(sense) is list else [sense])],
        confidence=fields.get("confidence"),
    )


@dataclass(frozen=True)
class JsonPairs(Origin):
    _: KW_ONLY
    connectives: bool = False  # add the one that the model went by
    format = "jsonl"

    def relation(self, text: str, predicted: bool) -> Relation:
        return json_pair(json_object(text), predicted)

    def encode(
        self, record: Record, relation: Relation, prediction: Prediction, probabilities: bool
    ) -> bytes:
        """The user's own text with the keys added, so that no number or escape is spelt anew."""
        text = record[1].strip()
        columns, wanted = _columns(tuple(json_object(text))), (probabilities, self.connectives)
        added = dict(zip(columns.names(*wanted), columns.values(relation, prediction, *wanted), strict=True))
        given = _INDENTATION.sub(" ", text[:-1]).rstrip()
        return b"%b, %b\n" % (given.encode(), msgspec.json.format(msgspec.json.encode(added), indent=0)[1:])


def recognises(line: str) -> bool:
    # A CoNLL line with one argument mistyped as a string still has its token lists.
    return bool(_TEXT_KEY.search(line)) and '"TokenList"' not in line


def read(text: InputText) -> tuple[JsonPairs, Iterator[Record]]:
    return JsonPairs(text.name, text.encoding), json_records(text)
