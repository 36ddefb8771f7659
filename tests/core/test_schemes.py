"""Training and scoring give a file the same scheme."""

import json
from itertools import repeat
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gtsense.core.errors import GtsenseError
from gtsense.core.relation import Prediction, Relation, Span
from gtsense.core.senses import CHINESE, ENGLISH, choose_scheme, own_scheme
from gtsense.corpora import load_corpus
from gtsense.io.relations import open_relations, read_relations
from gtsense.scoring import score
from gtsense.scoring.files import evaluate_files
from tests.reading import written

REASON = "Contingency.Cause.Reason"
TOP_CLASSES = ["Comparison", "Contingency", "Expansion", "Temporal"]


def conll_line(number, label):
    spans = {"Arg1": [2 * number], "Arg2": [2 * number + 1], "Connective": []}
    line = {name: {"RawText": f"{name} {number}", "TokenList": tokens} for name, tokens in spans.items()}
    return json.dumps(line | {"DocID": "d", "ID": number, "Type": "Implicit", "Sense": [label]})


FILES = {
    "json": ("", conll_line),
    "csv": ("arg1,arg2,sense\n", "a{},b,{}".format),
    "rels": ("unit1_txt\tunit2_txt\tdir\tlabel\n", "a{}\tb\t1<2\t{}".format),
}


def save(suffix, labels):
    header, line = FILES[suffix]
    path = Path(f"gold.{suffix}")
    path.write_text(header + "".join(line(*numbered) + "\n" for numbered in enumerate(labels)))
    return path


def scored(gold, sense, senses=None):
    """The evaluation of a model that always gives this sense."""
    out, prediction = gold.with_stem("out"), Prediction(sense, 1.0, {})
    with open_relations(gold) as source:
        output = written(source.reader, source.records, repeat(prediction))
    out.write_bytes(output)
    return evaluate_files(gold, [out], mode="supplementary", senses=senses, encoding="utf-8")[0]


@pytest.mark.parametrize(
    ("labels", "scheme"),
    [
        (TOP_CLASSES, own_scheme(TOP_CLASSES)),
        ([*TOP_CLASSES, *["Expansion"] * 9], own_scheme(TOP_CLASSES)),
        ([*TOP_CLASSES, *["EntRel"] * 9], own_scheme([*TOP_CLASSES, "EntRel"])),
        ([*TOP_CLASSES, REASON], ENGLISH),
        (["Expansion", "Temporal", "EntRel", "Expansion", "Causation"], CHINESE),
        (["cause", "aside", REASON], own_scheme(["cause", "aside", REASON])),
    ],
)
def test_a_conll_file_gets_the_scheme_of_its_labels_and_top_classes_are_not_chinese(labels, scheme):
    gold = save("json", labels)
    assert load_corpus(str(gold)).scheme == scored(gold, labels[-1]).scheme == scheme


MISSPELT = [REASON, "EntRel"] * 3 + ["Contingency.Cause.Reasn"] * 2


def test_training_refuses_a_misspelt_label_unless_it_is_meant():
    gold = save("csv", MISSPELT)
    with pytest.raises(GtsenseError, match=r"line 8: unknown sense .*Reasn.*--senses own"):
        load_corpus(str(gold))
    corpus = load_corpus(str(gold), senses="own")
    assert corpus.scheme == own_scheme(MISSPELT)
    # A released sweep of such data resumes by this digest.
    assert corpus.digest == "7d69ab25f4d36db795a35aef8fb2bef9849bd8b93202d24444dd1991cd4d1522"


@pytest.mark.parametrize("odd", [["entrl"], ["Comparison Contrast"], ["Expansion.Conjuction", "Contrast"]])
def test_scoring_from_python_names_and_skips_misspelt_labels(odd, caplog):
    labels = [REASON] * 5 + odd
    scores = score(read_relations(save("csv", labels)), [Prediction(REASON, 1.0, {})] * len(labels))
    assert (scores.all.gold, scores.all.f1) == (5, 1)
    assert all(f"{label!r} (1)" in caplog.text for label in odd)


@pytest.mark.parametrize(
    "labels",
    [
        ["cause", "cause", "cause", "causes"],
        [*TOP_CLASSES, "Temporl"],
        [*ENGLISH.senses, "NoRel"],
        [*ENGLISH.senses[3:], "Temporal.Synchronous"],
        [*ENGLISH.senses, "Contingency.Cause.NegResult", "Hypophora", "Expansion.Disjunction"],
        [sense.replace(".", "_") for sense in ENGLISH.senses],
    ],
)
def test_labels_of_ones_own_all_count_and_get_no_notice(labels, caplog):
    gold = save("csv", labels)
    assert load_corpus(str(gold)).scheme == scored(gold, labels[0]).scheme == own_scheme(labels)
    assert not [record for record in caplog.records if record.levelname == "WARNING"]


def test_a_name_outranks_a_declared_scheme_and_that_the_labels():
    relations = [Relation(Span(), Span(), senses=(REASON,))]
    assert choose_scheme(relations, "conll") == ENGLISH
    assert choose_scheme(relations, "conll", declared="own") == own_scheme([REASON])
    assert choose_scheme(relations, "conll", "conll-zh", declared="own") == CHINESE


POOLS = [ENGLISH.senses, CHINESE.senses, TOP_CLASSES, ["EntRel", "Contingency.Cause"], ["cause", "aside"]]
spellings = st.sampled_from([str, str.lower, str.upper, " {} ".format])


@st.composite
def label_lists(draw):
    pools = draw(st.lists(st.sampled_from(POOLS), min_size=1, max_size=2))
    labels = st.sampled_from([label for pool in pools for label in pool])
    return [draw(spellings)(label) for label in draw(st.lists(labels, min_size=2, max_size=8))]


@pytest.mark.parametrize("suffix", FILES)
@settings(max_examples=120)
@given(label_lists(), st.sampled_from([None, None, "own"]))
def test_training_and_scoring_agree_on_any_labels(suffix, labels, senses):
    gold = save(suffix, labels)
    try:
        scheme = load_corpus(str(gold), senses=senses).scheme
    except GtsenseError as error:  # training refuses the unknown senses that scoring skips
        (scheme,) = (scheme for scheme in (ENGLISH, CHINESE) if f"The scheme {scheme.name} has" in str(error))
    evaluation = scored(gold, scheme.senses[0], senses)
    assert evaluation.scheme == scheme
    predictions = [Prediction(scheme.senses[0], 1.0, {})] * len(labels)
    assert score(read_relations(gold), predictions, senses=senses).subsets() == evaluation.by_measure()
