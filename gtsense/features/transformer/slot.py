"""The transformer's input: `<s> Arg1 SLOT Arg2 </s>`, where the slot is the connective or a mask."""

from pathlib import Path

from gtsense.errors import GtsenseError
from gtsense.features.text import Text, detokenise

MAX_SUBWORDS = 64

Slotted = tuple[list[int], int]
"""Subword ids, and the slot's place among them."""


def starts_sentence(words: list[str]) -> bool:
    return bool(words) and words[0][0].isupper()


class SlotTokenizer:
    def __init__(self, path: Path) -> None:
        from tokenizers import Tokenizer

        try:
            self._tokenizer = Tokenizer.from_file(str(path)).compile()
        except Exception as error:  # the library raises no narrower kind
            raise GtsenseError(f"{path}: not a tokenizer ({error}). Fetch the file again.") from error
        special = [it for it in map(self._tokenizer.token_to_id, ("<s>", "<mask>", "</s>")) if it is not None]
        if len(special) < 3:
            raise GtsenseError(f"{path} lacks <s>, <mask> or </s>. Use an encoder of RoBERTa's kind.")
        self._start, self._mask, self._end = special

    def subwords(self, text: str) -> list[int]:
        # A `<mask>` in a user's text stays text.
        return list(self._tokenizer.encode(text, add_special_tokens=False, encode_special_tokens=True).ids)

    def __call__(self, text: Text) -> Slotted:
        arg1, arg2 = detokenise(text.arg1), detokenise(text.arg2)
        if text.arg2 and text.arg2[0] != "I" and not text.arg2[0][1:].isupper():
            arg2 = arg2[0].lower() + arg2[1:]
        if text.connective:
            slot = self.subwords(f" {text.connective}")[-MAX_SUBWORDS:]
        else:
            # Edge punctuation is gone, so Arg2's capital stands in for it.
            arg1 += "." if starts_sentence(text.arg2) else ","
            slot = [self._mask]
        before = [self._start, *self.subwords(arg1)[-MAX_SUBWORDS:], *slot]
        return [*before, *self.subwords(f" {arg2}.")[:MAX_SUBWORDS], self._end], len(before) - 1
