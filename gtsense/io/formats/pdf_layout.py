"""Make paragraphs of a PDF's lines: drop the running heads, and join what a line, a column or a page broke."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import groupby, pairwise, takewhile
from statistics import mode
from typing import NamedTuple

from gtsense.io.formats.plain import paragraphs
from gtsense.text.print_marks import join_broken_words
from gtsense.text.prose import SOFT_HYPHEN
from gtsense.text.words import UNSPACED

MARGIN = 0.18  # of a page's height, where a running head may stand
MOST_BETWEEN = 30  # footnotes, captions and the like that may stand between the halves of a paragraph

_NUMBER = re.compile(r"\d+")
_PAGE_NUMBER = re.compile(r"\W*(?:(?i:page|seite|p\.) )?(?:\d{1,4}(?: ?(?:/|of|von) ?\d+)?|[ivx]{1,6})\W*")
_FINISHED = re.compile(r"[.!?…:。！？][\W\d]*$")
_ITEM = re.compile(r"[•◦▪]|(?:\d{1,3}|[a-z])[.)] ")
_LINE_BREAK = re.compile(  # that stands for no space
    rf"(?<=\w[-–—])\n(?!and |or |und |oder )|\n(?=—\w)|(?:(?<={UNSPACED.pattern})|(?<=[，。、]))\n"
)


class Line(NamedTuple):
    text: str
    page: int
    left: float  # in points
    right: float
    down: float  # from the page's top to the baseline
    share: float  # the same, as a share of the page's height
    size: float  # of its type


Block = list[Line]


def running_text(pages: list[list[Line]]) -> str:
    pages = [list(_whole_lines(page)) for page in pages]
    sizes = Counter[float]()
    for line in (line for page in pages for line in page):
        sizes[round(line.size, 1)] += len(line.text)
    if not sizes:
        return ""
    size = sizes.most_common(1)[0][0]
    spacing = _spacing(pages, size)
    margins = _margins(pages, size, spacing)
    blocks = [it for page in pages for it in _blocks([line for line in page if line not in margins], spacing)]
    text = "\0".join("\n".join(line.text for line in block) for block in _joined(blocks, size))
    text = _LINE_BREAK.sub("", join_broken_words(text).replace(SOFT_HYPHEN, ""))
    return paragraphs(text.replace("\n", " ").split("\0"))


def _whole_lines(page: list[Line]) -> Iterator[Line]:
    """PDFium may end a line at a raised or lowered character, and may give a footnote's mark as a line."""
    whole = None
    for line in page:
        size = whole.size if whole else 0
        if whole and abs(line.down - whole.down) < 0.6 * size and -size < line.left - whole.right < 2 * size:
            is_mark = line.down < whole.down - whole.size / 5 and not any(map(str.isalpha, line.text))
            longer, space = max(whole, line, key=lambda it: len(it.text)), " " * (line.text[0] not in ".,;:)")
            whole = longer._replace(
                text=whole.text + (space + line.text) * (not is_mark), left=whole.left, right=line.right
            )
        else:
            yield from filter(None, [whole])
            whole = line
    yield from filter(None, [whole])


def _spacing(pages: list[list[Line]], size: float) -> float:
    """The distance between the lines of a paragraph, in sizes of their type. Sentences that go on show it."""
    steps = Counter(
        round((below.down - line.down) / size, 1)
        for page in pages
        for line, below in pairwise(page)
        if _has_size(line, size)
        and size < 1.2 * (below.down - line.down) < 4 * size
        and not _is_finished(line)
    )
    return steps.most_common(1)[0][0] if steps else 1.2


def _margins(pages: list[list[Line]], size: float, spacing: float) -> set[Line]:
    """Page numbers, and lines that stand apart at a page's top or foot and recur there, or count the pages."""
    edges = [_apart(page, at_top, size, spacing) for page in pages for at_top in (True, False)]

    def marks(line: Line) -> set[tuple[int, object]]:
        numbers = _NUMBER.findall(f"{line.text[:4]} {line.text[-4:]}")
        wording = _NUMBER.sub("0", line.text)
        return {(round(line.down / 4), it) for it in (wording, *(int(it) - line.page for it in numbers))}

    places = {(mark, line.page) for edge in edges for line in edge for mark in marks(line)}
    counts = Counter(mark for mark, _ in places)

    def is_margin(line: Line) -> bool:
        # A heading has larger type, and a short paragraph or a footnote ends as a sentence does.
        is_like_text = line.size > 1.15 * size or line.text[-1] in '.!?。”"'
        if is_like_text and 0.06 < line.share < 0.94:
            recurs = counts[round(line.down / 4), _NUMBER.sub("0", line.text)] > max(2, len(pages) / 3)
        else:
            recurs = max(map(counts.__getitem__, marks(line))) > 1
        return recurs or bool(_PAGE_NUMBER.fullmatch(line.text))

    found = set[Line]()
    for edge in edges:  # no margin lies beyond a row of text, such as a footnote's last line
        rows = ([*filter(is_margin, row)] for _, row in groupby(edge, lambda it: round(it.down)))
        found.update(*takewhile(bool, rows))
    return found


