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
_NO_SPEECH = re.compile(r"<[/\w][^<>]*>|\[[^\[\]]*\]|\([A-Z\s]{4,}\)|[♪♫]")
_NAME = re.compile(r"[^\W\d][^:\n]{0,40}: ")  # a meeting's transcript has one before nearly every cue
_NEW_SPEAKER = re.compile(r"^(?:(?:[-–](?!\d)|>>) ?)?(?:[A-Z][A-Z .]{1,20}: (?=.*[a-z]))?")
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
    if not cues and text.strip() and ("-->" in text or not text.startswith("WEBVTT")):
        raise Fault("no time codes such as 00:01:02.500 were found. For prose, give --format text.")
    if len(cues) > 1 and sum(bool(_NAME.match(it.text)) for it in cues) >= 0.9 * len(cues):
        for cue in cues:
            cue.text = cue.text[name.end() :] if (name := _NAME.match(cue.text)) else cue.text
    yield Content(paragraphs(_CARRIED_ON.sub(" ", " ".join(it)) for it in _paragraphs(cues)))


def _paragraphs(cues: Any) -> Iterator[list[str]]:
    lines: list[str] = []
    shown, end, rolls = list[str](), 0, False
    for cue in cues:
        if lines and cue.start - end > PAUSE and not (lines[-1][-1].isalnum() or lines[-1][-1] in ",…"):
            yield lines
            lines, shown = [], []
        spoken = html.unescape(_NO_SPEECH.sub("", cue.plaintext)).splitlines()
        new = [said for line in spoken if (said := _NEW_SPEAKER.sub("", " ".join(line.split())))]
        repeated = _repeated(shown, new) if cue.start <= end + 100 else 0
        if len(new) == 1 and new == shown[-1:] and cue.duration >= 100 and not rolls:  # it is said again
            repeated = 0
        rolls = rolls or bool(repeated)
        lines[len(lines) - repeated :] = new
        shown, end = new, cue.end
    yield lines


def _repeated(shown: list[str], new: list[str]) -> int:
    """How many lines a rolling caption shows again. The last of them may have grown by some words."""
    for count in range(min(len(shown), len(new), 4), 0, -1):
        last = shown[-1]
        grown = last[-1] not in ".!?" and new[count - 1].startswith(f"{last} ")
        if shown[-count:-1] == new[: count - 1] and (new[count - 1] == last or grown):
            return count
    return 0
