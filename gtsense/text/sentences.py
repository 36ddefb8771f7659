"""Split a text into sentences of words."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import accumulate, chain, islice, pairwise
from typing import Any

from msgspec.structs import replace

from gtsense.text.paragraphs import line_stretches, stretches
from gtsense.text.print_marks import citations, join_broken_words, page_margins
from gtsense.text.prose import Prose
from gtsense.text.words import ENGLISH_RULES, GLUED, SENTENCE, Rules, Word, lower, words_of

LONGEST_SENTENCE = 150  # words; a longer one is cut
AT_ONCE = 4 * LONGEST_SENTENCE  # words that the splitter sees
FEWEST_CAPITALS = 4  # words; fewer in capitals may be names

_EMOJI = "\u2600-\u27bf\u2b00-\u2bff\U0001f000-\U0001faff\ufe0f\u200d"
_OPENING, _CLOSING = "([{“‘«（「『《〈【", ")]}”’»）」』》〉】"
# The splitters never end a sentence inside quotes or brackets, so they see spaces in their place.
_HIDDEN = re.compile(rf"""["()\[\]{{}}「」『』《》〈〉【】{_EMOJI}]|'(?:(?<!\w')|(?!\w))""")
_SMILEY = re.compile(rf"(?:[{_EMOJI}]++|[:;]-?[()]++)(?!\S)")
# Chinese stops, and full stops after common words that the splitters take for abbreviations
_MISSED_STOP = re.compile(
    r"。|[!?](?<=[\u3040-\u9fff].)|\.(?:(?<= me\.| no\.)|(?<= dir\.| weg\.))(?= +[A-ZÄÖÜ][a-zäöü' ])"
)
_MISSED_TITLE = re.compile(r"\b(?:Pr|m\.in)\.$")
_ORDINAL = re.compile(r"(?<!\S)(?:\d{1,3}|[IVX]{1,5})\.(?= +(?P<next>\w+))")
_YASBD_LANGUAGES = ("de", "es", "fr", "it", "nl", "pl", "pt", "ru", "tr")


def read_prose(text: str, markdown: bool = False) -> tuple[Prose, str]:
    """The prose with broken words joined, and its text with the lines as they were."""
    if markdown:
        from gtsense.text.markdown import markup

    prose = Prose.of(text, chain(markup(text) if markdown else page_margins(text), citations(text)))
    return replace(prose, text=join_broken_words(prose.text)), prose.text


def sentences(text: str, markdown: bool = False, rules: Rules = ENGLISH_RULES) -> Iterator[list[Word]]:
    """The sentences of a document's prose. Each word has its place in the document itself."""
    return sentences_of(*read_prose(text, markdown), rules)


def sentences_of(
    prose: Prose, lines: str, rules: Rules, sentence_lines: bool = False
) -> Iterator[list[Word]]:
    """Takes what `read_prose` gives. A long paragraph is split a part at a time, to bound the memory."""
    for begin, end, opens_paragraph in (line_stretches if sentence_lines else stretches)(lines):
        stream, rest = words_of(prose.text, begin, end, rules), list[Word]()
        capitals = _in_capitals(prose.text[begin : min(end, begin + 1000)])
        if not opens_paragraph:
            rest = [word._replace(gap=SENTENCE) for word in islice(stream, 1)]
        while words := rest + list(islice(stream, AT_ONCE - len(rest))):
            firsts = set() if sentence_lines else _first_words(prose.text, words, rules.language)
            found = list(_split(words, firsts))
            rest = found.pop() if len(words) == AT_ONCE else []  # it may go on
            for sentence in found:
                sentence[0] = sentence[0]._replace(gap=max(sentence[0].gap, SENTENCE))
                if _in_capitals(
                    prose.text[sentence[0].begin : sentence[-1].end], 1 if capitals else FEWEST_CAPITALS
                ):
                    sentence = _in_ordinary_case(sentence, rules.language)
                yield _in_document(sentence, prose) if prose.sources[-1] else sentence


def _in_document(words: list[Word], prose: Prose) -> list[Word]:
    return [
        Word(form, prose.source(begin), prose.source(end - 1) + 1, gap) for form, begin, end, gap in words
    ]


def _in_capitals(text: str, fewest_words: int = FEWEST_CAPITALS) -> bool:
    return text.replace("ß", "").isupper() and sum(map(str.isupper, text.split())) >= fewest_words


