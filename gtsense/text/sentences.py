"""A text's sentences, the same whichever quotes, spaces and line ends it has."""

from bisect import bisect_left
from collections.abc import Iterator
from itertools import accumulate, islice, pairwise

from gtsense.text.paragraphs import stretches
from gtsense.text.words import ENGLISH_RULES, GLUED, SENTENCE, Rules, Word, words_of

LONGEST_SENTENCE = 150  # words; a longer one is cut
AT_ONCE = 4 * LONGEST_SENTENCE  # words that the splitter sees

_UNQUOTED = str.maketrans('"', " ")


def _split(words: list[Word], language: str) -> Iterator[list[Word]]:
    from sentencex import get_sentence_boundaries

    pieces = [word.form if word.gap == GLUED else f" {word.form}" for word in words]
    starts = list(accumulate(map(len, pieces), initial=0))
    # The splitter would keep all that is quoted together, so it sees no quotes.
    found = get_sentence_boundaries(language, "".join(pieces).translate(_UNQUOTED))
    firsts = {_at_space(words, bisect_left(starts, it["start_index"] - 1)) for it in found}
    firsts -= {
        at for at in firsts if 0 < at < len(words) and words[at - 1].form == '"' and words[at].form.islower()
    }
    for first, end in pairwise(sorted({0, *firsts, len(words)})):
        while end - first > LONGEST_SENTENCE:
            places = range(first + LONGEST_SENTENCE, first + LONGEST_SENTENCE // 3, -1)
            cut = max(places, key=lambda at: (words[at].gap > GLUED, not words[at - 1].form.isalnum()))
            yield words[first:cut]
            first = cut
        yield words[first:end]


def _at_space(words: list[Word], at: int) -> int:
    """Move a boundary, so that opening and closing marks stay with their sentence."""
    if 0 < at < len(words) and words[at].gap == GLUED and words[at - 1].form == '"' and words[at - 1].gap:
        return at - 1
    if (
        at + 1 < len(words)
        and words[at].form == '"'
        and words[at + 1].gap
        and '"' in (it.form for it in words[:at])
    ):
        at += 1  # tokenised text has a space before it
    while at < len(words) and words[at].gap == GLUED and not words[at].form[0].isalnum():
        at += 1
    return at


def sentences(text: str, markdown: bool = False, rules: Rules = ENGLISH_RULES) -> Iterator[list[Word]]:
    """The memory that this takes depends on neither the text's length nor a paragraph's."""
    for begin, end, opens_paragraph in stretches(text, markdown):
        stream, rest = words_of(text, begin, end, rules), list[Word]()
        if not opens_paragraph:
            rest = [word._replace(gap=SENTENCE) for word in islice(stream, 1)]
        while words := rest + list(islice(stream, AT_ONCE - len(rest))):
            found = list(_split(words, rules.language))
            rest = found.pop() if len(words) == AT_ONCE else []  # it may go on
            for first, *others in found:
                yield [first._replace(gap=max(first.gap, SENTENCE)), *others]
