"""OpenDocument's .odt: the paragraphs of the body, its tables and its text boxes, with tracked changes accepted."""

import re
from collections.abc import Iterator
from zipfile import ZipFile

from gtsense.io.files import InputFile
from gtsense.io.formats.packed import bytes_of, open_archive, xml_events
from gtsense.io.formats.plain import RAISED, Content, paragraphs

# Deleted text is kept under `tracked-changes`. An annotation is a comment, and a note is a footnote.
_LEFT_OUT = ("tracked-changes", "annotation", "note", "ruby-text", "table-of-content")
_RAISING = re.compile(r"super|[1-9]")  # the start of a style's `text-position`
_SHAPES, _HIDDEN = ("frame", "custom-shape"), {"display": "none"}
_CHARACTERS = {"s": " ", "tab": " ", "line-break": "\n"}


def read(file: InputFile) -> Iterator[Content]:
    with open_archive(bytes_of(file), ".odt file") as archive:
        yield Content(paragraphs(_paragraphs(archive)))


def _paragraphs(archive: ZipFile) -> Iterator[str]:
    """A text box comes after the paragraph that it stands in."""
    styles, last_style = dict[str, dict[str, str]](), ""  # those that direct formatting makes
    formatting = [dict[str, str]()]  # of each open element
    unfinished, boxes = list[list[str]](), list[str]()
    for event, name, value in xml_events(archive, "content.xml", _LEFT_OUT):
        if event == "start":
            own = styles.get(value.get("style-name"), {})
            # A shape's own text is its title, and its paragraphs have their own formatting.
            outer = {} if name in ("p", "h") else _HIDDEN if name in _SHAPES else formatting[-1]
            formatting.append(outer | own)
            if name == "style":
                last_style = value.get("name")
            elif name == "text-properties":
                styles[last_style] = value
            elif name in ("p", "h"):
                unfinished.append([])
            elif name in _CHARACTERS and unfinished:
                unfinished[-1].append(_CHARACTERS[name])
        elif event == "end":
            formatting.pop()
            if name in ("p", "h"):
                boxes.append("".join(unfinished.pop()))
                if not unfinished:
                    yield from (boxes.pop(), *boxes)
                    boxes.clear()
        elif unfinished and formatting[-1].get("display") != "none":
            is_raised = _RAISING.match(formatting[-1].get("text-position", ""))
            unfinished[-1].append((value.translate(RAISED) if is_raised else value).replace("\n", " "))