def _apart(page: list[Line], at_top: bool, size: float, spacing: float) -> list[Line]:
    """The lines at one edge of a page that may be a running head or a page number, from the outermost."""
    depths = {line: round(line.down if at_top else -line.down) for line in page}
    rows, widest = sorted(set(depths.values()))[:4], max((it.right - it.left for it in page), default=0)
    gaps, found = {row: (after - row) / size for row, after in pairwise(rows)}, []
    for line, depth in depths.items():
        gap = max((gaps[it] for it in gaps if it >= depth), default=0)
        is_short = depth == rows[0] and line.right - line.left < 0.7 * widest
        is_apart = gap > 1.3 * spacing or (is_short and gap > 1.7)
        is_number = depth == rows[0] and _PAGE_NUMBER.fullmatch(line.text)
        if (line.share if at_top else 1 - line.share) < MARGIN and (is_number or is_apart):
            found.append(line)
    return sorted(found, key=depths.__getitem__)


def _blocks(page: list[Line], spacing: float) -> Iterator[Block]:
    """Split at a gap, at a change of type, and where a sentence ends before an indent or short of the margin."""
    runs: list[Block] = []
    for line in page:
        before = runs[-1][-1] if runs else None
        near = before and 0 < line.down - before.down < (1.12 * spacing + 0.05) * line.size
        if near and before and _has_size(line, before.size) and line.left < before.right:
            runs[-1].append(line)
        else:
            runs.append([line])
    for run in runs:
        right, first = max(line.right for line in run), 0
        left = mode(round(line.left) for line in reversed(run))
        for at, (before, line) in enumerate(pairwise(run), 1):
            word = (line.right - line.left) * (len(line.text.split()[0]) + 1) / len(line.text)
            room = right - before.right - 1.3 * word - line.size
            indented = line.left - left > line.size / 2 or bool(_ITEM.match(line.text))
            is_title = room > (right - line.left) / 3 and not line.text[0].islower()
            if (indented or room > 0) if _is_finished(before) else is_title:
                yield run[first:at]
                first = at
        yield run[first:]


def _joined(blocks: list[Block], size: float) -> Iterator[Block]:
    """What interrupts a paragraph, as footnotes do, comes after it."""
    taken, indents = set[int](), 4 * sum(map(_is_indented, blocks)) > sum(len(it) > 1 for it in blocks)
    for at, block in enumerate(blocks):
        if at not in taken:
            whole, last = list(block), at
            while (rest := _continuation(blocks, last, size, indents)) and rest not in taken:
                whole += blocks[last := rest]
                taken.add(rest)
            yield whole


def _continuation(blocks: list[Block], at: int, size: float, indents: bool) -> int | None:
    """The block that goes on with this one. After a full stop, only a missing indent shows that one does."""
    block, end = blocks[at], blocks[at][-1]
    if end.size > 1.06 * size:  # a heading
        return None
    is_full = indents and len(block) > 1 and max(line.right for line in block) - end.right < 3 * end.size
    for later in range(at + 1, min(at + MOST_BETWEEN, len(blocks))):
        other, first = blocks[later], blocks[later][0]
        elsewhere = first.page > end.page or first.down < end.down
        if not _has_size(first, end.size):
            if first.size > end.size and (elsewhere or not _has_size(end, size)):  # a heading, or the body
                return None
        elif not _is_finished(end) and first.text[0].islower() and not _ITEM.match(first.text):
            return later
        elif not _has_size(end, size):
            return None
        elif len(other) > 1 or _is_finished(first) or len(first.text) > 0.7 * len(block[0].text):
            goes_on = (
                is_full if _is_finished(end) else len(block) > 1 or len(end.text) > 0.8 * len(first.text)
            )
            return (
                later
                if elsewhere and goes_on and not _is_indented(other) and not _ITEM.match(first.text)
                else None
            )
        elif _is_finished(end):
            return None
    return None


def _is_indented(block: Block) -> bool:
    return len(block) > 1 and block[0].left - block[1].left > block[0].size / 2


def _has_size(line: Line, size: float) -> bool:
    return abs(line.size - size) <= 0.06 * size


def _is_finished(line: Line) -> bool:
    return bool(_FINISHED.search(line.text[-8:]))
