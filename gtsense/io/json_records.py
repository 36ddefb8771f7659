"""Find where each JSON object begins and ends, without decoding it: one a line, or indented.

msgspec can't do it: it needs a whole array in memory, and stops at NaN and at the first bad object.
"""

import re
from collections.abc import Iterator

from gtsense.io.protocol import Oversized, Record
from gtsense.io.records import Fault, Origin
from gtsense.io.text import BOM, InputText

STRING = r'"[^"\\\n]*+(?:\\.[^"\\\n]*+)*+"'
_FLAT = rf'[^"{{}}]*+(?:{STRING}[^"{{}}]*+)*+'
# Objects without objects in them are passed in the same step, which leaves Python few steps to take.
_TO_BRACE = re.compile(rf"{_FLAT}(?:\{{{_FLAT}\}}{_FLAT})*+")
_BROKEN_STRING = re.compile(r'"(?:[^"\\\n]|\\.)*+\\?\n')
_BETWEEN = re.compile(r"[\s,\[\]]*+")
_ARRAY = re.compile(r"\[\s*[{\]]")
_BLOCK = 2**16


class Scanner:
    """A window on a JSON text, which holds one object at a time."""

    def __init__(self, pieces: Iterator[str]) -> None:
        self._pieces = pieces
        self._window = ""
        self._at = 0
        self.offset = 0
        self.line = 1

    def _widen(self) -> bool:
        """Double what lies unread in the window, so that scanning it again stays linear."""
        parts = [self._window[self._at :]]
        wanted = max(len(parts[0]), _BLOCK)
        while wanted >= 0 and (piece := next(self._pieces, "")):
            parts.append(piece)
            wanted -= len(piece)
        self._window, self._at = "".join(parts), 0
        return len(parts) > 1

    def _take(self, length: int) -> str:
        text = self._window[self._at : self._at + length]
        self._at += length
        self.offset += length
        self.line += text.count("\n")
        return text

    def next_character(self) -> str:
        return self._window[self._at] if self._at < len(self._window) or self._widen() else ""

    def take(self, pattern: re.Pattern[str]) -> str:
        """What a short pattern matches here, if anything."""
        if len(self._window) - self._at < _BLOCK:
            self._widen()
        match = pattern.match(self._window, self._at)
        return self._take(len(match[0])) if match else ""

    def take_object(self, noun: str, limit: int) -> str:
        """The object that opens here. A Fault calls it by `noun`."""
        depth = length = 1
        while depth and length <= limit:
            match = _TO_BRACE.match(self._window, self._at + length)
            assert match  # it matches the empty string
            length = match.end() - self._at
            stop = self._window[match.end() : match.end() + 1]
            if stop in ("{", "}"):
                depth += 1 if stop == "{" else -1
                length += 1
                continue
            broken = _BROKEN_STRING.match(self._window, match.end())
            if not broken and len(self._window) - self._at > limit:
                break
            if broken or not self._widen():
                raise Fault(
                    f"the {noun} that begins here never ends: the file is cut short, or a quote or brace is "
                    "missing. Mend the JSON."
                )
        if depth or length > limit:
            raise Fault(
                f"the {noun} is over the limit of {limit >> 20} MB, or lacks its closing brace. "
                "Shorten or mend it."
            )
        return self._take(length)


def json_records(text: InputText, noun: str = "relation") -> Iterator[Record]:
    lines = filter(None, map(str.strip, text.ahead()))
    first = next(lines, "")
    if first == "{":
        indented = next(lines, "").startswith('"')
    elif first.startswith("["):
        second = next(lines, "")
        bad_first_line = first.endswith("]") and second.startswith("{")
        indented = bool(_ARRAY.match(first + second)) and not bad_first_line
    else:
        indented = False
    return _indented(text, noun) if indented else _one_a_line(text)


def _one_a_line(text: InputText) -> Iterator[Record]:
    for record in text.lines():
        number, line = record
        if line[0] == "{" or isinstance(line, Oversized):
            yield record
        elif (line := line.removeprefix(BOM)).strip():  # joined files have a mark at each joint
            yield number, line


def _indented(text: InputText, noun: str) -> Iterator[Record]:
    """The objects of an array, or one after another. Past a broken one the next can't be found."""
    scanner = Scanner(text.pieces())
    open_arrays = 0
    try:
        while True:
            while between := scanner.take(_BETWEEN):
                open_arrays += between.count("[") - between.count("]")
            if not (character := scanner.next_character()):
                break
            if open_arrays > 1:
                raise Fault(f"arrays are nested here. Give one array of objects, one for each {noun}.")
            if character != "{":
                raise Fault(f"found {character!r} where a {noun} should begin with '{{'. Mend the JSON.")
            yield scanner.line, scanner.take_object(noun, text.limit)
        if open_arrays:
            raise Fault("the array's brackets don't match: the file may be cut short. Copy it again.")
    except Fault as fault:
        raise Origin(text.name, text.encoding).error(scanner.line, fault) from None
