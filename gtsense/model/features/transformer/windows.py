"""Running text as a transformer's inputs. Finders rely on these sizes: never change one."""

from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate, chain, pairwise

from gtsense.model.features.transformer.tokenizer import Tokenizer
from gtsense.text.passages import Passage
from gtsense.text.words import GLUED, SENTENCE

OWN_SUBWORDS, CONTEXT_SUBWORDS, WORD_SUBWORDS = 224, 32, 6

Window = tuple[list[int], list[int]]
"""Subword ids, and the place of each word's first. Words that are only context have none."""


def _subwords(passage: Passage, tokenizer: Tokenizer) -> Iterator[list[int]]:
    """Those that begin in each word. A word with none lies in the last subword before it."""
    forms, gaps = passage.forms, passage.gaps
    if not tokenizer.opens_words:
        for form, gap in zip(forms, gaps, strict=True):
            yield tokenizer.word(form if gap == GLUED else f" {form}") or [tokenizer.mask]
        return
    for first, end in pairwise([*(at for at, gap in enumerate(gaps) if gap != GLUED or not at), len(forms)]):
        ends = list(accumulate(map(len, forms[first:end])))
        words: list[list[int]] = [[] for _ in ends]
        for subword, place in tokenizer.pieces("".join(forms[first:end])) or [(tokenizer.mask, 0)]:
            words[min(bisect_right(ends, place), len(ends) - 1)].append(subword)
        yield from words


def word_subwords(passage: Passage, tokenizer: Tokenizer) -> list[list[int]]:
    return [word[:WORD_SUBWORDS] for word in _subwords(passage, tokenizer)]


def windows(passage: Passage, tokenizer: Tokenizer) -> Iterator[Window]:
    """Whole sentences where they fit, after the end of what came before."""
    gaps, words = passage.gaps, word_subwords(passage, tokenizer)
    starts, first = list(accumulate(map(len, words), initial=0)), 0
    subwords = list(chain.from_iterable(words))
    while first < len(words):
        end = first + 1
        while end < len(words) and starts[end + 1] - starts[first] <= OWN_SUBWORDS:
            end += 1
        if end < len(words):
            end = next((at for at in range(end, first, -1) if gaps[at] >= SENTENCE), end)
        begin = max(0, starts[first] - CONTEXT_SUBWORDS)
        ids = [tokenizer.start, *subwords[begin : starts[end]], tokenizer.end]
        yield ids, [bool(words[at]) + starts[at] - begin for at in range(first, end)]
        first = end
