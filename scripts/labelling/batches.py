"""Batches: the files of labelled passages in corpus/, and how one is made from a labeller's sheets."""

import hashlib
import re
from dataclasses import dataclass, field
from pathlib import Path

import msgspec
from click import ClickException

from labelling.lines import NumberedText, Refused, Relation, Span, overlap

FORMAT = 1

_SENTENCE = re.compile(r"(\d+) +(.+)")
_FULL_STOP = re.compile(r"""[.!?…。！？]["'”“’»)」]*$""")


class Passage(msgspec.Struct, omit_defaults=True, kw_only=True):
    """A written text is held whole. Open text is only named: `span` and the relations count in its file."""

    format: int
    doc: str  # GENRE/NAME
    sha256: str = ""
    span: Span
    words: int
    text: str = ""
    refused: int = 0  # lines that were left out
    relations: list[Relation]

    @property
    def genre(self) -> str:
        return self.doc.partition("/")[0]


def read_batch(path: Path) -> list[Passage]:
    passages = msgspec.json.Decoder(Passage).decode_lines(path.read_bytes())
    if any(passage.format > FORMAT for passage in passages):
        raise ClickException(f"{path} has a format newer than {FORMAT}. Use the scripts that came with it.")
    return passages


def write_batch(path: Path, passages: list[Passage]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(msgspec.json.Encoder().encode_lines(passages))


def open_text(texts: Path, doc: str) -> tuple[str, str]:
    """A document's text and digest."""
    path = texts / f"{doc}.txt"
    try:
        content = path.read_bytes()
    except OSError as error:
        raise ClickException(
            f"{path} can't be read: {error.strerror}. --texts names the open text."
        ) from None
    return content.decode(errors="replace"), hashlib.sha256(content).hexdigest()


@dataclass
class Section:
    """What the sheets hold under one `# heading`."""

    sentences: dict[int, str] = field(default_factory=dict)
    paragraph_starts: set[int] = field(default_factory=set)
    lines: list[str] = field(default_factory=list)


def read_sheets(paths: list[Path]) -> dict[str, Section]:
    """A passage's sentences and its lines may stand in different files, under the same heading."""
    sections: dict[str, Section] = {}
    for path in paths:
        section, blank = None, False
        for line in map(str.strip, path.read_text("utf-8-sig").splitlines()):
            if line.startswith("# "):
                section = sections.setdefault(line[2:].strip(), Section())
            elif line and section is None:
                raise ClickException(f"{path} must begin with a heading, such as `# chat/late-parcel`.")
            elif section and (match := _SENTENCE.fullmatch(line)):
                number = int(match[1])
                if number != len(section.sentences) + 1:
                    raise ClickException(f"{path}: sentence {len(section.sentences) + 1} is due at {line!r}.")
                section.sentences[number] = match[2]
                section.paragraph_starts |= {number} if blank else set()
            elif section and line:
                section.lines.append(line)
            blank = not line
    return sections


def _joined(section: Section) -> str:
    """A sentence without a full stop, such as a chat message, ends its line."""
    text = ""
    for number, sentence in section.sentences.items():
        if text and number in section.paragraph_starts:
            text += "\n\n"
        elif text and not _FULL_STOP.search(text[-8:]):
            text += "\n"
        elif text and not re.search("[。！？]", text[-3:]):
            text += " "
        text += sentence
    return text


def _places(heading: str, section: Section, text: str, start: int) -> dict[int, Span]:
    places = {}
    for number, sentence in section.sentences.items():
        match = re.compile(r"\s+".join(map(re.escape, sentence.split()))).search(text, start)
        if not match:
            raise ClickException(f"Sentence {number} of {heading} is not in the document.")
        places[number], start = match.span(), match.end()
    return places


def labelled_passage(heading: str, section: Section, texts: Path) -> tuple[Passage, list[str]]:
    """The passage, and a message for each refused line. The heading of open text is `DOC@OFFSET`."""
    if not section.sentences:
        raise ClickException(f"The heading {heading!r} has no sentences. Copy it exactly from the sheet.")
    doc, _, offset = heading.partition("@")
    if not re.fullmatch(r"[\w-]+(/[\w.-]+)+", doc):
        raise ClickException(f"The heading {heading!r} must be GENRE/NAME, such as chat/late-parcel.")
    text, digest = open_text(texts, doc) if offset else (_joined(section), "")
    places = _places(heading, section, text, int(offset or 0))
    numbered = NumberedText(text, places)
    relations: list[Relation] = []
    refusals = []
    for line in section.lines:
        try:
            relation = numbered.relation(line)
            if relation in relations:
                raise Refused("it repeats a line")
            relations.append(relation)
        except Refused as error:
            refusals.append(f"{heading}: {line}\n    {error}")
    # A refused line may have been the link between two sentences, which then aren't known to be unrelated.
    named = {places.get(int(it)) for line in refusals for it in re.findall(r"[|+-] ?(\d+)\b", line)}
    doubtful = [span for span in named if span]
    relations += [
        it
        for it in numbered.unlinked(relations)
        if not (overlap(it.arg1, doubtful) and overlap(it.arg2, doubtful))
    ]
    span = places[1][0], places[len(places)][1]
    passage = Passage(
        format=FORMAT,
        doc=doc,
        sha256=digest,
        span=span,
        words=len(re.findall(r"[\u3400-\u9fff]{1,2}|[^\s\u3000-\u9fff\uff00-\uffef]+", text[slice(*span)])),
        text="" if offset else text,
        refused=len(refusals),
        relations=sorted(relations, key=lambda it: (it.arg2, it.arg1)),
    )
    return passage, refusals
