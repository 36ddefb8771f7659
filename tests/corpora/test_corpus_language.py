import json
from pathlib import Path

import pytest

from gtsense.corpora import load_corpus
from gtsense.corpora.joining import join
from gtsense.corpora.texts import annotated
from tests.answers import REASON, write

PAIRS = {
    "en": (
        "We stayed at home with the children all that day.",
        "The storm had closed the road to their school.",
    ),
    "de": (
        "Wir blieben am 3. Oktober mit den Kindern zu Hause.",
        "Der Sturm hatte die Straße zur Schule gesperrt.",
    ),
}


def table(name, languages):
    rows = [
        {"arg1": f"{PAIRS[it][0]} {n}", "arg2": PAIRS[it][1], "sense": REASON}
        for n, it in enumerate(languages)
    ]
    return write(name, rows)


def documents(languages):
    Path("corpus/text").mkdir(parents=True)
    rows = []
    for doc, language in enumerate(languages):
        arg1, arg2 = PAIRS[language]
        Path(f"corpus/text/d{doc}.txt").write_text(text := f"{arg1} {arg2}", "utf-8")
        spans = {"arg1_spans": [[0, len(arg1)]], "arg2_spans": [[len(arg1) + 1, len(text)]]}
        rows.append(
            {"doc": f"d{doc}", "type": "Implicit", "sense": REASON, "arg1": arg1, "arg2": arg2} | spans
        )
    Path("corpus/relations.jsonl").write_text("\n".join(map(json.dumps, rows)))
    return "corpus"


@pytest.mark.parametrize(
    ("languages", "options", "language"),
    [
        (["de"] * 10, {}, "de"),
        (["de"] * 10, {"language": "en"}, "en"),
        (["de"] * 10, {"assumed": ""}, "de"),
        (["en"] * 10, {"assumed": ""}, ""),
        (["en"] * 10, {"assumed": "de"}, "en"),
        (["en"] * 19 + ["de"], {}, "en"),
        (["en", "de"] * 10, {}, ""),
    ],
)
def test_a_corpus_has_the_language_that_is_named_or_else_sure(languages, options, language):
    corpus = load_corpus(table("pairs.jsonl", languages), **options)
    assert {corpus.language} == {it.language for it in corpus.parts["train"]} == {language}


def test_each_of_several_corpora_keeps_its_language():
    assert join([load_corpus(table(f"{it}.jsonl", [it] * 10)) for it in PAIRS]).languages == ["en", "de"]


def test_documents_are_split_by_their_own_or_the_named_language():
    own, named = load_corpus(documents(["de"] * 5)), load_corpus("corpus", language="en")
    assert [set(it.parts["train"][0].arg1.sentences) for it in (own, named)] == [{0}, {0, 1}]
    assert (own.language, own.digest) == ("de", named.digest)


def test_in_a_mixed_corpus_each_document_keeps_its_language():
    corpus = load_corpus(documents(["en", "de"] * 6))
    assert {(it.text[:3], it.language) for it in annotated(corpus, "train")} == {("We ", "en"), ("Wir", "de")}
