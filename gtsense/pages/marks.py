"""A text as HTML, with one mark to point at for each relation."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from typing import NamedTuple
from unicodedata import bidirectional

from markupsafe import Markup, escape

from gtsense.core.found import FoundRelation

BLOCK = 6000  # characters; a browser lays out only the blocks in view

_BREAKS = "\r\v\f\x85\u2028\u2029"  # line breaks that HTML doesn't take for such
_SPECIAL = re.compile(rf"\r\n|[{_BREAKS}\x00-\x08\x0e-\x1f\x7f-\x9f\ud800-\udfff]")
_LINE = re.compile(rf"[^\n{_BREAKS}]+")
_DIRECTIONS = {"L": "ltr", "R": "rtl", "AL": "rtl"}
_CUTS = [
    re.compile(rf"(?s:.*)(?:{end})")
    for end in (rf"[\n{_BREAKS}](?=[^\n])", r"[.!?][\"'”’)]? (?=\S)|[。！？]", r"\s(?=\S)")
]


class TextBlock(NamedTuple):
    start: int
    length: int
    lines: int  # that the writer broke
    direction: str
    html: Markup


def as_written(text: str) -> Markup:
    """Text as HTML that has one character for each of its own, so that offsets hold in the browser."""
    return Markup(_SPECIAL.sub(_stand_in, str(escape(text))))


def _stand_in(found: re.Match[str]) -> str:
    written = found[0].replace("\r", "&#13;")  # HTML would drop a bare one
    if found[0] == "\r\n":
        return written
    if found[0] in _BREAKS:
        return f'<span class="break">{written}</span>'
    return chr(ord("␀") + ord(written)) if written < " " else "\ufffd"


def marked_blocks(
    text: str, relations: Sequence[FoundRelation], attributes: Sequence[str]
) -> list[TextBlock]:
    """Each relation's marks get its `attributes`, and its first is a stop for the keyboard.

    A relation with no connective, or with one that another has taken, gets a mark that holds no text.
    """
    turns = _turns(text)
    starts = list(turns)
    places = [(cut, cut, -1, 0) for cut in {*_cuts(text), *starts[1:]}]
    for index, relation in enumerate(relations):
        parts = relation.connective_spans or [(relation.anchor, relation.anchor)]
        places += [(begin, end, index, part) for part, (begin, end) in enumerate(parts) if begin < len(text)]
    blocks: list[TextBlock] = []
    pieces: list[str] = []
    start = done = 0
    for begin, end, index, part in sorted(places):
        if begin < done:
            begin = end = done
        pieces.append(as_written(text[done:begin]))
        done = min(end, len(text))
        if index < 0 and start < done:
            direction, lines = turns[starts[bisect_right(starts, start) - 1]], text.count("\n", start, done)
            blocks.append(TextBlock(start, done - start, lines, direction, Markup("".join(pieces))))
            start, pieces = done, []
        elif index >= 0 and (part == 0 or begin < end):
            stop = "" if part else ' tabindex="0"'
            pieces.append(f"<mark {attributes[index]}{stop}>{as_written(text[begin:end])}</mark>")
    return blocks


def _turns(text: str) -> dict[int, str]:
    """Each place where the direction changes. As in an editor, a line's first letter decides it."""
    turns, last = {}, ""
    for line in _LINE.finditer(text):
        direction = next(filter(None, (_DIRECTIONS.get(bidirectional(it)) for it in line[0])), last)
        if direction != last:
            turns[line.start() if last else 0], last = direction, direction
    return turns or {0: "ltr"}


def _cuts(text: str) -> Iterator[int]:
    """Where blocks end: after a line if there is one, or else after a sentence or a word."""
    start = 0
    while len(text) - start > BLOCK:
        ends = (found.end() for cut in _CUTS if (found := cut.match(text, start, start + BLOCK)))
        start = next(ends, start + BLOCK)
        yield start
    yield len(text)
