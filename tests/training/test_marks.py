"""Several corpora that disagree, and one that labels only a class of senses."""

import dataclasses

import numpy as np
import pytest
from msgspec.structs import replace

from gtsense import GtsenseError, Relation, load
from gtsense.core.settings import Settings
from gtsense.corpora import load_corpus
from gtsense.corpora.joining import join
from gtsense.model.finder.finder import EDGE, OUTSIDE
from gtsense.training.featurize import featurize
from gtsense.training.finder.examples import gold_examples
from gtsense.training.marks import Marks
from gtsense.training.unrelated import UNRELATED
from tests.tiny import tiny_settings, train_bundle, write_documents

CONTRAST, CONCESSION = "Comparison.Contrast", "Comparison.Concession"


def variant(corpus, name, change, **fields):
    parts = {part: [*filter(None, map(change, corpus.parts[part]))] for part in ("train", "dev")}
    return dataclasses.replace(corpus, name=name, digest=name, parts=parts, **fields)


def calling_but(sense):
    def change(relation):
        return replace(relation, senses=(sense,)) if relation.connective.text.lower() == "but" else relation

    return variant(load_corpus("sample"), sense.partition(".")[2], change)


def only_causes(corpus):
    return variant(corpus, "causes", lambda it: it.senses[0].startswith("Contingency") and it)


@pytest.mark.parametrize(("muted", "expected"), [("Contrast", CONCESSION), ("Concession", CONTRAST)])
def test_the_mix_decides_between_corpora_that_disagree(muted, expected, tmp_path):
    corpus = join([calling_but(CONTRAST), calling_but(CONCESSION)])
    settings = tiny_settings("fast", mix={muted: 0}, epochs=8, batch_size=16, feature_penalty=0.1)
    pair = Relation.from_text("The road was long", "we walked on", "but")
    (prediction,) = load(train_bundle(corpus, settings, tmp_path)).predict([pair])
    assert prediction.sense == expected


def test_neither_a_partial_corpus_nor_the_only_one_of_a_language_has_a_mark():
    sample = load_corpus("sample")
    german = variant(sample, "german", lambda it: it, language="de")
    corpus = join([calling_but(CONTRAST), calling_but(CONCESSION), only_causes(sample), german])
    marks = Marks.of_corpus(corpus, Settings(mix={"Contrast": 3}))
    assert marks.partial == {"causes"}
    assert {it.corpus: marks.of(it).tolist() for it in corpus.parts["train"]} == {
        "Contrast": [0.5, -0.5],
        "Concession": [-0.5, 0.5],
        "causes": [0, 0],
        "german": [0, 0],
    }
    assert marks.mixed.tolist() == [0.25, -0.25]
    assert marks.weights(["Contrast", *["Concession"] * 3, "german"]) == pytest.approx([3, *[1 / 3] * 3, 1])
    with pytest.raises(GtsenseError, match="to mix are: Contrast, Concession"):
        Marks.of_corpus(corpus, Settings(calibration_mix={"causes": 1}))


def test_a_corpus_that_is_labelled_like_another_takes_its_mark():
    german = variant(load_corpus("sample"), "german", lambda it: it, language="de")
    corpus = join([calling_but(CONTRAST), calling_but(CONCESSION), german])
    marks = Marks.of_corpus(corpus, Settings(labelled_like={"german": "Concession"}))
    assert marks.of(corpus.parts["train"][-1]).tolist() == [-0.5, 0.5]
    assert marks.weights(["Contrast", "Concession", "german"]) == pytest.approx([1.5, 0.75, 0.75])
    for wrong in {"french": "Contrast"}, {"german": "french"}, {"german": "german"}:
        with pytest.raises(GtsenseError, match="corpora are: Contrast, Concession, german"):
            Marks.of_corpus(corpus, Settings(labelled_like=wrong))


def test_what_a_partial_corpus_leaves_unmarked_is_unknown(tmp_path):
    whole = load_corpus(str(write_documents(tmp_path)))
    dataset = featurize(join([whole, only_causes(whole)]), tiny_settings("fast"))
    roles = {}
    for example in gold_examples(dataset.documents["train"].passages(), lambda _: None, dataset.marks):
        for at in np.flatnonzero(np.isin(example.passage.forms, ["but", "because"])):
            known = example.tags[at, :EDGE].any()
            role = "unknown" if not known else "outside" if example.tags[at, OUTSIDE] else "connective"
            key = example.relations[0].corpus == "causes", example.passage.forms[at]
            roles.setdefault(key, set()).add(role)
    assert roles[True, "but"] == {"unknown"} and "connective" in roles[True, "because"]
    assert "unknown" not in roles[False, "but"]


def test_no_class_of_senses_is_alone_in_going_without_a_mark():
    gold = load_corpus("sample", senses="pdtb3")
    copies = [variant(gold, name, lambda it: it) for name in ("one", "other")]
    dataset = featurize(join([*copies, only_causes(gold)]), tiny_settings("fast"))
    relations = dataset.splits["non_explicit"].relations
    assert UNRELATED in {it.type for it in relations} and "causes" in {it.corpus for it in relations}
    assert dataset.marks.in_turn(relations).all()
