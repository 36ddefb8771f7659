"""`model.parse`, and pairs whose connective the finder looks for."""

import csv
import json
import logging
import re
import textwrap

import numpy as np
import pytest

import gtsense
from gtsense import Relation, read_relations
from gtsense.model.finder.spans import PassageSpans
from gtsense.run import local
from gtsense.text.passages import passages
from tests.conftest import ROOT
from tests.jobs import predict_job
from tests.test_released import unpack

MODELS = ["builtin:fast", pytest.param("builtin:accurate", marks=pytest.mark.slow)]
PARAGRAPHS = [" ".join(it.split()) for it in (ROOT / "examples" / "essay.txt").read_text().split("\n\n")]
ESSAY = "\n\n".join(PARAGRAPHS)

pair = Relation.from_text


@pytest.fixture
def released(tmp_path):
    """A bundle without a finder."""
    unpack("files.tar.xz", tmp_path)
    return tmp_path / "bundles" / "none"


@pytest.fixture(scope="module", params=MODELS)
def model(request):
    return gtsense.load(request.param)


def gist(document):
    def plain(text):
        return " ".join(text.replace("’", "'").split())

    return [
        (it.type, it.sense, it.confidence, *map(plain, (it.arg1, it.connective, it.arg2))) for it in document
    ]


def test_a_relation_has_its_spans_and_a_sense_of_the_models_own(model):
    (found,) = model.parse("We stayed in because it rained.")
    assert (found.type, found.sense, found.confidence > 0.7) == ("Explicit", "Contingency.Cause.Reason", True)
    assert (found.arg1_spans, found.connective_spans, found.arg2_spans) == (
        ((0, 12),),
        ((13, 20),),
        ((21, 30),),
    )
    assert "Contingency.Purpose.Arg2-as-goal" in found.prediction.probabilities
    assert "NoRel" not in found.prediction.probabilities and sum(found.prediction.probabilities.values()) < 1


def test_arg2_is_the_connectives_clause_wherever_it_stands(model):
    (found,) = model.parse("If the light turns red, you must stop the machine.")
    assert (found.arg1, found.connective, found.arg2) == (
        "you must stop the machine",
        "If",
        "the light turns red",
    )


def test_relations_are_in_order_and_their_texts_are_their_spans(model):
    text = "🌧 " + ESSAY.replace("\n", "\r\n")
    document = model.parse(text)
    assert len(document) > 6 and {"Explicit", "Implicit"} <= {it.type for it in document}
    assert [it.anchor for it in document] == sorted(it.anchor for it in document)
    for row in (it.row() for it in document):
        for field in ("arg1", "connective", "arg2"):
            assert row[field] == " ".join(text[begin:end] for begin, end in row[f"{field}_spans"])


def test_the_way_that_a_text_was_saved_changes_no_relation(model):
    wrapped = "\n\n".join(textwrap.fill(it, 60) for it in PARAGRAPHS).replace("\n", "\r\n")
    clean, *others = map(gist, model.parse([ESSAY, wrapped, "\n".join(PARAGRAPHS), ESSAY.replace("'", "’")]))
    assert others == [clean] * 3


def test_a_pair_with_a_connective_gets_no_second_row_without_one(model):
    text = (ROOT / "gtsense/corpora/sample_text/train.txt").read_text()
    text = " ".join(re.sub(r"[][{}]|\|.*|^#.*", "", text, flags=re.MULTILINE).split())

    found = model.parse(text)
    connectives = {at for it in found for begin, end in it.connective_spans for at in range(begin, end)}

    def letters(relation):
        return [
            {at for begin, end in spans for at in range(begin, end) if text[at].isalnum()} - connectives
            for spans in (relation.arg1_spans, relation.arg2_spans)
        ]

    marked = [letters(it) for it in found if it.connective]
    assert len(marked) > 50 and not [it for it in found if not it.connective and letters(it) in marked]


def test_a_long_text_has_each_relation_once():
    found = gtsense.load("builtin:fast").parse("We stayed in because it rained.\n\n" * 800)
    assert [it.connective_spans for it in found if it.connective] == [
        ((at, at + 7),) for at in range(13, 33 * 800, 33)
    ]


def test_a_coarser_view_adds_up_and_doubtful_relations_can_be_dropped():
    fine, coarse = (gtsense.load("builtin:fast", level=level).parse(ESSAY) for level in (None, 1))
    assert all(b.confidence >= a.confidence and "." not in b.sense for a, b in zip(fine, coarse, strict=True))
    sure = gtsense.load("builtin:fast").parse(ESSAY, min_confidence=0.5)
    assert 0 < len(sure) < len(fine) and list(sure) == [it for it in fine if it.confidence >= 0.5]


@pytest.mark.parametrize(
    "text", ["", " \n", "?!", "because", "& & &", "\ud800 and \0", "```\nif a and b\n```"]
)
def test_a_text_without_two_arguments_has_no_relation(model, text):
    assert not [it for it in model.parse(text) if not (it.arg1 and it.arg2)]


