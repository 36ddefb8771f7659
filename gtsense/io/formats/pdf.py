"""A PDF's lines of print, through PDFium, in the order in which the file sets them."""

import logging
import re
import zlib
from collections.abc import Iterator
from contextlib import closing, suppress
from ctypes import c_double
from math import hypot
from typing import Any

from gtsense.core.libraries import naming_missing_libraries
from gtsense.io.columns import Fault
from gtsense.io.files import InputFile
from gtsense.io.formats.packed import DAMAGED, ENCRYPTED, MAX_XML_BYTES, bytes_of, too_much
from gtsense.io.formats.pdf_layout import Line, running_text
from gtsense.io.formats.plain import Content

MAX_STREAM_BYTES, MAX_UNPACKED_BYTES = 32 * 2**20, 2**30  # without pictures
FEWEST_CHARACTERS = 60  # a scanned page may have a stamp or a number as text

_STREAM = re.compile(rb">>\s*stream\r?\n")
# PDFium has \x02 for a hyphen at a line's end.
_LINE = re.compile(r"[^\s\x02](?:[^\r\n\x02]*[^\s\x02])?\x02?")
_NOTE_MARK = re.compile(r"(?:^|(?<=[^\d\s]) ?)(\d{1,3}(?:[,–-]\d{1,3})*|[*†‡]+)(?!\w)")
_BULLET = re.compile(r"^[\uf000-\uf0ff](?= )")  # in a font of symbols
_LIGATURES = str.maketrans({"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl", "\x02": "-", "\0": ""})

log = logging.getLogger(__name__)


def read(file: InputFile) -> Iterator[Content]:
    with naming_missing_libraries():
        import pypdfium2 as pdfium

    _check_unpacked_size(content := bytes_of(file))
    pages, scanned, size = list[list[Line]](), 0, 0
    try:
        with closing(pdfium.PdfDocument(content)) as document:
            for number in range(len(document)):
                with closing(document[number]) as page:
                    pages.append(_lines(page, number, pdfium.raw))
                    characters = sum(len(line.text) for line in pages[-1])
                    pictures = page.get_objects([pdfium.raw.FPDF_PAGEOBJ_IMAGE])
                    scanned += characters < FEWEST_CHARACTERS and next(pictures, None) is not None
                if (size := size + characters) > MAX_XML_BYTES:
                    raise too_much(MAX_XML_BYTES)
    except pdfium.PdfiumError as error:
        locked = error.err_code in (pdfium.raw.FPDF_ERR_PASSWORD, pdfium.raw.FPDF_ERR_SECURITY)
        raise Fault(ENCRYPTED if locked else DAMAGED.format("PDF", str(error).rstrip("."))) from None
    if scanned and size < FEWEST_CHARACTERS * len(pages):
        raise Fault("the PDF is a scan: its pages are pictures. Run OCR on it first, as with ocrmypdf.")
    if scanned:
        message = "Warning: in %s, %d of %d pages are only pictures. If they are scans, run OCR first."
        log.warning(message, file.name, scanned, len(pages))
    yield Content(running_text(pages))


def _check_unpacked_size(content: bytes) -> None:
    """PDFium unpacks a stream whole, however large it turns out."""
    total, view, step = 0, memoryview(content), 2**12
    for stream in _STREAM.finditer(content):
        if b"/Image" in content[max(0, stream.start() - 400) : stream.start()].rpartition(b"obj")[2]:
            continue
        packed, size = view[stream.end() :], 0
        with suppress(zlib.error):
            while packed:  # a stream may be packed several times over
                inflater, unpacked = zlib.decompressobj(), bytearray()
                for at in range(0, len(packed), step):
                    unpacked += (piece := inflater.decompress(packed[at : at + step]))
                    size, total = size + len(piece), total + len(piece)
                    if size > MAX_STREAM_BYTES or total > MAX_UNPACKED_BYTES:
                        raise too_much(MAX_STREAM_BYTES if size > MAX_STREAM_BYTES else MAX_UNPACKED_BYTES)
                    if inflater.eof:
                        break
                packed = memoryview(unpacked)


def _lines(page: Any, number: int, raw: Any) -> list[Line]:
    """Without the raised marks of footnotes, and without what runs up the margin."""
    characters = page.get_textpage()
    handle, x, y, matrix = characters.raw, c_double(), c_double(), raw.FS_MATRIX()
    codes = (raw.FPDFText_GetUnicode(handle, at) for at in range(characters.count_chars()))
    text = "".join(chr(code) if code <= 0x10FFFF else "\0" for code in codes)
    left, bottom, right, top = page.get_bbox()
    turns = page.get_rotation() // 90

    def place(at: int) -> tuple[float, float, float, bool]:
        """A character's distances from the page's left and top, its size, and whether it is upright."""
        raw.FPDFText_GetCharOrigin(handle, at, x, y)
        raw.FPDFText_GetMatrix(handle, at, matrix)
        edges = x.value - left, top - y.value, right - x.value, y.value - bottom
        size = abs(raw.FPDFText_GetFontSize(handle, at)) * hypot(matrix.c, matrix.d)
        return edges[-turns], edges[1 - turns], size, (abs(matrix.a) > 4 * abs(matrix.b)) != turns % 2

    lines, sideways, height = list[Line](), list[Line](), page.get_height()
    for found in _LINE.finditer(text):
        begin, end = found.span()
        shown = [at for at in range(begin, end) if not text[at].isspace()]
        first, *middle, last = (place(shown[(len(shown) - 1) * it // 4]) for it in range(5))
        _, down, size, upright = sorted((first, *middle, last), key=lambda it: it[2])[-2]  # no initial
        words = found[0]
        for mark in reversed(list(_NOTE_MARK.finditer(words))):
            if place(begin + mark.start(1))[1] < down - size / 5:
                words = words[: mark.start()] + words[mark.end() :]
        words = _BULLET.sub("•", words.translate(_LIGATURES))
        words = words.encode("utf-16", "surrogatepass").decode("utf-16", "ignore")
        if words.strip():
            line = Line(words.strip(), number, first[0], last[0] + size / 2, down, down / (height or 1), size)
            (lines if upright else sideways).append(line)
    return max(lines, sideways, key=lambda them: sum(len(line.text) for line in them))
