"""Find what typesetting adds to a text: page numbers, running heads, citation numbers and hyphens at line ends."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from gtsense.text.prose import SOFT_HYPHEN, Omission

SHORTEST_LINE = 30  # characters in a full line of print
SHORTEST_PAGE = 200  # characters
MARGIN_LINES = 3  # at most, at one page break

_LINE = re.compile(r"\S(?:[^\r\n\f]*\S)?")
_DIGITS = re.compile(r"\d+")
_PAGE_NUMBER = re.compile(
    r"[-–—\[ ]*(?:(?:page|seite|p[aá]gina|strona|sayfa|стр\.|[ps]\.|第) ?)?"
    r"(?!1[5-9]\d\d|20\d\d)(\d{1,4})"  # no year
    r"(?: ?(?:/|[^\W\d]{1,3}) ?\d{1,4})?[-–—\] 页]*",
    re.I,
)
_TITLE = re.compile(r"(?!\d+[.)] )\w.{0,100}(?<![.!?…:;,。！？，\"”'’»-])")
_FINISHED = re.compile(r"[.!?…:。！？][\W\d]*$")

_NUMBERS = r"[1-9]\d{0,2}(?:[,–-] ?\d{1,3}){0,20}"
_CITATION = re.compile(
    rf"""[.!?,;。]["'”’)]?(?P<certain>(?: ?\[{_NUMBERS}\])++(?!\()|[⁰¹²³⁴-⁹][⁰¹²³⁴-⁹,˒⁻–-]*+)"""
    rf"""|\[(?<=[^\W\d]{{3}}\[)(?P<glued>{_NUMBERS}\](?:\[{_NUMBERS}\])*+)(?!\()"""
    rf"""|\.(?<=[^\W\d]{{2}}\.|.[%)\]]\.)["”’)]?(?P<bare>{_NUMBERS})"""
    r"""(?=\s++["“‘(]?(?P<next>[^\W\d])|\s*+\Z|\r?\n\r?\n)"""
)
_BEFORE_A_NUMBER = re.compile(
    r"\b(?:n[or]s?|figs?|abb|tab|vol|art|abs|pp|ch|chap|kap|sec|eq|ver|op|ep|pt|rs|ca|apt"
    r"|approx|max|min|jan|feb|apr|aug|sept?|oct|nov|dec)$",
    re.I,
)

_BROKEN = re.compile(r"[-‐\xad](?<=[^\W\d_]{2}.)[ \t]*+(?:\r\n?|\n){1,2}[ \t]*+(?=([^\W\d_]{2,}+)(-?))")
_LAST_WORD = re.compile(r"(-?)([^\W\d_]++)$")
_COMPOUND = re.compile(r"\b(?=(\w++-\w++))")
_ALWAYS_HYPHENATED = re.compile(
    r"(?:well|self|half|(?:twen|thir|for|fif|six|seven|eigh|nine)ty)-.*"
    r"|.{4,}-(?:term|based|owned|related|quality|scale|level|known|driven|specific)"
)
_CONJUNCTIONS = ("and", "or", "und", "oder", "bzw", "sowie", "of")  # as in "pre- and post-war"


class _Line(NamedTuple):
    begin: int
    end: int
    text: str
    pattern: str  # its text with 0 for each number; empty unless it could be a page number or a running head
    number: int | None  # if it could be a page number
    follows_form_feed: bool


def page_margins(text: str) -> Iterator[Omission]:
    """Page numbers and running heads.

    A line is taken for one if it interrupts a sentence at a page break, or recurs at page breaks.
    Every line that differs from it only in its numbers is then one too.
    """
    lines = list(_lines(text))
    counts = Counter(line.pattern for line in lines)
    margins = {*_interrupting(text, lines, counts), *_recurring(lines, counts)}
    for is_margin, group in groupby(range(1, len(lines)), lambda at: lines[at].pattern in margins):
        if is_margin:
            run = list(group)
            before, after = lines[run[0] - 1], run[-1] + 1
            end = lines[after].begin if after < len(lines) else len(text)
            spaced = text.count("\n", before.end, end) > len(run) + 1
            yield Omission(before.end, end, "\n\n" if spaced and _is_finished(before.text) else "\n")


def _lines(text: str) -> Iterator[_Line]:
    last = 0
    for found in _LINE.finditer(text):
        line, page = found[0], _PAGE_NUMBER.fullmatch(found[0])
        could_be = page or (_TITLE.fullmatch(line) and not line[0].islower())
        pattern, fed = _DIGITS.sub("0", line) if could_be else "", "\f" in text[last : found.start()]
        yield _Line(found.start(), last := found.end(), line, pattern, int(page[1]) if page else None, fed)


