"""A transformer's subwords."""

from functools import lru_cache
from pathlib import Path

from gtsense.core.errors import GtsenseError

Slotted = tuple[list[int], int]
"""Subword ids, and the slot's place among them."""


class Tokenizer:
    def __init__(self, path: Path) -> None:
        import tokenizers

        try:
            stored = tokenizers.Tokenizer.from_file(str(path))
            stored.padding = stored.truncation = (
                None  # the file's own would apply to every piece of the input
            )
            self._tokenizer = stored.compile()
        except Exception as error:  # the library raises no narrower kind
            raise GtsenseError(f"{path}: not a tokenizer ({error}). Fetch the file again.") from error
        special = [it for it in map(self._tokenizer.token_to_id, ("<s>", "<mask>", "</s>")) if it is not None]
        if len(special) < 3:
            raise GtsenseError(f"{path} lacks <s>, <mask> or </s>. Use an encoder of RoBERTa's kind.")
        self.start, self.mask, self.end = special
        self._unknown = self._tokenizer.token_to_id("<unk>")
        self.word = lru_cache(maxsize=2**14)(self.subwords)
        self.opens_words = self.subwords("a") == self.subwords(
            " a"
        )  # as SentencePiece does, with or without a space

    def pieces(self, text: str) -> list[tuple[int, int]]:
        """Where it `opens_words`: each subword with its offset in the text.

        The library gives no offsets, and one `<unk>` stands for a run of any length, so each subword is looked up.
        """
        found, place = [], 0
        for subword in self.subwords(text):
            if subword == self._unknown:
                found.append((subword, place))
                place += 1
            elif letters := (self._tokenizer.id_to_token(subword) or "").lstrip("▁"):
                place = max(place, text.find(letters, place))
                found.append((subword, place))
                place += len(letters)
        return found

    def subwords(self, text: str) -> list[int]:
        # A `<mask>` in a user's text stays text.
        return list(self._tokenizer.encode(text, add_special_tokens=False, encode_special_tokens=True).ids)