def test_what_is_no_text_is_refused():
    model = gtsense.load("builtin:fast")
    with pytest.raises(gtsense.GtsenseError, match="but got bytes"):
        model.parse(b"We left.")


def test_a_notebook_draws_a_parsed_document():
    assert "<iframe" in gtsense.load("builtin:fast").parse(ESSAY)._repr_html_()


def test_a_released_model_borrows_a_finder_and_keeps_its_senses(released, caplog):
    with caplog.at_level(logging.INFO):
        (found,) = gtsense.load(released).parse("We stayed in because it rained.")
    assert "borrows" in caplog.text and found.connective == "because"
    assert tuple(found.prediction.probabilities) == gtsense.load(released).senses


@pytest.mark.parametrize(
    "text, words, bare, punctuated",
    [
        ('He left (at last). "Why', range(1, 8), "left (at last)", "left (at last)."),
        ('Go. "It rose 5%," she said', range(3, 9), "It rose 5%", '"It rose 5%,"'),
        ('Go: $5 bought "a lot".', range(3, 10), '$5 bought "a lot"', '$5 bought "a lot".'),
    ],
)
def test_an_argument_keeps_the_marks_that_belong_to_it(text, words, bare, punctuated):
    spans = PassageSpans(next(passages(text)))
    assert [spans.text(spans.argument(words, it)) for it in (False, True)] == [
        bare,
        punctuated,
    ]


@pytest.mark.parametrize("number", [2, 3, 5, 6, 7, 8, 12, 15])
def test_a_connective_is_found_in_either_text_and_the_sense_describes_the_columns(model, number):
    path = ROOT / "tests" / "faults" / "pairs.csv"
    relation = list(read_relations(path))[number - 1]
    (prediction,) = gtsense.load(model.folder, senses="pdtb3").predict([relation])
    assert prediction.connective and prediction.sense.startswith(relation.senses[0])


@pytest.mark.parametrize(
    "name, number",
    [
        ("fast", 10),
        ("fast", 11),
        *(pytest.param("accurate", it, marks=pytest.mark.slow) for it in (9, 10, 11)),
    ],
)
def test_a_connective_that_links_two_clauses_of_arg2_is_not_the_pairs(name, number):
    model = gtsense.load(f"builtin:{name}")
    row = list(csv.DictReader((ROOT / "tests" / "faults" / "pairs.csv").read_text().splitlines()))[number - 1]
    assert next(model.predict([pair(row["arg1"], row["arg2"])])).connective == ""


def test_a_given_connective_is_taken_as_it_is_and_a_bundle_without_a_finder_keeps_its_rule(released):
    arguments = "Because the pipe had burst,", "so the school stayed shut."
    given = [Relation.from_text(*arguments, it, given_connectives=True) for it in ("", "yet")]
    model = gtsense.load("builtin:fast")
    for mixed, alone in zip(model.predict([*given, pair(*arguments)]), model.predict(given), strict=False):
        assert type(mixed) is gtsense.Prediction and mixed.probabilities == pytest.approx(
            alone.probabilities, abs=1e-5
        )
    by_rule = Relation.from_text(arguments[0], "the school stayed shut.", "so")
    first, second = gtsense.load(released).predict([pair(*arguments), by_rule])
    assert (first.connective, first.probabilities) == ("so", second.probabilities)


def test_a_pair_is_read_alike_whatever_its_neighbours(model):
    odd = [
        pair("", ""),
        pair("?", "but"),
        pair("It is", "but," * 100_000),
        pair("word " * 500, "and " * 500),
        pair("雨", "\ud800"),
        pair("```", "# - x"),
    ]
    pairs = [
        *read_relations(ROOT / "tests" / "faults" / "pairs.csv"),
        *odd,
        Relation.from_text("We left", "it rained"),
    ]
    together = np.array([[*it.probabilities.values()] for it in model.predict(pairs)])
    alone = np.array([[*next(model.predict([it])).probabilities.values()] for it in pairs])
    assert np.abs(together - alone).max() < 1e-4 and np.allclose(together.sum(axis=1), 1, atol=1e-4)


def test_the_connective_that_was_found_can_be_written(tmp_path):
    (tmp_path / "in.csv").write_text(
        "arg1,arg2,predicted_connective\nIf it rains,we stay in.,x\nIt is red.,It is old.,y\n"
    )
    (tmp_path / "in.jsonl").write_text('{"arg1": "We left", "arg2": "it rained", "connective": "=because"}\n')
    for source, target in (("in.csv", "out.csv"), ("in.jsonl", "out.jsonl")):
        local.run(predict_job(source, target, connectives=True))
    assert [
        row["predicted_connective_2"]
        for row in csv.DictReader((tmp_path / "out.csv").read_text().splitlines())
    ] == ["If", ""]
    assert json.loads((tmp_path / "out.jsonl").read_text())["predicted_connective"] == "=because"
    with pytest.raises(gtsense.GtsenseError, match="no room"):
        local.run(predict_job(ROOT / "examples" / "relations.json", "out.json", connectives=True))
