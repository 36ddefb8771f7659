"""The official validator's rules for an output.json, and what the official scorer needs besides."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec

from gtsense.formats.conll import TYPES
from gtsense.formats.records import TOO_DEEP, Fault, Origin
from gtsense.formats.text import open_text
from gtsense.senses import Scheme, conll_scheme_of

SHOWN = 60  # characters of a bad value


@dataclass(frozen=True)
class Validation:
    relations: int
    scheme: Scheme
    faults: list[tuple[int, str]]  # by line


def validate_output(path: Path, scheme: Scheme | None = None, encoding: str = "utf-8") -> Validation:
    """Check every line. Without a scheme, the senses must be of the language that most of them are."""
    faults: list[tuple[int, str]] = []
    lines_by_sense: defaultdict[str, list[int]] = defaultdict(list)
    relations = 0
    with open_text(path, encoding) as text:
        origin = Origin(text.name, encoding)
        for record in text.lines():
            try:
                line = _object(origin.text(record))
            except Fault as fault:
                faults.append((record[0], str(fault)))
                continue
            relations += 1
            faults += [(record[0], fault) for fault in _faults(line)]
            if _is_one_sense(line.get("Sense")):
                lines_by_sense[line["Sense"][0]].append(record[0])
    scheme = scheme or conll_scheme_of(sense for sense, lines in lines_by_sense.items() for _ in lines)
    for sense, lines in lines_by_sense.items():
        if sense not in scheme.senses:
            faults += [(number, _bad_sense(sense, scheme)) for number in lines]
    return Validation(relations, scheme, sorted(faults, key=lambda fault: fault[0]))


def _object(text: str) -> dict[str, Any]:
    if not text.strip():
        raise Fault("the line is blank, which the official scripts refuse. Remove it.")
    try:
        return msgspec.json.decode(text, type=dict)
    except RecursionError:
        raise Fault(TOO_DEEP) from None
    except msgspec.DecodeError as error:
        raise Fault(f"not a JSON object ({error}). Write one whole object on each line.") from None


def _faults(line: dict[str, Any]) -> Iterator[str]:
    for field in ("DocID", "ID"):
        if type(line.get(field)) not in (str, int):
            yield f"{field} is {_shown(line, field)}. Copy it from the input."
    if line.get("Type") not in TYPES:
        yield f"Type is {_shown(line, 'Type')}. It must be one of {', '.join(TYPES)}."
    if not _is_one_sense(line.get("Sense")):
        yield f"Sense is {_shown(line, 'Sense')}. It must be a list of exactly one sense."
    for field in ("Arg1", "Arg2", "Connective"):
        span = line.get(field)
        if not isinstance(span, dict):
            yield f"{field} is {_shown(line, field)}. It must be an object with a TokenList."
        elif not _are_indices(span.get("TokenList")):
            yield f"{field}.TokenList is {_shown(span, 'TokenList')}. It must be a list of token indices."


def _is_one_sense(value: object) -> bool:
    return isinstance(value, list) and len(value) == 1 and isinstance(value[0], str)


def _are_indices(value: object) -> bool:
    return isinstance(value, list) and all(type(token) is int for token in value)


def _bad_sense(sense: str, scheme: Scheme) -> str:
    below = scheme.expand(sense)
    problem = "partial" if below else f"not a sense of {scheme.name}"
    return f"Sense {sense[:SHOWN]!r} is {problem}. It must be one of {', '.join(below or scheme.senses)}."


def _shown(holder: dict[str, Any], field: str) -> str:
    if field not in holder:
        return "missing"
    value = msgspec.json.encode(holder[field]).decode()
    return value if len(value) <= SHOWN else value[:SHOWN] + "..."
