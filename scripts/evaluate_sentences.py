"""Score sentence splitters on GUM's paragraphs and on a documents corpus in each language. Prints Markdown.

To compare with other libraries: `pip install pysbd yasbd-lib syntok blingfire nupunkt sentence-splitter`.
"""

import argparse
import json
import re
import time
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from importlib import import_module
from itertools import accumulate
from pathlib import Path
from typing import Any

from evaluate import table

from gtsense.text.sentences import sentences
from gtsense.text.words import Rules

Splitter = Callable[[str, str], Iterable[str]]  # from a paragraph and its language to the sentences

_LETTER = re.compile(r"[^\W_]")


def _gtsense(text: str, language: str) -> Iterator[str]:
    starts = [sentence[0].begin for sentence in sentences(text, rules=Rules(language))][1:]
    return (text[begin:end] for begin, end in zip([0, *starts], [*starts, None], strict=True))


@cache
def _made(module: str, name: str, *arguments: str, **options: bool) -> Any:
    return getattr(import_module(module), name)(*arguments, **options)


def _syntok(text: str, _: str) -> Iterator[str]:
    for paragraph in import_module("syntok.segmenter").analyze(text):
        yield from ("".join(token.value for token in sentence) for sentence in paragraph)


SPLITTERS: dict[str, Splitter] = {
    "gtsense": _gtsense,
    "sentencex": lambda text, code: import_module("sentencex").segment(code, text),
    "icu": lambda text, code: import_module("icu4py.breakers").SentenceBreaker(text, code),
    "icu-abbreviations": lambda text, code: SPLITTERS["icu"](text, f"{code}@ss=standard"),
    "pysbd": lambda text, code: _made("pysbd", "Segmenter", code if code in ("de", "pl") else "en").segment(
        text
    ),
    "yasbd": lambda text, code: _made(
        "yasbd", "BoundaryDetector", code, preserve_quote_and_paren=False
    ).segment(text),
    "sentence-splitter": lambda text, code: _made("sentence_splitter", "SentenceSplitter", code).split(text),
    "syntok": _syntok,
    "blingfire": lambda text, _: import_module("blingfire").text_to_sentences(text).split("\n"),
    "nupunkt": lambda text, _: import_module("nupunkt").sent_tokenize(text),
}


def letters(text: str) -> int:
    return len(_LETTER.findall(text))


def boundaries(split: Iterable[str]) -> set[int]:
    """After how many letters and digits each sentence ends, so that spaces and quotes may go either way."""
    return set(accumulate(map(letters, split))) - {0}


def gum_paragraphs(folder: Path, parts: Iterable[str]) -> list[list[str]]:
    """The sentences of each paragraph."""
    sections = dict(re.findall(r"## (\w+)\n([^#]*)", (folder / "splits.md").read_text("utf-8")))
    paragraphs: list[list[str]] = []
    for name in (name for part in parts for name in re.findall(r"GUM_\w+", sections[part])):
        if (path := folder / "dep" / f"{name}.conllu").exists():
            for line in path.read_text("utf-8").splitlines():
                if line.startswith(("# newdoc", "# newpar")):
                    paragraphs.append([])
                elif line.startswith("# text = ") and letters(line[9:]):
                    paragraphs[-1].append(line[9:])
    return [it for it in paragraphs if it]


def f1(right: int, found: int, gold: int) -> float:
    return 2 * right / (found + gold)


def on_gum(split: Splitter, paragraphs: list[list[str]]) -> tuple[float, float, str]:
    """F1 with and without each paragraph's end as a boundary, and thousands of words a CPU second."""
    texts = [" ".join(it) for it in paragraphs]
    list(split(texts[0], "en"))
    start = time.process_time()
    splits = [list(split(text, "en")) for text in texts]
    speed = sum(len(text.split()) for text in texts) / (time.process_time() - start) / 1000
    pairs = [(boundaries(a), boundaries(b)) for a, b in zip(splits, paragraphs, strict=True)]
    counts = [sum(it) for it in zip(*((len(a & b), len(a), len(b)) for a, b in pairs), strict=True)]
    return f1(*counts), f1(*(count - len(texts) for count in counts)), f"{speed:,.0f}"


def on_documents(split: Splitter, corpus: Path) -> str:
    """The corpus marks no sentences, so its relations stand in for them.

    A boundary is missed where Arg2 of a relation without a connective follows a stop, and no sentence begins.
    It is doubtful where no argument or connective begins or ends.
    """
    rows = [json.loads(line) for line in (corpus / "relations.jsonl").read_text("utf-8").splitlines()]
    missed = doubtful = 0
    for path in (corpus / "text").glob("*.txt"):
        text, edges, needed = path.read_bytes().decode(), set(), set()
        before = [0, *accumulate(map(letters, text))]
        for row in (it for it in rows if it["doc"] == path.stem):
            spans = row["arg1_spans"] + row["connective_spans"] + row["arg2_spans"]
            edges |= {before[at] for span in spans for at in span}
            begin = row["arg2_spans"][0][0]
            if not row["connective_spans"] and re.search(r"[.!?]\W*$", text[:begin][-8:]):
                needed.add(before[begin])
        found = boundaries(split(" ".join(text.split()), corpus.name))
        missed, doubtful = missed + len(needed - found), doubtful + len(found - edges)
    return f"{missed} / {doubtful}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gum", type=Path, help="GUM's repository, with dep/ and splits.md")
    parser.add_argument(
        "documents", type=Path, help="a documents corpus for each language, named by its code"
    )
    parser.add_argument("--parts", nargs="+", default=["train", "dev"], choices=["train", "dev", "test"])
    parser.add_argument("--splitters", nargs="+", default=["gtsense"], choices=SPLITTERS)
    options = parser.parse_args()
    paragraphs, corpora = gum_paragraphs(options.gum, options.parts), sorted(options.documents.iterdir())
    header = ["splitter", "GUM F1", "inside paragraphs", "thousand words a second"]
    rows = (
        [name, *on_gum(SPLITTERS[name], paragraphs), *(on_documents(SPLITTERS[name], it) for it in corpora)]
        for name in options.splitters
    )
    print(table([*header, *(f"{it.name}: missed / doubtful" for it in corpora)], rows))


if __name__ == "__main__":
    main()
