"""CoNLL-U and DISRPT's .tok: their own documents, as a sentence a line."""

import re
from collections.abc import Iterator
from io import StringIO
from typing import Any

from gtsense.core.libraries import naming_missing_libraries
from gtsense.io.columns import Fault
from gtsense.io.files import InputFile
from gtsense.io.formats.plain import Content, whole_text
from gtsense.io.records import MASKED, UNMASK

_NEW_DOCUMENT = re.compile(r"^(?=# ?newdoc)", re.MULTILINE)
_DOCUMENT_KEYS = ("newdoc id", "newdoc_id", "newdoc")


def read(file: InputFile, has_sentences: bool = True) -> Iterator[Content]:
    """A .tok file may leave its sentences unmarked, and they are then split as in any text."""
    with naming_missing_libraries():
        import conllu

    # The library would refuse what other tools write in columns that aren't read here.
    unread = dict.fromkeys(("feats", "head", "deps", "xpos"), lambda line, at: None)
    for part in _NEW_DOCUMENT.split(re.sub(r"\r\n?", "\n", whole_text(file))):
        name, lines = "", list[str]()
        try:
            for sentence in conllu.parse_incr(StringIO(part), field_parsers=unread):
                name = name or next(filter(None, map(sentence.metadata.get, _DOCUMENT_KEYS)), "")
                if lines and any(key.startswith("newpar") for key in sentence.metadata):
                    lines.append("")
                if sentence:
                    lines.append(" ".join((sentence.metadata.get("text") or _text(sentence)).split()))
        except conllu.exceptions.ParseException as error:
            raise Fault(f"this is no CoNLL-U ({error}). For prose, give --format text.") from None
        text = "".join(f"{line}\n" for line in lines)
        if "_" in text and not text.strip("_ \n"):
            raise Fault(f"{MASKED}. {UNMASK}")
        if name or lines:
            yield Content(text, name=name, sentence_lines=has_sentences or len(lines) > 1)


def _text(sentence: Any) -> str:
    pieces, last = [], 0
    for token in sentence:
        if isinstance(number := token["id"], tuple):
            if number[1] == ".":  # an empty node
                continue
            last = number[2]  # a word such as "don't", whose parts follow
        elif number and number <= last:
            continue
        pieces.append(token["form"] + " " * ((token.get("misc") or {}).get("SpaceAfter") != "No"))
    return "".join(pieces)
