"""OpenDocument's .odt: the paragraphs of the body and its tables, with tracked changes accepted."""

from collections.abc import Iterator
from zipfile import ZipFile

from gtsense.io.files import InputFile
from gtsense.io.formats.packed import bytes_of, open_archive, xml_events
from gtsense.io.formats.plain import Content, paragraphs

# Deleted text is kept under `tracked-changes`. An annotation is a comment, and a note is a footnote.
_LEFT_OUT = (
    "tracked-changes",
    "annotation",
    "note",
    "frame",
    "custom-shape",
    "ruby-text",
    "table-of-content",
)
_CHARACTERS = {"s": " ", "tab": " ", "line-break": "\n"}


def read(file: InputFile) -> Iterator[Content]:
    with open_archive(bytes_of(file), ".odt file") as archive:
        yield Content(paragraphs(_paragraphs(archive)))


def _paragraphs(archive: ZipFile) -> Iterator[str]:
    pieces: list[str] = []
    depth = 0
    for event, name, value in xml_events(archive, "content.xml", _LEFT_OUT):
        if event == "text":
            if depth:
                pieces.append(value.replace("\n", " "))
        elif name in ("p", "h"):
            depth += 1 if event == "start" else -1
            if pieces and not depth:
                yield "".join(pieces)
                pieces.clear()
        elif event == "start" and name in _CHARACTERS:
            pieces.append(_CHARACTERS[name])
