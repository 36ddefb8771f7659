"""Character offsets into a raw text, which may have been saved again since it was annotated."""

import re

from gtsense.io.files import BOM
from gtsense.text.document import Extent

SPANS_PER_CUT_WORD = 20  # an annotator cuts a word in at most one span of so many


def as_annotated(text: str, extents: list[Extent]) -> str:
    """The text with the line ends and byte-order mark that the offsets fit best: its own, in a tie."""
    bare = text.removeprefix(BOM)
    forms = bare, bare.replace("\r\n", "\n"), re.sub(r"\r?\n", "\r\n", bare)
    readings = dict.fromkeys([text, *(mark + form for mark in ("", BOM) for form in forms)])

    def misfit(reading: str) -> tuple[int, int]:
        cuts = loose = 0
        for extent in extents:
            begin, end = extent
            if past_end(reading, extent):
                cuts += 2
            elif tidied := tidy([extent], reading):
                cuts += sum(inside_word(reading, edge) for edge in tidied[0])
            # Where no word is seen to be cut, as in Chinese, a shifted span still begins on a line end.
            loose += reading[begin : begin + 1] in ("\r", "\n") and end > begin
        return cuts, loose

    best = min(readings, key=misfit)
    # Of several forms of a wrong text, one may fit a little better by chance.
    return best if SPANS_PER_CUT_WORD * misfit(best)[0] <= len(extents) else text


def past_end(text: str, extent: Extent) -> bool:
    """A span may reach over the last line's end, which editors drop."""
    begin, end = extent
    return end > len(text) and (begin >= len(text) or end - len(text) > (2 if "\r\n" in text else 1))


def tidy(extents: list[Extent], text: str) -> tuple[Extent, ...]:
    """In the text's order, without overlaps or the spaces that a mouse picks up at either end."""
    tidied: list[Extent] = []
    for begin, end in sorted(extents):
        if tidied and begin < tidied[-1][1]:
            begin, end = tidied[-1][0], max(end, tidied.pop()[1])
        piece = text[begin:end].replace(BOM, " ")
        if piece.strip():
            tidied.append((begin + len(piece) - len(piece.lstrip()), begin + len(piece.rstrip())))
    return tuple(tidied)


def inside_word(text: str, edge: int) -> bool:
    """Only scripts with letter case are sure to put spaces between words."""
    return 0 < edge < len(text) and all(
        letter.lower() != letter.upper() for letter in text[edge - 1 : edge + 1]
    )
