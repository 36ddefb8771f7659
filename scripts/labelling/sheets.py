"""Choose passages of open text, and write them with one numbered sentence a line for a labeller to read."""

import random
import re
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from labelling.batches import open_text

SHORTEST, LONGEST = 300, 800  # words in a passage


class Sentence(NamedTuple):
    begin: int
    text: str
    starts_paragraph: bool

    @property
    def words(self) -> int:
        return len(self.text.split())


def sentences_of(text: str) -> list[Sentence]:
    from gtsense.text.sentences import sentences

    found, last = [], 0
    for words in sentences(text):
        begin, end = words[0].begin, words[-1].end
        found.append(Sentence(begin, " ".join(text[begin:end].split()), text.count("\n", last, begin) > 1))
        last = end
    return found


def sheet(doc: str, passage: list[Sentence]) -> str:
    lines = [f"# {doc}@{passage[0].begin}"]
    for number, sentence in enumerate(passage, 1):
        lines += [""] * (sentence.starts_paragraph and number > 1) + [f"{number} {sentence.text}"]
    return "\n".join(lines) + "\n\n"


def _is_prose(sentence: Sentence) -> bool:
    """False for the remains of tables, lists and references."""
    letters = sum(map(str.isalpha, sentence.text)) / len(sentence.text)
    return (
        sentence.words < 100
        and (letters > 0.6 or sentence.words < 6)
        and not re.search("[|•]", sentence.text)
    )


def _passages(sentences: list[Sentence], length: int) -> Iterator[list[Sentence]]:
    """Runs of prose of about `length` words, which end with a paragraph where one ends in time."""
    for is_prose, run in groupby(sentences, _is_prose):
        passage: list[Sentence] = []
        words = 0
        for sentence in run if is_prose else ():
            full = words + sentence.words > min(LONGEST, length + 150)
            if full or (words >= length and sentence.starts_paragraph):
                yield passage
                passage, words = [], 0
            passage.append(sentence)
            words += sentence.words
        if words >= SHORTEST:
            yield passage


def _of_genre(texts: Path, genre: str, budget: int, rng: random.Random) -> Iterator[tuple[str, int]]:
    """Sheets with their number of words. Every document gives a passage before any gives a second."""
    docs = [f"{genre}/{path.stem}" for path in sorted((texts / genre).glob("*.txt"))]
    length = max(SHORTEST, min(LONGEST - 150, budget // len(docs) - 60))
    rng.shuffle(docs)
    passages = {doc: list(_passages(sentences_of(open_text(texts, doc)[0]), length)) for doc in docs}
    while any(passages.values()):
        for doc, left in passages.items():
            if left:
                passage = left.pop(rng.randrange(len(left)))
                yield sheet(doc, passage), sum(sentence.words for sentence in passage)


def write_sheets(texts: Path, out: Path, sheets: int, words: int) -> None:
    """Each sheet has about `words` words, from all the genres evenly, so that batches can be compared."""
    genres = sorted(path.name for path in texts.iterdir() if path.is_dir())
    share, rng = words // len(genres), random.Random(0)
    streams = {genre: _of_genre(texts, genre, share * sheets, rng) for genre in genres}
    taken = dict.fromkeys(genres, 0)
    out.mkdir(parents=True, exist_ok=True)
    for number in range(1, sheets + 1):
        content = ""
        for genre, stream in streams.items():
            while taken[genre] < share * number - SHORTEST // 2 and (passage := next(stream, None)):
                content += passage[0]
                taken[genre] += passage[1]
        (out / f"{number:03}.txt").write_text(content, "utf-8")