def _interrupting(text: str, lines: list[_Line], counts: Counter[str]) -> Iterator[str]:
    """The patterns of lines that stand, with a sign of a new page, between the two halves of a sentence."""
    for at, before in enumerate(lines):
        if len(before.text) < SHORTEST_LINE or _is_finished(before.text):
            continue
        run, short = [], 0.7 * min(len(before.text), 80)
        for line in lines[at + 1 : at + MARGIN_LINES + 2]:
            if line.pattern and (counts[line.pattern] > 1 or len(line.text) < short):
                run.append(line)
                continue
            numbered = any(it.number or (counts[it.pattern] > 1 and "0" in it.pattern) for it in run)
            fed = any(it.follows_form_feed for it in (*run, line))
            goes_on = line.text[0].islower() or (numbered and fed and before.text[-1].islower())
            nearby = text[max(0, before.end - SHORTEST_PAGE) : before.end + SHORTEST_PAGE]
            if (numbered or fed) and goes_on and "." in nearby:  # a chat has no full stops
                yield from (it.pattern for it in run)
            break


def _recurring(lines: list[_Line], counts: Counter[str]) -> Iterator[str]:
    """The patterns of lines that mostly stand near form feeds, or near numbers that count up page by page."""
    places = {line.number: line.begin for line in lines if line.number}
    nearby: set[_Line] = set()
    for at, line in enumerate(lines):
        neighbours = (places.get(line.number + step, line.begin) for step in (-1, 1) if line.number)
        if line.follows_form_feed or any(abs(it - line.begin) > SHORTEST_PAGE for it in neighbours):
            nearby.update(lines[max(0, at + 1 - MARGIN_LINES) : at + MARGIN_LINES])
    found = Counter(line.pattern for line in nearby if line.pattern)
    return (pattern for pattern, count in found.items() if count > max(1, counts[pattern] / 2))


def _is_finished(line: str) -> bool:
    return bool(_FINISHED.search(line[-12:]))


def citations(text: str) -> Iterator[Omission]:
    """Numbers such as `fever.12`, `fever.¹²`, `fever. [12]` and `fever[12]`."""
    for found in _CITATION.finditer(text):
        at = found.start()
        if found["certain"]:
            yield Omission(*found.span("certain"))
        elif found["glued"]:
            yield Omission(*found.span())
        elif not ((found["next"] or "").islower() or _BEFORE_A_NUMBER.search(text, max(0, at - 7), at)):
            yield Omission(*found.span("bare"))


def join_broken_words(text: str) -> str:
    """Replace each hyphen and line break inside a word with as many soft hyphens, so that no place changes.

    A compound keeps its hyphen if it has another, has a capital after it, or is written so elsewhere in the text.
    In a text that was set without hyphenation, as word processors do by default, every hyphen stays.
    """
    if not (breaks := list(_BROKEN.finditer(text))):
        return text
    compounds = {it.lower() for it in _COMPOUND.findall(text)}
    unhyphenated = _is_unhyphenated(text, breaks)

    def joined(found: re.Match[str]) -> str:
        last = _first_part(text, found)
        first, second = last[2], found[1]
        capital = second[0].isupper() and not (first + second).isupper()
        if (second in _CONJUNCTIONS and found[0][0] != SOFT_HYPHEN) or (capital and found[0].count("\n") > 1):
            return found[0]
        hyphenated = f"{first}-{second}".lower()
        compound = (
            capital
            or unhyphenated
            or last[1]
            or found[2]
            or _ALWAYS_HYPHENATED.fullmatch(hyphenated)
            or hyphenated in compounds
        )
        return (found[0][0] if compound else "").ljust(len(found[0]), SOFT_HYPHEN)

    return _BROKEN.sub(joined, text)


def _first_part(text: str, broken: re.Match[str]) -> re.Match[str]:
    last = _LAST_WORD.search(text, max(0, broken.start() - 40), broken.start())
    assert last is not None
    return last


def _is_unhyphenated(text: str, breaks: list[re.Match[str]]) -> bool:
    """Whether few lines end in a hyphen, and the words that they would make seldom stand elsewhere in the text."""
    if not 2 < len(breaks) < text.count("\n") / 30:
        return False
    words = set(re.findall(r"\w+", text.lower()))
    return 4 * sum((_first_part(text, it)[2] + it[1]).lower() in words for it in breaks) < len(breaks)
