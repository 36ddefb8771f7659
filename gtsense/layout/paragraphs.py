"""Where paragraphs begin and end, however the text was wrapped or saved."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

Extent = tuple[int, int]
"""Where a stretch of characters begins, and where the next would."""

FULL = 0.8  # of the longest line nearby: a line that a program or a typist had to break
NARROWEST = 25  # characters; no one wraps more narrowly
WIDE = 55  # characters; titles are seldom longer
NEARBY = 200  # lines

_BREAKS = "\r\n\v\f\x85\u2028\u2029"
_LINE = re.compile(rf"([^{_BREAKS}]*+)(?:\r\n|[{_BREAKS}]|\Z)")
_FENCE = re.compile(r"[ \t>]*+(?:[-*+] |\d{1,3}[.)] )?(`{3,}+(?!.*`)|~{3,}+)")
_MARKER = re.compile(
    r"[\s>]*+(?:(?P<heading>#{1,6}\s|(?=\*\*[^*]+\*\*:?\s*$))|(?=(?P<row>\|))"
    r"|(?P<item>[-*+–•◦▪\u2600-\u27bf\U0001f300-\U0001faff]\ufe0f?\s|\d{1,3}[.)]\s|[a-h]\)\s))?\s*+"
)
_INDENT = re.compile(r" {4}|\t")
_RULE = re.compile(r"[-=_*#~`|:+\s]*+")
_WORD = re.compile(r"\S{0,40}")
_CLOSED = re.compile(r"""[.!?…:。！？।؟۔][\s"'”’»」)\]*_]*$""")
_SECOND_SENTENCE = re.compile(r"""[a-z]{4}[.!?]["'”’)]?\s+["'“‘(]?[A-Z]""")


class _Line(NamedTuple):
    start: int
    begin: int  # of its text, after any indentation and marker
    end: int
    marker: str  # heading, item or row
    spaced: bool  # it follows a blank line


def paragraphs(text: str, markdown: bool = False) -> Iterator[Extent]:
    """A heading and a list's item are paragraphs too. Fenced code is left out, and in `markdown` also indented code."""
    full = unfinished = blocks = 0
    certain = False  # a short line without a full stop may just be a title
    for block in _blocks(text, markdown):
        blocks += block[0].spaced
        for line, following, is_full in _breaks(text, block):
            if is_full and not (line.marker or following.marker):
                full, unfinished = full + 1, unfinished + (not _closed(text, line))
                certain = certain or text[following.begin].islower() or line.end - line.start >= WIDE
    wrapped = certain and full <= 2 * unfinished
    for block in _blocks(text, markdown):
        # Where blank lines part the paragraphs, a line may also be just a sentence.
        by_sentence = blocks > 1 and not any(_SECOND_SENTENCE.search(text, it.begin, it.end) for it in block)
        first, lone = block[0], sum(line.marker == "item" for line in block) == 1
        for line, following, is_full in _breaks(text, block):
            closed = _closed(text, line)
            goes_on = (wrapped and is_full) or (by_sentence if closed else text[following.begin].islower())
            # A wrapped sentence may bring a dash or a number to the start of a line.
            stray = wrapped and is_full and not closed and lone and following.marker == "item"
            if not goes_on or first.marker in ("heading", "row") or (following.marker and not stray):
                yield first.begin, line.end
                first = following
        yield first.begin, block[-1].end


def _closed(text: str, line: _Line) -> bool:
    return bool(_CLOSED.search(text, max(line.begin, line.end - 8), line.end))


def _breaks(text: str, block: list[_Line]) -> Iterator[tuple[_Line, _Line, bool]]:
    """Each two lines, and whether the first had no room for the next word."""
    widths = sorted(line.end - line.start for line in block)
    width = widths[-1 - len(widths) // 20]  # an address may stick out
    for line, following in pairwise(block):
        word = _WORD.match(text, following.begin, following.end)
        needed = line.end - line.start + 1 + len(word[0] if word else "")
        yield line, following, needed >= max(NARROWEST, FULL * width)


def _blocks(text: str, markdown: bool) -> Iterator[list[_Line]]:
    """Runs of lines with no blank one between. A long run is cut after a sentence."""
    block: list[_Line] = []
    for line in _lines(text, markdown):
        long = len(block) >= NEARBY and (len(block) >= 10 * NEARBY or _ends_paragraph(text, block))
        if block and (line.spaced or long):
            yield block
            block = []
        block.append(line)
    if block:
        yield block


def _ends_paragraph(text: str, block: list[_Line]) -> bool:
    before, last = (line.end - line.start for line in block[-2:])
    return _closed(text, block[-1]) and last < before / 2


def _lines(text: str, markdown: bool) -> Iterator[_Line]:
    spaced, in_list, code_end = True, False, 0
    unclosed = set() if markdown else {"~"}  # elsewhere, tildes part a story's scenes
    for start, end in (line.span(1) for line in _LINE.finditer(text)):
        if start >= code_end and (fence := _FENCE.match(text, start, end)) and fence[1][0] not in unclosed:
            closer = re.compile(rf"[\r\n][ \t>]*+{fence[1]}{fence[1][0]}*+[ \t]*+(?=[\r\n]|\Z)").search(
                text, end
            )
            if closer:
                code_end = closer.end()
            else:
                unclosed.add(fence[1][0])
        if start < code_end:
            spaced = True
            continue
        marker = _MARKER.match(text, start, end)
        assert marker is not None
        indented = _INDENT.match(text, start, end)
        if _RULE.fullmatch(text, marker.end(), end) or (markdown and spaced and indented and not in_list):
            spaced = True
            continue
        kind = next((name for name in ("heading", "item", "row") if marker[name] is not None), "")
        in_list = kind == "item" or (in_list and bool(indented or not spaced))
        while text[end - 1].isspace():
            end -= 1
        yield _Line(start, marker.end(), end, kind, spaced)
        spaced = False
