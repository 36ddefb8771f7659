"""The pipe files of the PDTB-3 annotator, which point into raw texts by character offsets."""

import re
from collections.abc import Iterator
from dataclasses import replace
from operator import itemgetter
from pathlib import Path

from gtsense.core.errors import GtsenseError
from gtsense.core.relation import PDTB_TYPES, pdtb_type
from gtsense.corpora.converted import Conversion
from gtsense.corpora.importers.annotations import Annotation
from gtsense.corpora.importers.offsets import as_annotated, inside_word, past_end, tidy
from gtsense.corpora.importers.pdtb_senses import NoSense, convert_sense
from gtsense.text.document import Extent

TYPE, CONNECTIVE, INSERTED, ARG1, ARG2, VERDICT = 0, 1, 7, 14, 20, 27
SENSES = (8, 9, 11, 12)
PDTB_2_FIELDS = 48

_EXTENT = re.compile(r"\s*([0-9]{1,12})\s*\.\.\s*([0-9]{1,12})\s*")
_PIPE_LINE = re.compile(rf"^\W*({'|'.join(PDTB_TYPES)}|AltLexC)\W*\|".encode(), re.IGNORECASE | re.MULTILINE)
_MISFIT = "Give the text exactly as it was annotated, and name its encoding with --encoding."


def read_text(path: Path, encoding: str = "utf-8") -> str:
    """Every character of the file: offsets may count its byte-order mark and CRs too."""
    try:
        return path.read_bytes().decode(encoding)
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise GtsenseError(
            f"{path}, line {line}: byte {error.start} is not {encoding}. Name the encoding with --encoding."
        ) from None


def is_pipe_file(path: Path) -> bool:
    with path.open("rb") as file:
        # Without its NULs UTF-16 is recognised too, and so gets a message instead of being passed over.
        return path.suffix.lower() == ".pipe" or bool(_PIPE_LINE.search(file.read(4096).replace(b"\0", b"")))


def pipe_lines(path: Path, encoding: str) -> Iterator[tuple[str, list[str]]]:
    """The place and the fields of each line."""
    for number, line in enumerate(re.split(r"\r\n?|\n", read_text(path, encoding)), 1):
        fields = [value.strip() for value in line.lstrip("\ufeff").split("|")]
        if any(fields):
            yield f"{path}, line {number}", fields


def read_annotations(
    pipe: Path, raw: Path, conversion: Conversion, scheme: str, encoding: str = "utf-8"
) -> tuple[str, list[Annotation]]:
    """The text as annotated, and its relations. Every line that doesn't become one is counted in `conversion`."""
    saved, lines = read_text(raw, encoding), list(pipe_lines(pipe, encoding))
    for place, fields in lines:
        _check_shape(place, fields)
    spans = ";".join(span for _, fields in lines for span in itemgetter(CONNECTIVE, ARG1, ARG2)(fields))
    text = as_annotated(saved, [(int(begin), int(end)) for begin, end in _EXTENT.findall(spans)])
    if text != saved:
        conversion.texts_changed.append(str(raw))
    masked = "_" in text and not re.search(r"[^\W_]", text)
    relations: dict[object, Annotation] = {}
    left_out, fitting, cutting = conversion.lines_left_out, 0, []
    for place, fields in lines:
        if masked or "rejected" in (value.lower() for value in fields[VERDICT : VERDICT + 1]):
            left_out["text masked with underscores" if masked else "Rejected"].append(place)
            continue
        line = _annotation(place, fields, raw, text)
        if any(inside_word(text, edge) for edge in line.edges):
            cutting.append(place)
            left_out["a span begins or ends inside a word"].append(place)
            continue
        fitting += 1
        senses, reasons = _senses(line.senses, scheme)
        if reason := _missing_span(line) if senses else reasons[0]:
            left_out[reason].append(place)
            continue
        for reason in reasons:
            conversion.senses_left_out[reason] += 1
        line = replace(line, senses=senses)
        if earlier := relations.get((line.arg1, line.arg2)):
            left_out["joined to a line with the same arguments"].append(place)
            line = _joined(earlier, line)
        relations[line.arg1, line.arg2] = line
    # An annotator's slip is rare. Many of them mean that the text has shifted under the offsets.
    if 2 * len(cutting) > fitting and (len(cutting) > 1 or not fitting):
        raise GtsenseError(
            f"{cutting[0]}: a span cuts a word of {raw}, as on {len(cutting)} of "
            f"{len(cutting) + fitting} lines. {_MISFIT}"
        )
    return text, list(relations.values())


def _check_shape(place: str, fields: list[str]) -> None:
    if len(fields) == PDTB_2_FIELDS and fields[1].isdigit():
        raise GtsenseError(f"{place}: this is PDTB-2's layout of 48 fields. Only PDTB-3's can be converted.")
    if len(fields) < VERDICT:
        raise GtsenseError(
            f"{place}: {len(fields)} of the 34 fields that a PDTB-3 line has between `|`. "
            "The line may be cut short: mend or remove it."
        )


def _annotation(place: str, fields: list[str], raw: Path, text: str) -> Annotation:
    def span(name: str, index: int) -> tuple[Extent, ...]:
        extents = []
        for piece in filter(str.strip, fields[index].split(";")):
            match = _EXTENT.fullmatch(piece)
            if not match or int(match[1]) > int(match[2]):
                raise GtsenseError(
                    f"{place}: {name} (field {index}) is {fields[index][:40]!r}. Write it as `10..25;31..40`."
                )
            extents.append((int(match[1]), int(match[2])))
            if past_end(text, extents[-1]):
                raise GtsenseError(
                    f"{place}: {name} (field {index}) ends at {match[2]}, but {raw} has {len(text)} "
                    f"characters. {_MISFIT}"
                )
        return tidy(extents, text)

    kind = pdtb_type(fields[TYPE])
    if kind is None:
        raise GtsenseError(
            f"{place}: the type (field 0) is {fields[TYPE][:40]!r}. "
            f"Write one of {', '.join(PDTB_TYPES)} or AltLexC."
        )
    labels = tuple(fields[index] for index in SENSES if fields[index])
    if kind in ("Hypophora", "NoRel") or (kind == "EntRel" and not labels):
        labels = (kind,)
    arg1, arg2 = span("Arg1", ARG1), span("Arg2", ARG2)
    connective = span("the connective", CONNECTIVE) if kind in ("Explicit", "AltLex") else ()
    return Annotation(kind, labels, arg1, arg2, connective, fields[INSERTED].strip("_"))


def _senses(labels: tuple[str, ...], scheme: str) -> tuple[tuple[str, ...], list[str]]:
    """The senses that the labels become, and why the others become none."""
    senses, reasons = [], [] if labels else ["no sense"]
    for label in labels:
        try:
            senses.append(convert_sense(label, scheme))
        except NoSense as reason:
            reasons.append(str(reason))
    return tuple(dict.fromkeys(senses)), reasons


def _missing_span(line: Annotation) -> str:
    if not line.arg1 or not line.arg2:
        return "an argument has no span"
    return "Explicit with no connective span" if line.type == "Explicit" and not line.connective else ""


def _joined(first: Annotation, second: Annotation) -> Annotation:
    """One relation with the senses of both. A connective in the text outranks an inserted one."""
    if second.connective and not first.connective:
        first, second = second, first
    return replace(first, senses=tuple(dict.fromkeys(first.senses + second.senses)))