def _in_ordinary_case(words: list[Word], language: str) -> list[Word]:
    """Encoders have seen little text in capitals, and miss its connectives."""
    forms = [it.form if (it.form, language) == ("I", "en") else lower(it.form, language) for it in words]
    if (first := next((at for at, it in enumerate(words) if it.form[0].isupper()), None)) is not None:
        forms[first] = words[first].form[0] + forms[first][1:]
    return [word._replace(form=form) for word, form in zip(words, forms, strict=True)]


def _sentence_ends(text: str, language: str) -> Iterable[int]:
    """Ask the library that splits this language best, by scripts/evaluate_sentences.py."""
    if language not in _YASBD_LANGUAGES:
        from sentencex import get_sentence_boundaries

        return (it["end_index"] for it in get_sentence_boundaries(language, text))
    detector, first_words = _yasbd(language)
    ends = set(detector.detect(text))
    for number in _ORDINAL.finditer(text) if language in ("de", "tr") else ():
        # "am 3. Mai" has an ordinal, and "auf Seite 3. Dann" a full stop.
        ends = ends - {number.end()} | ({number.end()} if number["next"] in first_words else set())
    return ends


@cache
def _yasbd(language: str) -> tuple[Any, set[str]]:
    """Its splitter, and the words that often begin a sentence."""
    from yasbd import BoundaryDetector
    from yasbd.rules import load_rule

    detector = BoundaryDetector(language, preserve_quote_and_paren=False)
    return detector, load_rule(language, ext_registry={}).COMMON_SENT_STARTERS


def _first_words(text: str, words: list[Word], language: str) -> set[int]:
    """The numbers of the words that begin a sentence."""
    pieces = [word.form if word.gap == GLUED else f" {word.form}" for word in words]
    ends, plain = list(accumulate(map(len, pieces))), _HIDDEN.sub(" ", "".join(pieces))
    places = chain(_sentence_ends(plain, language), (it.end() for it in _MISSED_STOP.finditer(plain)))
    return {_sentence_start(text, words, bisect_right(ends, at)) for at in places}


def _split(words: list[Word], firsts: set[int]) -> Iterator[list[Word]]:
    for first, end in pairwise(sorted({0, *firsts, len(words)})):
        while end - first > LONGEST_SENTENCE:
            cuts = range(first + LONGEST_SENTENCE, first + LONGEST_SENTENCE // 3, -1)
            cut = max(cuts, key=lambda at: (words[at].gap > GLUED, not words[at - 1].form.isalnum()))
            yield words[first:cut]
            first = cut
        yield words[first:end]


def _is_mark(word: Word) -> bool:
    return not any(map(str.isalnum, word.form))


def _sentence_start(text: str, words: list[Word], at: int) -> int:
    """The first word of the sentence that a splitter begins near `at`, with its opening marks. 0 if none begins."""
    first = last = at
    while first and _is_mark(words[first - 1]):
        first -= 1
    while last < len(words) and _is_mark(words[last]):
        last += 1
    if not first or last == len(words):
        return 0
    marks, following = "".join(it.form for it in words[first:last]), words[last].form
    if following.islower() and marks.endswith(('"', "'", ")", "]")) and words[last].gap:  # "Why?" he asked.
        return 0
    before = words[first - 1]
    if marks.endswith((",", ";")) or _MISSED_TITLE.search(text, max(0, before.begin - 2), before.end + 1):
        return 0
    if before.form == "al" and (marks[1:2] in ("(", "[") or not following[0].isupper()):
        return 0  # et al. (2019)
    stop = next((at for at in range(first, last) if words[at].form[0] in ".!?。"), first)
    return next((at for at in range(stop + 1, last) if _opens(text, words, at)), last)


def _opens(text: str, words: list[Word], at: int) -> bool:
    """Whether a mark after a full stop begins the next sentence."""
    word = words[at]
    written = text[word.begin]
    if word.gap == GLUED:  # Chinese has no spaces, and German closes with the quotes that open elsewhere
        return written in _OPENING and words[at + 1].gap == GLUED
    if _SMILEY.match(text, word.begin) or written in ".!?":
        return False
    if words[at + 1].gap == GLUED:
        return True
    # French and tokenised text have spaces on both sides.
    return written not in _CLOSING and not (written == '"' and sum(it.form == '"' for it in words[:at]) % 2)
