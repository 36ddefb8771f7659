"""Word's .docx: the paragraphs of the body, its tables and its text boxes, with tracked changes accepted."""

from collections.abc import Iterator
from zipfile import ZipFile

from gtsense.io.files import InputFile
from gtsense.io.formats.packed import Event, bytes_of, open_archive, xml_events
from gtsense.io.formats.plain import RAISED, Content, paragraphs

# A text box's second copy, embedded files, ruby, equations, tab stops, and formatting as it was before a change.
_LEFT_OUT = ("Fallback", "object", "rt", "oMath", "tabs", "pPrChange", "rPrChange")
_REMOVED = ("del", "moveFrom")
_CHARACTERS = {"tab": " ", "ptab": " ", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}


def read(file: InputFile) -> Iterator[Content]:
    with open_archive(bytes_of(file), ".docx file") as archive:
        yield Content(paragraphs(_paragraphs(archive)))


def _paragraphs(archive: ZipFile) -> Iterator[str]:
    parts = (it for event, _, it in xml_events(archive, "_rels/.rels", ()) if event == "start")
    body = next((it["Target"] for it in parts if it.get("Type", "").endswith("/officeDocument")), "")
    return _block(xml_events(archive, body.lstrip("/"), _LEFT_OUT))


def _block(events: Iterator[Event]) -> Iterator[str]:
    """The paragraphs of the body or of a text box. A box comes after the paragraph that it stands in."""
    pieces, boxes = list[str](), list[str]()
    removed, hidden, raised, in_properties, runs_on = 0, False, False, False, False
    for event, name, value in events:
        if event == "text":
            if name == "t" and not (removed or hidden):
                pieces.append(value.translate(RAISED) if raised else value)
        elif name in _REMOVED:
            removed += 1 if event == "start" else -1
            runs_on = runs_on or in_properties  # the paragraph's own end was deleted
        elif name == "pPr":
            in_properties = event == "start"
        elif name == "r":
            hidden = raised = False
        elif event == "start":
            if name == "vanish":
                hidden = value.get("val") not in ("0", "false", "off")
            elif name == "vertAlign":
                raised = value.get("val") == "superscript"
            elif name == "txbxContent":
                boxes += list(_block(events)) * (not removed)
            elif name == "docPartGallery" and value.get("val") == "Table of Contents":
                next((it for it in events if it[:2] == ("end", "sdtContent")), None)
            elif name in _CHARACTERS and not (removed or hidden):
                pieces.append(_CHARACTERS[name])
        elif name == "txbxContent":
            return
        elif name in ("p", "tc", "body"):
            if not (runs_on and name == "p"):
                yield from ("".join(pieces), *boxes)
                pieces, boxes = [], []
            runs_on = False
