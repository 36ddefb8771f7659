"""Version 1 of text handling, with English head words whatever the language.

Tokenised and natural text, straight and curly quotes, and arguments with or without their edge
punctuation all give the same words.
"""

import re
import unicodedata
from functools import lru_cache

from msgspec import Struct

from gtsense.core.relation import Relation
from gtsense.model.features.transformer.tokenizer import Slotted, Tokenizer
from gtsense.text.english_connectives import phrases

MAX_WORDS = 80
MAX_SUBWORDS = 64

HEADS = phrases(
    """accordingly, additionally, after, after all, afterward, afterwards, again, also, alternatively, although,
    and, as, as a consequence, as a result, as if, as long as, as soon as, as though, as well, at the same time,
    because, before, besides, but, by comparison, by contrast, consequently, conversely, despite, earlier,
    even if, even so, even though, even when, eventually, except, finally, for example, for instance, further,
    furthermore, given, hence, however, if, in addition, in case, in contrast, in fact, in other words,
    in particular, in short, in sum, in the end, in the meantime, in turn, indeed, insofar as, instead,
    instead of, later, lest, likewise, meanwhile, moreover, namely, nevertheless, next, nonetheless, nor,
    now that, on the contrary, on the other hand, once, or, otherwise, overall, plus, previously, provided that,
    rather, rather than, regardless, similarly, simultaneously, since, so, so that, specifically, still,
    subsequently, that is, then, thereafter, thereby, therefore, though, thus, till, ultimately, unless, until,
    when, whenever, where, whereas, whether, while, whilst, yet"""
)
SYNONYMS = dict(
    phrase.split(": ")
    for phrase in phrases(
        """cause: because, cuz: because, cos: because, till: until, til: until, whilst: while, &: and,
        afterward: afterwards, if then: if, when then: when, either or: or, neither nor: nor, both and: and,
        not only but: but also, not only but also: but also, not just but: but also, not just but also: but also"""
    )
)

_HAN = "\u3400-\u9fff"  # a word a character, so that segmented and plain Chinese agree
_TYPOGRAPHY = str.maketrans({**dict.fromkeys("‘’‚ʼ", "'"), **dict.fromkeys("“”„«»", '"'), "–": "—"})
_SPLIT_ENDING = re.compile(r" (n't|N'T|na|ta)\b")
_TOKEN = re.compile(
    rf"""\d+(?:[.,:]\d+)+|[^\W_{_HAN}]+(?:'[tT]\b)?|'(?i:s|re|m|ve|ll|d)\b|[^\s'"`]"""  # quotes are dropped
)
_NO_SPACE = re.compile(r" (?=[-/.,;:!?%)\]'])|(?<=[-/$(\[]) |(?<=\b[A-Za-z] \.) (?=[A-Za-z]\b(?: \.|$))")


def tokenise(text: str) -> list[str]:
    """Words and inner punctuation."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text.translate(_TYPOGRAPHY)).encode(errors="replace").decode()
    if " n't" in text or " na" in text or " ta" in text or " N'T" in text:
        text = _SPLIT_ENDING.sub(r"\1", text)
    words = _TOKEN.findall(text.replace("--", "—").replace("cannot", "can not"))
    start, end = 0, len(words)
    while end and not words[end - 1][-1].isalnum():
        end -= 1
    while start < end and not words[start][-1].isalnum():
        start += 1
    return words[start:end]


def detokenise(words: list[str]) -> str:
    """The words as people write them, which is how a pretrained transformer has seen them."""
    return _NO_SPACE.sub("", " ".join(words))


@lru_cache(maxsize=4096)
def head_of(connective: str) -> str:
    """The known connective within a modified one: `after` for `two days after`. Takes lower-case words."""
    if connective in SYNONYMS:
        return SYNONYMS[connective]
    words = connective.split()
    # Modifiers come first in English, so the head is the longest known phrase that ends last.
    for end in range(len(words), 0, -1):
        for start in range(max(0, end - 4), end):
            phrase = " ".join(words[start:end])
            if phrase in HEADS or phrase in SYNONYMS:
                return SYNONYMS.get(phrase, phrase)
    return connective


class Words(Struct, frozen=True, gc=False):
    """A tokenised relation, cut to the end of Arg1 and the start of Arg2."""

    relation: Relation
    arg1: list[str]
    arg2: list[str]
    lower1: list[str]
    lower2: list[str]
    connective: str  # in lower case
    head: str
    language: str = "en"
    usual: tuple[float, ...] = ()  # the shares of pdtb3's senses that a table gives the connective

    def slotted(self, tokenizer: Tokenizer) -> Slotted:
        """The transformer's input: `<s> Arg1 SLOT Arg2 </s>`, where the slot is the connective or a mask."""
        arg1, arg2, subwords = detokenise(self.arg1), detokenise(self.arg2), tokenizer.subwords
        if self.arg2 and self.arg2[0] != "I" and not self.arg2[0][1:].isupper():
            arg2 = arg2[0].lower() + arg2[1:]
        if self.connective:
            slot = subwords(f" {self.connective}")[-MAX_SUBWORDS:]
        else:
            # Edge punctuation is gone, so Arg2's capital stands in for it.
            arg1 += "." if self.arg2 and self.arg2[0][0].isupper() else ","
            slot = [tokenizer.mask]
        before = [tokenizer.start, *subwords(arg1)[-MAX_SUBWORDS:], *slot]
        return [*before, *subwords(f" {arg2}.")[:MAX_SUBWORDS], tokenizer.end], len(before) - 1


def normalise(relation: Relation, connective_tables: object = None) -> Words:
    arg1 = tokenise(relation.arg1.text)[-MAX_WORDS:]
    arg2 = tokenise(relation.arg2.text)[:MAX_WORDS]
    connective = relation.connective.text
    if not (connective.isascii() and connective.isalpha()):
        words = [word for word in tokenise(connective) if word[-1].isalnum()]
        connective = " ".join(words[:MAX_WORDS]) or ascii(connective.strip())[1:-1]
    connective = connective.lower()
    lower1, lower2 = " ".join(arg1).lower().split(), " ".join(arg2).lower().split()
    return Words(relation, arg1, arg2, lower1, lower2, connective, head_of(connective))
