"""The spaCy component, which no test imports: spaCy must find it through the installed entry point."""

import subprocess
import sys
from pathlib import Path

import pytest

import gtsense
from tests.jobs import EXAMPLES

spacy = pytest.importorskip("spacy")

WALK = "We stayed in because it rained."
TEXTS = [WALK, "", (EXAMPLES / "essay.txt").read_text(), "😀 If it rains,  then we stay in."]
SEVERAL_PROCESSES = f"""
import spacy
from spacy.tokens import DocBin
nlp = spacy.blank("en")
nlp.add_pipe("gtsense", config={{"model": "builtin:fast"}})
nlp({TEXTS[2]!r})  # the networks' threads are there before the processes are forked
DocBin(store_user_data=True, docs=nlp.pipe({TEXTS!r}, n_process=2, batch_size=1)).to_disk("docs.spacy")
"""


def pipeline(blank="en", **config):
    nlp = spacy.blank(blank)
    nlp.add_pipe("gtsense", config={"model": "builtin:fast", **config})
    return nlp


def places(doc):
    return [
        (
            it.sense,
            it.arg2_role,
            *(tuple((span.start_char, span.end_char) for span in spans) for spans in it[-3:]),
        )
        for it in doc._.relations
    ]


@pytest.fixture(scope="module")
def expected():
    return [
        [(it.sense, it.arg2_role, it.arg1_spans, it.connective_spans, it.arg2_spans) for it in document]
        for document in gtsense.load("builtin:fast").parse(TEXTS)
    ]


def test_a_docs_relations_are_spans_of_what_parse_finds(expected):
    nlp = pipeline()
    doc = nlp(WALK)
    (it,) = doc._.relations
    assert (it.arg1, it.connective, it.arg2) == (doc[:3], doc[3:4], doc[4:6])
    assert (it.sense, it.arg1_role, it.arg2_role) == ("Contingency.Cause.Reason", "effect", "cause")
    assert it.probabilities[it.sense] == it.confidence
    assert list(map(places, nlp.pipe(TEXTS))) == expected
    assert nlp.make_doc(WALK)._.relations is None and doc[3:].as_doc(copy_user_data=True)._.relations is None


def test_relations_survive_several_processes_and_a_docbin(expected):
    subprocess.run([sys.executable, "-c", SEVERAL_PROCESSES], check=True, timeout=300)
    docs = list(spacy.tokens.DocBin().from_disk("docs.spacy").get_docs(spacy.blank("en").vocab))
    assert list(map(places, docs)) == expected
    docs[0].user_data["gtsense"]["format"] += 1
    with pytest.raises(gtsense.GtsenseError, match="Upgrade"):
        places(docs[0])


def test_the_settings_are_saved_with_the_pipeline(expected):
    pipeline(senses="conll-en", level=2, min_confidence=0.5).to_disk(Path("pipeline"))
    walk, _, essay, _ = (doc._.relations for doc in spacy.load("pipeline").pipe(TEXTS))
    assert [it.sense for it in walk] == ["Contingency.Cause"] and "Temporal.Synchrony" in walk[
        0
    ].probabilities
    assert len(essay) < len(expected[2]) and min(it.confidence for it in essay) >= 0.5
    with pytest.raises(gtsense.GtsenseError, match="from 0 to 1"):
        pipeline(min_confidence=80)


def test_the_language_is_the_pipelines_unless_it_is_named():
    def model(blank, **config):
        return pipeline(blank, **config).get_pipe("gtsense").model

    assert model("de", model=None).folder.name == "multilingual"
    assert (model("de", language="eng").language, model("xx").language) == ("en", None)
    assert pipeline("xx")("因为下雨了，所以我们留在家里。" * 6)._.relations is None
