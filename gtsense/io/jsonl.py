"""Text pairs as JSON Lines."""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import KW_ONLY, dataclass
from decimal import Decimal
from functools import cache, lru_cache
from itertools import chain
from typing import Any

import msgspec

from gtsense.core.relation import Prediction, Relation
from gtsense.io.json_records import json_records
from gtsense.io.naming import ARGUMENTS, UNNAMED, Named
from gtsense.io.pairs import Columns, pair
from gtsense.io.protocol import Record
from gtsense.io.records import NOT_JSON, Fault, Origin
from gtsense.io.text import LOOKAHEAD_LINES, InputText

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


def json_values(text: str, shape: str = _SHAPE) -> dict[str, Any]:
    """An object that can be written again, with its numbers as they were spelt."""
    try:
        values = json_object(text, shape, Decimal)
        msgspec.json.encode(values)
    except UnicodeEncodeError:
        raise Fault("a value holds half of a \\u surrogate pair. Complete or remove it.") from None
    except ArithmeticError:
        raise Fault("a number is out of range. Give it as a string.") from None
    return values


def with_named_keys(origin: Origin, records: Iterator[Record], named: Named) -> Iterator[Record]:
    """Any row may lack a key. One that `--columns` names and none of the first rows has is a slip."""
    seen: list[Record] = []
    keys: dict[str, Any] = {}
    while named.lacking(list(keys)) and len(seen) < LOOKAHEAD_LINES and (record := next(records, None)):
        seen.append(record)
        with suppress(Fault, RecursionError):
            keys |= json_object(origin.text(record))
    if keys and (lacking := named.lacking(list(keys))):
        raise origin.error(seen[0][0], named.missing(lacking, list(keys)))
    return chain(seen, records)


def json_pair(line: dict[str, Any], predicted: bool, named: Named = UNNAMED) -> Relation:
    columns, values = _columns(tuple(line), named), list(line.values())
    fields = {field: values[place] for field, place in columns.fields(predicted).items()}
    if lacking := [field for field in ARGUMENTS if field not in fields]:
        raise named.missing(lacking, list(line))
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
    named: Named = UNNAMED
    format = writes = "jsonl"

    def values(self, record: Record) -> Mapping[str, Any]:
        return json_values(self.text(record))

    def relation(self, text: str, predicted: bool) -> Relation:
        return json_pair(json_object(text), predicted, self.named)

    def encode(
        self, record: Record, relation: Relation, prediction: Prediction, probabilities: bool
    ) -> bytes:
        """The user's own text with the keys added, so that no number or escape is spelt anew."""
        text = record[1].strip()
        columns = _columns(tuple(json_object(text)), self.named)
        added = columns.row(relation, prediction, probabilities, self.connectives)
        given = _INDENTATION.sub(" ", text[:-1]).rstrip()
        return b"%b, %b\n" % (given.encode(), msgspec.json.format(msgspec.json.encode(added), indent=0)[1:])


def recognises(line: str) -> bool:
    # A CoNLL line with one argument mistyped as a string still has its token lists.
    return bool(_TEXT_KEY.search(line)) and '"TokenList"' not in line


def read(text: InputText) -> tuple[JsonPairs, Iterator[Record]]:
    codec = JsonPairs(text.name, text.encoding, named=text.named)
    return codec, with_named_keys(codec, json_records(text), text.named)
