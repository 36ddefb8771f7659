"""Running text as a transformer's inputs. Finders rely on these sizes: never change one."""

from collections.abc import Iterator
from itertools import accumulate, chain

from gtsense.features.transformer.tokenizer import Tokenizer
from gtsense.layout.passages import Passage
from gtsense.layout.sentences import GLUED, SENTENCE

OWN_SUBWORDS, CONTEXT_SUBWORDS, WORD_SUBWORDS = 224, 32, 6

Window = tuple[list[int], list[int]]
"""Subword ids, and the place of each word's first. Words that are only context have none."""


def windows(passage: Passage, tokenizer: Tokenizer) -> Iterator[Window]:
    """Whole sentences where they fit, after the end of what came before."""
    gaps = passage.gaps
    words = [
        tokenizer.word(form if gap == GLUED else f" {form}")[:WORD_SUBWORDS] or [tokenizer.mask]
        for form, gap in zip(passage.forms, gaps, strict=True)
    ]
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
        yield ids, [1 + start - begin for start in starts[first:end]]
        first = end
