"""The one normalisation of text, for training and prediction alike.

Tokenised and natural text, straight and curly quotes, and arguments with or without their edge
punctuation all give the same words.
"""

import re
import unicodedata

from msgspec import Struct

from gtsense.connectives import head_of
from gtsense.relation import Relation

MAX_WORDS = 80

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


class Text(Struct, frozen=True, gc=False):
    """A relation as the features see it: the words nearest the arguments' meeting point."""

    relation: Relation
    arg1: list[str]
    arg2: list[str]
    lower1: list[str]
    lower2: list[str]
    connective: str  # in lower case
    head: str


def normalise(relation: Relation) -> Text:
    arg1 = tokenise(relation.arg1.text)[-MAX_WORDS:]
    arg2 = tokenise(relation.arg2.text)[:MAX_WORDS]
    connective = relation.connective.text
    if not (connective.isascii() and connective.isalpha()):
        words = [word for word in tokenise(connective) if word[-1].isalnum()]
        connective = " ".join(words[:MAX_WORDS]) or ascii(connective.strip())[1:-1]
    connective = connective.lower()
    lower1, lower2 = " ".join(arg1).lower().split(), " ".join(arg2).lower().split()
    return Text(relation, arg1, arg2, lower1, lower2, connective, head_of(connective))
