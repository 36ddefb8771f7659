"""Find the paragraphs of a plain text, however its lines were wrapped or spaced."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

FULL = 0.8  # a line with this share of the longest one nearby may have been wrapped
NARROWEST = 25  # characters; no one wraps more narrowly
NARROWEST_SPEECH = 36  # characters; shorter lines without punctuation are messages
WIDE = 55  # characters; titles are seldom longer
NEARBY = 200  # lines whose widths are compared
APART = 2  # blank lines that part paragraphs in any layout; code and a rule count as many

_BREAKS = "\r\n\v\f\x85\u2028\u2029"
_LINE = re.compile(rf"([^{_BREAKS}]*+)(?:\r\n|[{_BREAKS}]|\Z)")
_FENCE = re.compile(r"[ \t>]*+(?:[-*+] |\d{1,3}[.)] )?(`{3,}+(?!.*`))")
# The date and time before an exported message, as in "[12/03/2024, 10:15:02] Anna: "
_SENT_AT = (
    r"\[?(?:\d{1,4}[/.-]\d\d?[/.-]\d{1,4},? )?\d\d?:\d\d(?::\d\d)?(?:\s[AP]M)?(?:\]| -) (?=[^:]{1,40}: )"
)
_MARKER = re.compile(
    rf"[\s>]*+(?:{_SENT_AT})?"
    r"(?:(?P<heading>#{1,6}\s|(?=\*\*[^*]+\*\*:?\s*$))|(?=(?P<row>\|))"
    r"|(?P<item>[-*+–•◦▪\u2600-\u27bf\U0001f300-\U0001faff]\ufe0f?\s|\d{1,3}[.)]\s|[a-h]\)\s))?\s*+"
)
_HYPHENATED = re.compile(r"[^\W\d][-‐\xad]")
_RULE = re.compile(r"[-=_*#~`|:+\s]*+")
_WORD = re.compile(r"\S{0,40}")
_CLOSED = re.compile(r"""[.!?…:。！？।؟۔](?:[\s"'”’»」)\]*_]|\[\d[\d, –-]*\])*+$""")  # and any citations
_STOP = re.compile(r"""\.(?<!\.\.)["'”’»)\]*_]*+(?!\S)|[。।۔]""")
_SECOND_SENTENCE = re.compile(
    r"""[.!?](?<=[^\W\d]{4}.)["'”’»)]?\s+["'“‘«„(¿¡]?[^\W\da-zß-ÿа-я]|[。！？।]\s*\w"""
)


class Stretch(NamedTuple):
    """A paragraph, or one message of a chat. No sentence crosses its edges."""

    begin: int
    end: int
    opens_paragraph: bool


class _TextLine(NamedTuple):
    start: int
    begin: int  # of its text, after any indentation and marker
    end: int
    marker: str  # heading, item or row
    blanks: int  # blank lines before it


class _LineBreaks(NamedTuple):
    """What the line breaks of a text mean."""

    blanks: int  # between the lines of one paragraph: 1 in double-spaced text
    wrapped: bool  # a full line goes on in the next
    chat: bool  # lines end without a full stop
    by_sentence: bool  # each sentence has its own line
    has_blank_lines: bool  # between paragraphs


class _LineStarts:
    """Counts how lines begin, which tells the messages of a chat from wrapped sentences."""

    def __init__(self) -> None:
        self.sentences = self.in_lower_case = 0  # lines that surely begin a sentence
        self.after_no_stop = self.capitalised = self.after_short = 0  # and the others

    def add(self, text: str, block: list[_TextLine]) -> None:
        self.sentences += 1
        self.in_lower_case += text[block[0].begin].islower() and not block[0].marker
        for line, following, is_full in _breaks(text, block):
            start = text[following.begin : following.begin + 2]
            if line.marker or following.marker or text[line.end - 1] == ":":
                continue
            if _closed(text, line):
                self.sentences += 1
                self.in_lower_case += start[0].islower()
            else:
                self.after_no_stop += 1
                self.capitalised += start.istitle()
                self.after_short += not is_full

    @property
    def are_informal(self) -> bool:
        """Whether sentences often begin without a capital, and more than one line looks like a message."""
        return 3 * self.in_lower_case >= self.sentences and self.in_lower_case + self.after_short >= 2

    @property
    def are_capitals(self) -> bool:
        """Whether lines begin with a capital even after no stop, too often for that to be names."""
        return self.capitalised >= 0.9 * self.after_no_stop and self.capitalised + self.after_short >= 4


def _layout(text: str) -> _LineBreaks:
    """Judge from the whole text whether it is double-spaced, wrapped, a chat, or has a sentence a line."""
    blanks = int(_is_double_spaced(text))
    blocks = lines = breaks = full = unfinished = stops = with_two_sentences = 0
    certain = False  # a short line without a full stop may just be a title
    starts = _LineStarts()
    for block in _blocks(text, blanks):
        starts.add(text, block)
        blocks, lines = blocks + (block[0].blanks > blanks), lines + len(block)
        stops += sum(1 for _ in _STOP.finditer(text, block[0].begin, block[-1].end))
        with_two_sentences += sum(_has_two_sentences(text, line) for line in block)
        for line, following, is_full in _breaks(text, block):
            breaks += 1
            if is_full and not (line.marker or following.marker):
                full, unfinished = full + 1, unfinished + (not _closed(text, line))
                certain = certain or text[following.begin].islower() or line.end - line.start >= WIDE
    # Speech without punctuation may be wrapped too, but then nearly all its lines are full.
    is_wide = len(text) >= NARROWEST_SPEECH * lines
    evenly_full = is_wide and breaks >= 4 and full >= 0.9 * breaks and not starts.are_capitals
    few_stops = 4 * stops < lines or (2 * stops <= lines and starts.are_informal)
    chat = not evenly_full and (few_stops or (2 * stops < lines and starts.are_capitals))
    wrapped = certain and full <= 2 * unfinished and not (chat or starts.are_capitals)
    return _LineBreaks(blanks, wrapped, chat, 5 * with_two_sentences <= lines and not wrapped, blocks > 1)


def _is_double_spaced(text: str) -> bool:
    """Whether nearly every line follows a blank one, and sentences often go on across those."""
    spaced = adjacent = carried_on = 0
    for line, following in pairwise(_lines(text)):
        first = text[following.begin]
        goes_on = first.isalpha() and not (first.isupper() or following.marker or _closed(text, line))
        spaced, adjacent = spaced + (following.blanks == 1), adjacent + (not following.blanks)
        carried_on += goes_on and following.blanks == 1 and line.end - line.start >= NARROWEST
    return 10 * adjacent < spaced <= 4 * carried_on


def stretches(text: str) -> Iterator[Stretch]:
    """The text's paragraphs and chat messages. Headings and list items are paragraphs; fenced code is left out."""
    layout, continued = _layout(text), False
    for block in _blocks(text, layout.blanks):
        # Where blank lines part the paragraphs, one of them alone may have a sentence a line.
        by_sentence = layout.by_sentence or (
            layout.has_blank_lines and not any(_has_two_sentences(text, line) for line in block)
        )
        first, lone = block[0], sum(line.marker == "item" for line in block) == 1
        opens = not (continued and first.blanks <= layout.blanks and not first.marker)
        for line, following, is_full in _breaks(text, block):
            closed, lower = _closed(text, line), text[following.begin].islower()
            if layout.chat:  # whoever began with a capital would begin the next sentence with one
                capital = first is block[0] and text[first.begin].isupper()
                goes_on = lower and not closed and (text[line.end - 1] == "," or (is_full and capital))
            else:
                goes_on = (layout.wrapped and is_full) or (by_sentence if closed else lower)
            # A wrapped sentence may bring a dash or a number to the start of a line.
            stray = layout.wrapped and is_full and not closed and lone and following.marker == "item"
            marked = first.marker in ("heading", "row") or bool(following.marker and not stray)
            if marked or not (goes_on or _HYPHENATED.match(text, max(0, line.end - 2))):
                yield Stretch(first.begin, line.end, opens)
                first, opens = following, marked or not layout.chat
        yield Stretch(first.begin, block[-1].end, opens)
        continued = layout.chat or layout.by_sentence  # a long block is cut where no paragraph need end


def line_stretches(text: str) -> Iterator[Stretch]:
    """Each line, for a text whose sentences are given as lines. A blank line ends a paragraph."""
    for line in re.finditer(r".+", text):
        yield Stretch(*line.span(), text[max(0, line.start() - 2) : line.start()] in ("", "\n\n"))


def _has_two_sentences(text: str, line: _TextLine) -> bool:
    return bool(_SECOND_SENTENCE.search(text, line.begin, line.end))


def _closed(text: str, line: _TextLine) -> bool:
    """Whether the line ends with a stop or a colon."""
    return bool(_CLOSED.search(text, max(line.begin, line.end - 24), line.end))


def _breaks(text: str, block: list[_TextLine]) -> Iterator[tuple[_TextLine, _TextLine, bool]]:
    """Each pair of neighbouring lines, and whether the first was too full for the next word."""
    widths = sorted(line.end - line.start for line in block)
    width = widths[-1 - len(widths) // 20]  # an address may stick out
    for line, following in pairwise(block):
        word = _WORD.match(text, following.begin, following.end)
        needed = line.end - line.start + 1 + len(word[0] if word else "")
        yield line, following, needed >= max(NARROWEST, FULL * width)


def _blocks(text: str, blanks: int) -> Iterator[list[_TextLine]]:
    """Group lines that have at most `blanks` blank lines between them. A long group is cut after a sentence."""
    block: list[_TextLine] = []
    for line in _lines(text):
        long = len(block) >= NEARBY and (len(block) >= 10 * NEARBY or _ends_paragraph(text, block))
        if block and (line.blanks > blanks or long):
            yield block
            block = []
        block.append(line)
    if block:
        yield block


def _ends_paragraph(text: str, block: list[_TextLine]) -> bool:
    before, last = (line.end - line.start for line in block[-2:])
    return _closed(text, block[-1]) and last < before / 2


def _lines(text: str) -> Iterator[_TextLine]:
    """The lines that hold text, without blank lines, rules and fenced code."""
    blanks, code_end, fences_close = APART, 0, True
    for start, end in (line.span(1) for line in _LINE.finditer(text)):
        if start >= code_end and fences_close and (fence := _FENCE.match(text, start, end)):
            closer = re.compile(rf"[\r\n][ \t>]*+{fence[1]}`*+[ \t]*+(?=[\r\n]|\Z)").search(text, end)
            if closer:
                code_end = closer.end()
            else:
                fences_close = False
        if start < code_end:
            blanks = APART
            continue
        marker = _MARKER.match(text, start, end)
        assert marker is not None
        if _RULE.fullmatch(text, marker.end(), end):
            blanks += APART if text[start:end].strip() else 1
            continue
        kind = next((name for name in ("heading", "item", "row") if marker[name] is not None), "")
        while text[end - 1].isspace():
            end -= 1
        yield _TextLine(start, marker.end(), end, kind, blanks)
        blanks = 0
