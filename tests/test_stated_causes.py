"""The import of the Causal News Corpus, and what the built-in models find of causes that a text states."""

import csv
import importlib

import pytest

from gtsense import load, read_relations
from tests.conftest import ROOT

TAGGED = {
    "<ARG1>Drivers struck</ARG1> <SIG0>over</SIG0> <ARG0>unpaid wages</ARG0> .": (
        "AltLex",
        "Contingency.Cause.Reason",
        "Drivers struck",
    ),
    "<SIG0>Because</SIG0> <ARG0>the road was shut</ARG0> , <ARG1>the march ended</ARG1> .": (
        "Explicit",
        "Contingency.Cause.Reason",
        "the march ended",
    ),
    "<ARG1>They met</ARG1> <ARG0><SIG0>to</SIG0> plan a vigil</ARG0> .": (
        "Implicit",
        "Contingency.Purpose.Arg2-as-goal",
        "They met",
    ),
}


@pytest.fixture
def script(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "scripts")
    return importlib.import_module


def test_causal_news_becomes_a_documents_corpus_split_by_document(script, tmp_path):
    news = script("causal_news")
    with (tmp_path / "news.csv").open("w", newline="") as file:
        rows = csv.writer(file)
        rows.writerow(["doc_id", "index", "text", "causal_text_w_pairs"])
        for doc in range(20):
            for number, tagged in enumerate(TAGGED):
                rows.writerow([doc, f"{doc}-{number}", news._TAG.sub("", tagged), repr([tagged])])
    news.write_corpus(tmp_path / "news.csv", tmp_path / "news")
    parts = {part: [*read_relations(tmp_path / "news" / part)] for part in ("train", "dev", "test")}
    assert {(it.type, it.senses[0], it.arg1.text) for it in parts["train"]} == {*TAGGED.values()}
    docs = [{it.doc.partition("-")[0] for it in part} for part in parts.values()]
    assert [*map(len, docs)] == [14, 2, 4] and len(set().union(*docs)) == 20


@pytest.mark.parametrize(
    ("name", "least"), [("fast", 25), pytest.param("accurate", 27, marks=pytest.mark.slow)]
)
def test_built_in_models_find_what_a_text_states(script, name, least):
    missed, count = script("evaluate_causes").missed_cases(load(f"builtin:{name}"))
    assert count - len(missed) >= least, missed
