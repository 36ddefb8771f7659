"""The header of a table or a .rels file: what stands above it, and why none was found."""

import logging
from itertools import islice

from gtsense.core.errors import GtsenseError
from gtsense.io.protocol import Record
from gtsense.io.records import Fault, Origin
from gtsense.io.text import BOM, LINE_ENDS, PIECE, InputText

log = logging.getLogger(__name__)


def check_header(text: InputText, number: int) -> None:
    """Check the lines down to the header's, which has this number."""
    _check_lengths(text, number)
    if any(line.strip() for line in islice(text.ahead(), number - 1)):
        log.info("%s: the header is on line %d; what stands above it is left out.", text.name, number)


def no_header(text: InputText, remedy: str, guess: Record | None = None) -> GtsenseError:
    """`guess` is the line that is most like one, with what it lacks."""
    _check_lengths(text, None)
    origin = Origin(text.name, text.encoding)
    for record in enumerate(text.ahead(), 1):
        if record[1].strip():
            try:
                start = origin.text(record).strip()[:80]
            except Fault as fault:
                return origin.error(record[0], fault)
            return origin.error(
                *guess or (record[0], f"no header was found; the file begins {start!r}. {remedy}")
            )
    return GtsenseError(f"{text.name} is empty. {remedy}")


def _check_lengths(text: InputText, lines: int | None) -> None:
    """A header is looked for in pieces, which are whole lines only up to a size."""
    for number, piece in enumerate(islice(text.ahead(), lines), 1):
        if len(piece) >= PIECE - len(BOM) and piece[-1] not in LINE_ENDS:
            raise Origin(text.name, text.encoding).error(
                number,
                f"this line is over the limit of {PIECE >> 20} MB for a header, and none stands above it. "
                "Shorten the header, or add one.",
            )
