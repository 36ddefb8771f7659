"""The official validator's rules for an output.json, and what the official scorer needs besides."""

import json
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal

import msgspec

from gtsense.core.errors import GtsenseError
from gtsense.core.senses import Scheme, nearest_conll_scheme
from gtsense.io.columns import Fault
from gtsense.io.files import open_input
from gtsense.io.formats.conll import TYPES
from gtsense.io.records import TOO_DEEP

MAX_FAULTS = 50
SHOWN = 60  # characters of a bad value
ONE_A_LINE = "Write one whole object on each line."
SPANS = ("Arg1", "Arg2", "Connective")
RULES: dict[str, tuple[Any, str]] = {
    "DocID": (str | int, "Copy it from the input."),
    "ID": (str | int, "Copy it from the input."),
    "Type": (Literal[TYPES], f"It must be one of {', '.join(TYPES)}."),
    "Sense": (tuple[str], "It must be a list of exactly one sense."),
} | dict.fromkeys(SPANS, (dict, "It must be an object with a TokenList."))
SPAN_RULES = {"TokenList": (list[int], "It must be a list of token indices.")}
_encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


def validate_output(path: Path, scheme: Scheme | None = None, encoding: str = "utf-8") -> tuple[int, Scheme]:
    """The number of relations and their scheme: by default, that of most senses. Raises with all faults."""
    faults: list[tuple[int, str]] = []
    senses: dict[int, str] = {}  # by line
    with open_input(path, encoding) as file:
        for record in enumerate(file.lines(), 1):
            try:
                if bad := file.bad(record[1]):
                    raise Fault(bad.reason)
                line = _object(record[1])
            except Fault as fault:
                faults.append((record[0], str(fault)))
                continue
            faults += [(record[0], fault) for fault in _faults(line, RULES)]
            match line.get("Sense"):
                case [str(sense)]:
                    senses[record[0]] = sense
    scheme = scheme or nearest_conll_scheme(Counter(senses.values()))
    faults += [(at, _bad_sense(sense, scheme)) for at, sense in senses.items() if sense not in scheme.senses]
    if faults:
        faults.sort(key=lambda fault: fault[0])
        listing = "".join(f"\n{path}, line {line}: {fault}" for line, fault in faults[:MAX_FAULTS])
        more = f"\n... and {len(faults) - MAX_FAULTS:,} more" if len(faults) > MAX_FAULTS else ""
        raise GtsenseError(f"{path} is not a valid CoNLL output.{listing}{more}")
    return len(senses), scheme


def _object(text: str) -> dict[str, Any]:
    if not text.strip():
        raise Fault("the line is blank, which the official scripts refuse. Remove it.")
    try:
        line = json.loads(text)  # as the official scripts do, which therefore take NaN
    except RecursionError:
        raise Fault(TOO_DEEP) from None
    except ValueError as error:
        cause = (
            f"{error.msg}: character {error.pos + 1}" if isinstance(error, json.JSONDecodeError) else error
        )
        raise Fault(f"not a JSON object ({cause}). {ONE_A_LINE}") from None
    if type(line) is not dict:
        raise Fault(f"not a JSON object. {ONE_A_LINE}")
    return line


def _faults(holder: dict[str, Any], rules: dict[str, tuple[Any, str]], within: str = "") -> Iterator[str]:
    for field, (shape, remedy) in rules.items():
        try:
            value = msgspec.convert(holder.get(field), shape)
        except (msgspec.ValidationError, UnicodeError):
            shown = _encode(holder[field]) if field in holder else "missing"
            yield f"{within}{field} is {shown[:SHOWN]}{'...' if shown[SHOWN:] else ''}. {remedy}"
        else:
            if field in SPANS:
                yield from _faults(value, SPAN_RULES, f"{field}.")


def _bad_sense(sense: str, scheme: Scheme) -> str:
    below = scheme.expand(sense)
    problem = "partial" if below else f"not a sense of {scheme.name}"
    return f"Sense {sense[:SHOWN]!r} is {problem}. It must be one of {', '.join(below or scheme.senses)}."
