"""Version 2 of text handling, for any language and script.

A connective is known by its language and its words, and its head is the English counterpart in that language's table.
"""

import re

from gtsense.core.relation import Relation
from gtsense.model.features.text import v1
from gtsense.model.features.transformer.tokenizer import Slotted, Tokenizer
from gtsense.text.connective_table import key_of
from gtsense.text.connective_tables import ConnectiveTables
from gtsense.text.language_codes import ENGLISH
from gtsense.text.words import GLUED, UNSPACED, Rules, Word, words_of

REACH = 12 * v1.MAX_WORDS  # characters

_CLOSED = re.compile(r"[.!?。！？।؟۔]\W*\Z")


class MultilingualWords(v1.Words, frozen=True, gc=False):
    text1: str = ""  # as people write it
    text2: str = ""
    slot: str = ""

    def slotted(self, tokenizer: Tokenizer) -> Slotted:
        arg1, arg2, subwords = self.text1, self.text2, tokenizer.subwords
        capital, caseless = arg2[:1].isupper(), arg2[:1].upper() == arg2[:1].lower()
        if capital and not (self.arg2[0][1:].isupper() or (self.arg2[0] == "I" and self.language == ENGLISH)):
            arg2 = arg2[0].lower()[0] + arg2[1:]
        if self.slot:
            slot = subwords(f" {self.slot}")[-v1.MAX_SUBWORDS :] or [tokenizer.mask]
        else:
            arg1 += "." if capital or (caseless and _CLOSED.search(self.relation.arg1.text[-20:])) else ","
            slot = [tokenizer.mask]
        before = [tokenizer.start, *subwords(arg1)[-v1.MAX_SUBWORDS :], *slot]
        return [*before, *subwords(f" {arg2}.")[: v1.MAX_SUBWORDS], tokenizer.end], len(before) - 1


def _words(text: str, language: str) -> list[Word]:
    """Tokenise, dropping quotation marks and the punctuation at both ends."""
    words, gap = [], GLUED
    for word in words_of(text, 0, len(text), Rules(language)):
        if word.form in ('"', "'"):
            gap = max(gap, word.gap)
        else:
            words.append(word._replace(gap=gap) if gap > word.gap else word)
            gap = GLUED
    lettered = [at for at, word in enumerate(words) if any(map(str.isalnum, word.form))]
    return words[lettered[0] : lettered[-1] + 1] if lettered else []


def _written(words: list[Word]) -> str:
    """Join words with normal spacing, so that tokenised and natural text give the same string."""
    text = ""
    for form, _, _, gap in words:
        unspaced = UNSPACED.match(form) and UNSPACED.search(text[-2:])
        glued = not text or unspaced or form[0] in ".,;:!?%)]'。、" or text[-1] in "(['" or form == "n't"
        text += form if glued or gap == GLUED else f" {form}"
    return text


def normalise(relation: Relation, connective_tables: ConnectiveTables) -> MultilingualWords:
    language, given = relation.language, relation.connective.text[:REACH]
    first = _words(relation.arg1.text[-REACH:], language)[-v1.MAX_WORDS :]
    second = _words(relation.arg2.text[:REACH], language)[: v1.MAX_WORDS]
    slot = _written(_words(given, language)).lower().replace("\u0307", "") or ascii(given.strip())[1:-1]
    connective = head = ""
    usual: tuple[float, ...] = ()
    if given:
        entry = table.entry(given) if (table := connective_tables.table(language)) else None
        connective = key_of(given, language) or slot
        if language == ENGLISH:
            head = v1.head_of(connective)
        else:
            connective = f"{language}:{connective}"
            head = v1.head_of(entry.english.lower()) if entry and entry.english else connective
        usual = entry.shares() if entry else ()
    arg1, arg2 = ([word.form for word in words] for words in (first, second))
    lower1, lower2 = ([form.lower() for form in forms] for forms in (arg1, arg2))
    texts = _written(first), _written(second), slot
    return MultilingualWords(relation, arg1, arg2, lower1, lower2, connective, head, language, usual, *texts)
