"""A GUM document's text as it was written, which only the spacing in its CoNLL-U file still shows."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from pathlib import Path

from gtsense.core.errors import GtsenseError
from gtsense.corpora.importers.annotations import AnnotatedText
from gtsense.corpora.importers.pdtb import read_text
from gtsense.text.document import Extent


def in_natural_text(document: AnnotatedText, conllu: Path) -> AnnotatedText:
    """Move the spans from GDTB's tokenised text, word by word."""
    words, tokens = list(_words(conllu)), list(re.finditer(r"[^\s\ufeff]+", document.text))
    if [word for _, word in words] != [token[0] for token in tokens]:
        raise GtsenseError(f"{conllu}: its words differ from the raw text. Use one release of GUM.")
    text, shifts = "", []
    for (space, word), token in zip(words, tokens, strict=True):
        text += (space if text else "") + word
        shifts.append(len(text) - token.end())
    begins = [token.start() for token in tokens]

    def move(extent: Extent) -> Extent:
        begin, end = extent
        return begin + shifts[bisect_right(begins, begin) - 1], end + shifts[bisect_left(begins, end) - 1]

    return AnnotatedText(document.name, text + "\n", [it.moved(move) for it in document.annotations])


def _words(conllu: Path) -> Iterator[tuple[str, str]]:
    """Each word, after the space that precedes it."""
    space, last, glued = "", "", False  # the last word of a multiword token, and whether no space follows it
    for line in re.split(r"\r?\n", read_text(conllu)):
        number, *fields = line.split("\t")
        if not line:
            space = space or " "
        elif line.split()[:2] == ["#", "newpar"]:
            space = "\n\n"
        elif fields and re.fullmatch(r"[0-9]+-[0-9]+", number):
            last, glued = number.partition("-")[2], "SpaceAfter=No" in fields[-1]
        elif fields and number.isdigit():
            yield space, fields[0]
            inside = last not in ("", number)
            space = "" if inside or glued or "SpaceAfter=No" in fields[-1] else " "
            if not inside:
                last, glued = "", False
