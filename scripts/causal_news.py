"""Turn the Causal News Corpus into a documents corpus, with a dev part and a test part held out by document.

That corpus marks a cause, an effect and perhaps a signal. Here each becomes a PDTB-3 relation of Contingency.
"""

import argparse
import ast
import csv
import hashlib
import json
import re
from collections import defaultdict
from pathlib import Path

from gtsense.core.senses import PDTB3
from gtsense.model.features.usual_senses import usual_senses

PARTS = ["test"] * 4 + ["dev"] * 2 + ["train"] * 14  # of every twenty documents
CAUSE, EFFECT = "ARG0", "ARG1"
REASON, RESULT = "Contingency.Cause.Reason", "Contingency.Cause.Result"
GOAL = "Contingency.Purpose.Arg2-as-goal"
PARTICIPLES_OF_CAUSING = ("causing", "forcing", "leading", "prompting", "resulting", "sparking", "triggering")
USUAL = usual_senses()

_TAG = re.compile(r"<(/?)(ARG\d|SIG)\d?>")
_TOKENISERS_SPACE = re.compile(r" (?=[,.;:!?)\]%”’]|'s\b|n't\b|' )|(?<=[(\[“‘]) ")

Extent = tuple[int, int]


def _marked_words(tagged: str) -> dict[str, list[int]]:
    """The numbers of the words within each kind of tag."""
    words, inside = defaultdict(list), set()
    for number, word in enumerate(tagged.split()):
        tags = _TAG.findall(word)
        inside |= {name for closes, name in tags if not closes}
        for name in inside:
            words[name].append(number)
        inside -= {name for closes, name in tags if closes}
    return words


def _extents(numbers: list[int], places: list[Extent], text: str) -> list[Extent]:
    """Each run of words, without punctuation at its edges."""
    firsts = [it for it in numbers if it - 1 not in numbers]
    lasts = [it for it in numbers if it + 1 not in numbers]
    runs = ((places[first][0], places[last][1]) for first, last in zip(firsts, lasts, strict=True))
    return [found.span() for run in runs if (found := re.compile(r"\w(?:.*\w)?").search(text, *run))]


def _type_and_senses(signal: str, opens: bool, cause_is_arg2: bool) -> tuple[str, list[str]]:
    """A connective keeps its usual sense, as the second where that is no Contingency."""
    causal, first = REASON if cause_is_arg2 else RESULT, signal.partition(" ")[0]
    if signal in USUAL:
        usual = PDTB3.senses[USUAL[signal].argmax()]
        if usual.startswith("Contingency"):
            return "Explicit", [causal if ".Cause." in usual else usual]
        return "Explicit", [causal] if USUAL[signal][PDTB3.senses.index(causal)] else [causal, usual]
    if cause_is_arg2 and re.fullmatch(r"to( to)*|in (a|an|order) .*to", signal):
        return "Implicit" if first == "to" else "AltLex", [GOAL]
    participle = opens and first.endswith("ing") and first not in PARTICIPLES_OF_CAUSING
    return "Implicit" if participle or not signal else "AltLex", [causal]


def _relation(tagged: str, places: list[Extent], text: str) -> dict[str, object] | None:
    words = _marked_words(tagged)
    signal, cause, effect = words["SIG"], words[CAUSE], words[EFFECT]
    if not (cause and effect):
        return None
    arg1, arg2 = sorted((cause, effect))
    if signal and signal[0] <= arg1[-1] and signal[0] - arg1[0] < 2:  # "Because of X, Y"
        arg1, arg2 = arg2, arg1
    phrase = " ".join(text[slice(*places[at])] for at in signal).lower()
    kind, senses = _type_and_senses(phrase, bool(signal) and signal[0] <= arg2[0], arg2 is cause)
    if not signal and arg2 is cause and text[slice(*places[arg2[0]])] == "to":
        senses = [GOAL]
    adjoining = [at for at in signal if arg2[0] - len(signal) <= at <= arg2[-1]]
    spans = {
        "arg1": [at for at in arg1 if at not in signal],
        "connective": signal * (kind != "Implicit"),
        "arg2": [at for at in arg2 if at not in signal]
        if kind == "Explicit"
        else sorted({*arg2, *adjoining}),
    }
    row: dict[str, object] = {"type": kind, "sense": senses}
    for field, numbers in spans.items():
        extents = _extents(numbers, places, text)
        row |= {field: " ".join(text[begin:end] for begin, end in extents), f"{field}_spans": extents}
    return row if row["arg1"] and row["arg2"] else None


def _append(text: str, sentence: str, natural: bool) -> tuple[str, list[Extent]]:
    """The text with the sentence as a new paragraph, and the places of the sentence's words."""
    text += "\n\n" * bool(text)
    dropped = {it.start() for it in _TOKENISERS_SPACE.finditer(sentence)} if natural else set()
    places = []
    for word in re.finditer(r"\S+", sentence):
        text += " " * (word.start() > 0 and word.start() - 1 not in dropped)
        places.append((len(text), len(text) + len(word[0])))
        text += word[0]
    return text, places


def write_corpus(source: Path, out: Path) -> None:
    """Each sentence is a paragraph. One without a cause joins the text before it, so as not to pass for unlabelled.

    The source is tokenised. Half of the documents get natural spacing, so that spacing tells a model nothing.
    """
    with source.open(encoding="utf-8-sig", newline="") as file:
        sentences = sorted(
            csv.DictReader(file), key=lambda it: hashlib.sha256(it["doc_id"].encode()).digest()
        )
    numbers = {doc: number for number, doc in enumerate(dict.fromkeys(it["doc_id"] for it in sentences))}
    for part in dict.fromkeys(PARTS):
        texts: dict[str, str] = {}
        rows, name = list[object](), ""
        for sentence in (it for it in sentences if PARTS[numbers[it["doc_id"]] % len(PARTS)] == part):
            tagged = ast.literal_eval(sentence["causal_text_w_pairs"])
            name = sentence["index"] if not name or (tagged and rows) else name
            natural = numbers[sentence["doc_id"]] // len(PARTS) % 2 == 0
            texts[name], places = _append(
                texts.get(name, ""), " ".join(sentence["text"].lstrip("\ufeff").split()), natural
            )
            rows += [{"doc": name} | row for it in tagged if (row := _relation(it, places, texts[name]))]
        (out / part / "text").mkdir(parents=True)
        for name, text in texts.items():
            (out / part / "text" / f"{name}.txt").write_bytes(text.encode())
        (out / part / "relations.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path, help="the corpus's train_subtask2_grouped.csv")
    parser.add_argument("out", type=Path, help="a new folder")
    write_corpus(**vars(parser.parse_args()))
