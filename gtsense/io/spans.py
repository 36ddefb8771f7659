"""Place a row's words in a document's text, and check that its spans point at them."""

import logging
import re
from collections.abc import Mapping
from contextlib import suppress
from itertools import takewhile
from operator import eq
from pathlib import Path
from typing import Any
from unicodedata import normalize

import msgspec

from gtsense.core.relation import Extent
from gtsense.io.columns import Fault
from gtsense.io.corrections import occurrences, touches
from gtsense.io.writing import unguarded

SPAN_FIELDS = ("arg1", "connective", "arg2")
QUOTED = 60  # characters in a message

_NO_LETTER = re.compile(r"[\W_]+")
_SPREADSHEET_ERROR = re.compile(r"#[A-Z/0]+[!?]|Err:\d+")

log = logging.getLogger(__name__)


def extents_of(field: str, fields: Mapping[str, Any], text: str, path: Path, remedy: str) -> list[Extent]:
    """A field's spans, checked against its words as far as a spreadsheet has left those whole.

    `fields` has the row's values by `field_of` their columns, and `path` names the text.
    """
    extents = _given_extents(field, fields)
    _check_words(field, fields.get(field), extents, text, path, remedy)
    return extents


def corrected_extents(
    field: str, fields: Mapping[str, Any], text: str, path: Path, remedy: str, beside: list[Extent]
) -> list[Extent]:
    """As `extents_of`, but where the spans are missing or don't fit, words that occur once say the place.

    Of words that occur several times, the one occurrence that touches `beside` is meant.
    """
    extents, words = _given_extents(field, fields), unguarded(fields.get(field) or "").strip()
    try:
        _check_words(field, fields.get(field), extents, text, path, remedy)
        if extents or not words:
            return extents
    except Fault:
        if extents and not occurrences(words, text):
            raise
    places = occurrences(words, text)
    chosen = places if len(places) == 1 else [it for it in places if touches(it, beside, text)]
    if len(chosen) != 1:
        raise Fault(
            f"`{field}` has {words[:QUOTED]!r}, which {path} "
            + (f"has {len(places)} times. Give more words" if places else "lacks. Copy the words from there")
            + f", or give `{field}_spans`, such as [{list((places or [(10, 25)])[0])}]."
        )
    if extents:
        log.info(
            "%s: `%s` is placed by its words, %r, as its spans find others.", path, field, words[:QUOTED]
        )
    return chosen


def _given_extents(field: str, fields: Mapping[str, Any]) -> list[Extent]:
    spans = fields.get(f"{field}spans")
    if isinstance(spans, str):
        with suppress(msgspec.DecodeError):
            spans = msgspec.json.decode(spans.strip() or "[]")
    try:
        return msgspec.convert(spans or [], list[Extent], strict=False)
    except msgspec.ValidationError:
        raise Fault(f"`{field}_spans` is not a list of spans. Write it as [[10, 25], [31, 40]].") from None


def _check_words(field: str, words: Any, extents: list[Extent], text: str, path: Path, remedy: str) -> None:
    check_extents(f"{field}_spans", extents, text, path, remedy)
    if isinstance(words, str) and words and not _SPREADSHEET_ERROR.fullmatch(words):
        found = " ".join(text[begin:end] for begin, end in extents)
        if words != found and not _has_lost_its_encoding(words, found):
            check_letters(field, words, found, path, remedy)


def check_extents(name: str, extents: list[Extent], text: str, path: Path, remedy: str) -> None:
    for begin, end in extents:
        if not 0 <= begin < end <= len(text):
            raise Fault(
                f"`{name}` has [{begin}, {end}], which is no stretch of the "
                f"{len(text):,} characters of {path}. {remedy}"
            )


def check_letters(name: str, given: str, found: str, path: Path, remedy: str) -> None:
    """Case, spaces and punctuation may differ, as they do in a tokenised copy or a guarded cell."""
    if (
        given != found
        and len({_NO_LETTER.sub("", normalize("NFC", it).casefold()) for it in (given, found)}) > 1
    ):
        raise misfit(name, given, found, path, remedy)


def misfit(name: str, given: str, found: str, path: Path, remedy: str) -> Fault:
    """Quotes the two texts where they part."""
    start = max(0, sum(takewhile(bool, map(eq, given, found))) - QUOTED // 2)
    given, found = given[start : start + QUOTED], found[start : start + QUOTED]
    return Fault(f"`{name}` has {given!r} where its spans find {found!r} in {path}. {remedy}")


def _has_lost_its_encoding(given: str, found: str) -> bool:
    """`?` stands for what an encoding lacks, and Excel opens UTF-8 without a mark in the system's encoding."""
    misread = found.encode().decode("cp1252", "ignore")
    letters = {re.sub(rb"\W", b"", it.encode("ascii", "ignore")) for it in (given, found)}
    beyond_ascii = {re.sub(r"[\0-\xa0]", "", it) for it in (given, misread)}
    return ("?" in given or len(beyond_ascii) == 1) and len(letters) == 1
