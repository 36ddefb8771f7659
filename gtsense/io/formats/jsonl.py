"""JSON Lines as a table: an object a row."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from itertools import chain
from typing import Any

import msgspec

from gtsense.core.errors import GtsenseError
from gtsense.io.columns import ColumnNames, Fault, numbered_fields
from gtsense.io.files import LOOKAHEAD_LINES, InputFile
from gtsense.io.json_stream import json_records
from gtsense.io.records import Reader, Record, Source
from gtsense.io.writing import Layout, Row, Writer, spaced_json

NOT_JSON = "not a whole JSON object ({}). The line may be cut short: mend or remove it."

_TEXT_KEY = re.compile(r'"\s*arg[ _-]?[12]\s*"\s*:\s*"', re.IGNORECASE)
_INDENTATION = re.compile(r"[\r\n]\s*")
_decode = msgspec.json.Decoder(float_hook=Decimal).decode
_decode_leniently = json.JSONDecoder(parse_constant=lambda _: None, parse_float=Decimal).decode


class JsonRow(dict[str, Any]):
    """An object with the text that it was read from. Its fractions are Decimals, which keep their spelling."""

    text: str


def json_row(text: str) -> JsonRow:
    try:
        try:
            values = _decode(text)
        except msgspec.DecodeError:  # msgspec refuses Python's NaN, and half of a surrogate pair
            values = _decode_leniently(text)
            msgspec.json.encode(values)
    except json.JSONDecodeError as error:
        raise Fault(NOT_JSON.format(f"{error.msg}: character {error.pos + 1}")) from None
    except UnicodeEncodeError:
        raise Fault("a value holds half of a \\u surrogate pair. Complete or remove it.") from None
    except (ValueError, ArithmeticError):
        raise Fault("a number is out of range. Give it as a string.") from None
    if type(values) is not dict:
        raise Fault("not a JSON object. Give each row as an object, in braces.")
    row = JsonRow(values)
    row.text = text
    return row


@dataclass(frozen=True)
class JsonReader(Reader):
    format = "jsonl"

    def row(self, content: str) -> Mapping[str, Any]:
        row = json_row(content)
        if self.columns is not None and (new := row.keys() - self.columns):
            self.names.find(tuple(row))  # a row that lacks what is needed has a worse fault
            raise Fault(
                f"`{min(new)}` is not in the first row, so OUT has no column for it. "
                "Give IN as a file, or name a .jsonl file as OUT."
            )
        return row

    def writer(self, layout: Layout) -> Writer:
        return JsonWriter(layout)


@dataclass(frozen=True)
class JsonWriter(Writer):
    needs_columns = False

    def chunk(self, rows: Sequence[Row]) -> bytes:
        return b"".join(map(self._line, rows))

    def _line(self, row: Row) -> bytes:
        layout, copied = self.layout, row.copied
        if type(copied) is JsonRow and not layout.fields_first:  # the user's own text, with keys added
            added = dict(zip(numbered_fields(layout.fields, tuple(copied)), row.values, strict=True))
            given = _INDENTATION.sub(" ", copied.text.strip()[:-1]).rstrip()
            return b"%b, %b\n" % (given.encode(), spaced_json(added)[1:])
        names, values = layout.names(tuple(copied)), layout.ordered(row.values, copied.values())
        return spaced_json(dict(zip(names, values, strict=True))) + b"\n"


def recognises(line: str) -> bool:
    # A CoNLL line with one argument mistyped as a string still has its token lists.
    return bool(_TEXT_KEY.search(line)) and '"TokenList"' not in line


def read(file: InputFile, names: ColumnNames) -> Source:
    reader = JsonReader(file.name, file.encoding, names)
    return Source(reader, _with_renamed_keys(reader, json_records(file)), file.position)


def _with_renamed_keys(reader: Reader, records: Iterator[Record]) -> Iterator[Record]:
    """Any row may lack a key. But one that `--columns` names and none of the first rows has is a slip."""
    names, seen, keys = reader.names._replace(needed=()), list[Record](), dict[str, Any]()
    while names.lacking(list(keys)) and len(seen) < LOOKAHEAD_LINES and (record := next(records, None)):
        seen.append(record)
        with suppress(GtsenseError):
            keys |= reader.decode(record, reader.row)
    if keys and (lacking := names.lacking(list(keys))):
        raise reader.error(seen[0][0], names.missing(lacking, list(keys)))
    return chain(seen, records)
