"""Word's .docx: the paragraphs of the body and its tables, with tracked changes accepted."""

from collections.abc import Iterator
from zipfile import ZipFile

from gtsense.io.files import InputFile
from gtsense.io.formats.packed import bytes_of, open_archive, xml_events
from gtsense.io.formats.plain import Content, paragraphs

# Drawings and text boxes, ruby, equations, tab stops, and formatting as it was before a change.
_LEFT_OUT = ("drawing", "pict", "object", "rt", "oMath", "tabs", "pPrChange", "rPrChange")
_REMOVED = ("del", "moveFrom")
_CHARACTERS = {"tab": " ", "ptab": " ", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}


def read(file: InputFile) -> Iterator[Content]:
    with open_archive(bytes_of(file), ".docx file") as archive:
        yield Content(paragraphs(_paragraphs(archive)))


def _paragraphs(archive: ZipFile) -> Iterator[str]:
    parts = (it for event, _, it in xml_events(archive, "_rels/.rels", ()) if event == "start")
    body = next((it["Target"] for it in parts if it.get("Type", "").endswith("/officeDocument")), "")
    pieces: list[str] = []
    removed, hidden, in_properties, runs_on = 0, False, False, False
    for event, name, value in xml_events(archive, body.lstrip("/"), _LEFT_OUT):
        if event == "text":
            if name == "t" and not (removed or hidden):
                pieces.append(value)
        elif name in _REMOVED:
            removed += 1 if event == "start" else -1
            runs_on = runs_on or in_properties  # the paragraph's own end was deleted
        elif name == "pPr":
            in_properties = event == "start"
        elif name == "r":
            hidden = False
        elif event == "start":
            if name == "vanish":
                hidden = value.get("val") not in ("0", "false", "off")
            elif name in _CHARACTERS and not (removed or hidden):
                pieces.append(_CHARACTERS[name])
        elif name in ("p", "tc", "body"):
            if not (runs_on and name == "p"):
                yield "".join(pieces)
                pieces.clear()
            runs_on = False
