"""The CoNLL-2016 shared task's relations.json and output.json."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import msgspec
from msgspec import Struct

from gtsense.core.relation import PredictedRelation, Relation, Span, pdtb_type
from gtsense.core.senses import CONLL_SCHEMES, Spelling
from gtsense.io.columns import ColumnNames, Fault
from gtsense.io.files import InputFile
from gtsense.io.formats.jsonl import NOT_JSON
from gtsense.io.json_stream import json_records
from gtsense.io.pairs import check_length
from gtsense.io.records import Reader, Source
from gtsense.io.writing import Layout, Row, Writer

TYPES = ("Explicit", "Implicit", "AltLex", "EntRel")  # that the official validator accepts

_spell = Spelling(*CONLL_SCHEMES.values()).known
_SPAN_KEY = re.compile(r'"Arg[12]"\s*:\s*\{')
_SHAPE = (
    "A CoNLL relation has DocID, ID, Arg1, Arg2 and Connective; each of the last three has RawText and a "
    "TokenList of token indices or of five-number tokens."
)
_NO_SPAN = Span()

Tokens = list[tuple[int, int, int, int, int] | int]


class PlacedSpan(Span, frozen=True, gc=False):
    """A span that keeps where its first token begins and its last ends, to be checked against parses."""

    begin: int = 0
    end: int = 0


class _Argument(Struct, gc=False):
    RawText: str
    TokenList: Tokens


class _Tokens(Struct, gc=False):
    TokenList: Tokens
    RawText: Any = None
    CasedText: Any = None  # a connective as the text spells it, where `convert` lowered RawText


class _Input(Struct, gc=False):
    Arg1: _Argument
    Arg2: _Argument
    Connective: _Tokens
    DocID: str
    ID: int | str
    Type: Any = ""  # nothing that stands in these two may stop a prediction
    Sense: Any = None


class _Output(Struct, gc=False):
    Arg1: _Tokens
    Arg2: _Tokens
    Connective: _Tokens
    DocID: str
    Sense: list[str] | str
    Type: str
    ID: int | str = ""
    Confidence: Any = None


# Not strict, since a data frame writes whole numbers as 12.0.
_INPUT = msgspec.json.Decoder(_Input, strict=False)
_OUTPUT = msgspec.json.Decoder(_Output, strict=False, float_hook=float)  # the hook takes 1e999
_NOT_A_NUMBER = re.compile(r'("(?:[^"\\]|\\.)*+"?)|NaN|-?Infinity')


def _decode(decoder: msgspec.json.Decoder[Any], text: str) -> _Input | _Output:
    try:
        return decoder.decode(text)
    except msgspec.DecodeError:  # Python writes an empty cell as NaN, which JSON lacks
        return decoder.decode(_NOT_A_NUMBER.sub(lambda found: found[1] or "null", text))


def _span(field: str, text: Any, tokens: Any) -> Span:
    if type(text) is not str:
        text = ""
    check_length(field, text)
    try:
        begins, ends, indices, sentences, positions = zip(*tokens)  # noqa: B905
    except (TypeError, ValueError):  # plain indices, or no tokens
        return Span(text, tuple(token if type(token) is int else token[2] for token in tokens))
    return PlacedSpan(text, indices, sentences, positions, begins[0], ends[-1])


def _senses(value: Any) -> tuple[str, ...]:
    if not value:
        return ()
    names = (name.strip() for name in (value if type(value) is list else [value]) if type(name) is str)
    return tuple(dict.fromkeys(_spell(name) for name in names if name))


def _output_type(relation: Relation, sense: str) -> str:
    """The input's own type where the official validator accepts it, or else what the text shows."""
    if relation.type in TYPES:
        return relation.type
    if relation.explicit:
        return "Explicit"
    return sense if sense in ("EntRel", "Hypophora", "NoRel") else "Implicit"


@dataclass(frozen=True)
class ConllReader(Reader):
    format, is_table, gives_connectives = "conll", False, True

    def row(self, content: str) -> Mapping[str, Any]:
        return {}  # the output names a relation by its tokens, and copies nothing else

    def writer(self, layout: Layout) -> Writer:
        return ConllWriter(layout)

    def relation(self, content: str, predicted: bool = False) -> Relation:
        try:
            line = _decode(_OUTPUT if predicted else _INPUT, content)
        except msgspec.ValidationError as error:
            shape = "`gtsense validate` lists all that an output lacks." if predicted else _SHAPE
            raise Fault(f"{str(error).replace('`$.', '`')}. {shape}") from None
        except msgspec.DecodeError as error:
            raise Fault(NOT_JSON.format(error)) from None
        words, tokens = line.Connective.RawText, line.Connective.TokenList
        if type(cased := line.Connective.CasedText) is str and cased.lower() == words:
            words = cased
        if tokens and type(words) is not str and not predicted:
            raise Fault("Connective has tokens but no RawText. Add the connective's text.")
        kind = line.Type.strip() if type(line.Type) is str else ""
        relation = Relation(
            _span("Arg1", line.Arg1.RawText, line.Arg1.TokenList),
            _span("Arg2", line.Arg2.RawText, line.Arg2.TokenList),
            _span("Connective", words, tokens) if tokens else _NO_SPAN,
            line.DocID,
            line.ID,
            kind if kind in TYPES else pdtb_type(kind) or kind,
            _senses(line.Sense),
            words if not tokens and type(words) is str else "",
        )
        if type(line) is _Output and type(line.Confidence) in (int, float) and 0 <= line.Confidence <= 1:
            return PredictedRelation(**msgspec.structs.asdict(relation), confidence=line.Confidence)
        return relation


@dataclass(frozen=True)
class ConllWriter(Writer):
    """A row's values are its sense and, with `probabilities` among the fields, its confidence and those."""

    needs_columns, is_for_conll_scorer = False, True

    def chunk(self, rows: Sequence[Row]) -> bytes:
        lines, probabilities = [], "probabilities" in self.layout.fields
        for values, _, relation, _ in rows:
            assert relation
            line: dict[str, Any] = {
                "DocID": relation.doc,
                "ID": relation.id,
                "Type": _output_type(relation, values[0]),
                "Sense": values[:1] if values[0] else (),
                "Arg1": {"TokenList": relation.arg1.tokens},
                "Arg2": {"TokenList": relation.arg2.tokens},
                "Connective": {"TokenList": relation.connective.tokens},
            }
            if probabilities:
                line["Confidence"], line["Probabilities"] = values[1:3]
            lines.append(line)
        return msgspec.json.Encoder().encode_lines(lines)


def recognises(line: str) -> bool:
    return bool(_SPAN_KEY.search(line))


def read(file: InputFile, names: ColumnNames) -> Source:
    return Source(ConllReader(file.name, file.encoding, names), json_records(file), file.position)
