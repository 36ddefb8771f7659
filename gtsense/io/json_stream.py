"""Read a JSON file that may be too large for memory, one value at a time, with the standard library's decoder."""

import json
import re
from collections.abc import Iterator

from gtsense.io.columns import Fault
from gtsense.io.files import InputFile
from gtsense.io.records import TOO_DEEP, Record

_BLOCK = 2**16  # characters
_BETWEEN = re.compile(r"[\s,\[\]]*+")
_ARRAY = re.compile(r"\[\s*[{\]]")
_decode = json.JSONDecoder(parse_int=str).raw_decode


class JsonStream:
    """A buffer over a JSON text, which knows its place."""

    def __init__(self, pieces: Iterator[str]) -> None:
        self._pieces, self._buffer, self._at = pieces, "", 0
        self.offset, self.line = 0, 1

    def _read_more(self) -> bool:
        """Double what lies unread, so that decoding a long value again and again stays linear."""
        parts = [self._buffer[self._at :]]
        wanted = max(len(parts[0]), _BLOCK)
        while wanted >= 0 and (piece := next(self._pieces, "")):
            parts.append(piece)
            wanted -= len(piece)
        self._buffer, self._at = "".join(parts), 0
        return len(parts) > 1

    def _take(self, end: int) -> str:
        text, self._at = self._buffer[self._at : end], end
        self.offset += len(text)
        self.line += text.count("\n")
        return text

    def peek(self) -> str:
        """The next character, if there is one."""
        return self._buffer[self._at] if self._at < len(self._buffer) or self._read_more() else ""

    def skip(self, pattern: re.Pattern[str]) -> str:
        """Pass the punctuation and spaces that the pattern matches, and return them."""
        if len(self._buffer) - self._at < _BLOCK:
            self._read_more()
        match = pattern.match(self._buffer, self._at)
        return self._take(match.end()) if match else ""

    def value(self, noun: str, limit: int) -> str:
        """The text of the object or string that begins here. A Fault calls it by `noun`."""
        while True:
            try:
                return self._take(_decode(self._buffer, self._at)[1])
            except RecursionError:
                raise Fault(TOO_DEEP) from None
            except json.JSONDecodeError as error:
                if len(self._buffer) - self._at > limit:
                    raise Fault(
                        f"the {noun} is over the limit of {limit >> 20} MB, or is no valid JSON. Shorten or mend it."
                    ) from None
                if not self._read_more():
                    raise Fault(
                        f"the {noun} that begins here never ends ({error.msg}): the file is cut short, or a quote "
                        "or brace is missing. Mend the JSON."
                    ) from None


def json_records(file: InputFile) -> Iterator[Record]:
    """The text of each object: one a line, or else indented or in an array."""
    lines = filter(None, map(str.strip, file.ahead()))
    first = next(lines, "")
    if first == "{":
        indented = next(lines, "").startswith('"')
    elif first.startswith("["):
        second = next(lines, "")
        bad_first_line = first.endswith("]") and second.startswith("{")
        indented = bool(_ARRAY.match(first + second)) and not bad_first_line
    else:
        indented = False
    return _indented(file) if indented else file.records()


def _indented(file: InputFile) -> Iterator[Record]:
    """Past a broken object the next can't be found, so that ends the reading."""
    stream, open_arrays = JsonStream(file.pieces()), 0
    try:
        while True:
            while between := stream.skip(_BETWEEN):
                open_arrays += between.count("[") - between.count("]")
            if not (character := stream.peek()):
                break
            if open_arrays > 1:
                raise Fault(f"arrays are nested here. Give one array of objects, one for each {file.noun}.")
            if character != "{":
                raise Fault(f"found {character!r} where a {file.noun} should begin with '{{'. Mend the JSON.")
            line, text = stream.line, stream.value(file.noun, file.limit)
            yield line, file.bad(text) or text
        if open_arrays:
            raise Fault("the array's brackets don't match: the file may be cut short. Copy it again.")
    except Fault as fault:
        raise file.error(stream.line, fault) from None
