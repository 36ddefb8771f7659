"""SubRip and WebVTT subtitles, as running speech."""

import html
import re
from collections.abc import Iterator
from typing import Any

from gtsense.core.libraries import naming_missing_libraries
from gtsense.io.columns import Fault
from gtsense.io.files import InputFile
from gtsense.io.formats.plain import Content, paragraphs, whole_text

PAUSE = 4000  # milliseconds of silence that end a paragraph

_BLOCK_END = re.compile(r"\n[ \t]*\n(?=.*-->|.+\n.*-->|NOTE\b|STYLE\b|REGION\b)")
_TIMES = re.compile(r"^.*-->", re.MULTILINE)
_NO_SPEECH = re.compile(r"<[/\w][^<>]*>|\[[^\[\]]*\]|[♪♫]")
_NEW_SPEAKER = re.compile(r"^(?:[-–]|>>) ?")
_CARRIED_ON = re.compile(r"(?:\.\.\.|…) (?:\.\.\.|…) ?")


def read(file: InputFile, dialect: str) -> Iterator[Content]:
    with naming_missing_libraries():
        from pysubs2 import SSAFile

    text = re.sub(r"\r\n?", "\n", whole_text(file))
    # pysubs2 would take WebVTT's notes, and its names of cues, for speech.
    blocks = (block[times.start() :] for block in _BLOCK_END.split(text) if (times := _TIMES.search(block)))
    cues = SSAFile.from_string(
        "\n\n".join(f"0\n{block}" for block in blocks), dialect, keep_unknown_html_tags=True
    )
    if not cues and text.strip() and not text.startswith("WEBVTT"):
        raise Fault("no time codes were found, so these are no subtitles. For prose, give --format text.")
    yield Content(paragraphs(_CARRIED_ON.sub(" ", " ".join(it)) for it in _paragraphs(cues)))


def _paragraphs(cues: Any) -> Iterator[list[str]]:
    lines: list[str] = []
    shown, end = list[str](), 0
    for cue in cues:
        if lines and cue.start - end > PAUSE and not (lines[-1][-1].isalnum() or lines[-1][-1] in ",…"):
            yield lines
            lines = []
        spoken = html.unescape(_NO_SPEECH.sub("", cue.plaintext)).splitlines()
        new = [said for line in spoken if (said := _NEW_SPEAKER.sub("", line.strip()))]
        # Rolling captions show the last line again, above the next.
        lines += new[new[:1] == shown[-1:] and cue.start <= end and (len(new) > 1 or cue.duration < 100) :]
        shown, end = new, cue.end
    yield lines
