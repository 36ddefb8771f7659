"""The schemes' data, and what is made from it."""

import json
import runpy

import pytest

from gtsense.core.relation import Relation, Span
from gtsense.core.senses import ENGLISH, LEVELS, PDTB3, SCHEMES, at_level, choose_scheme, own_scheme
from tests.answers import REASON, run
from tests.conftest import ROOT


@pytest.mark.parametrize("scheme", SCHEMES.values(), ids=SCHEMES)
def test_opposites_counterparts_and_classes_are_senses_of_their_schemes(scheme):
    for sense, entry in scheme.definition.senses.items():
        opposite = scheme.opposite(sense)
        assert opposite in scheme.senses and scheme.opposite(opposite) == sense
        assert at_level(opposite, 2) == at_level(sense, 2)
        assert all(name in SCHEMES[other].senses for other, name in entry.counterparts.items())
    classes = {at_level(sense, level) for sense in scheme.senses for level in LEVELS}
    assert set(scheme.definition.classes) == classes - set(scheme.senses)


def test_pdtb3_has_both_directions_and_reaches_all_fifteen():
    assert all((PDTB3.opposite(sense) != sense) == (sense.count(".") == 2) for sense in PDTB3.senses)
    assert {PDTB3.counterpart(sense, ENGLISH) for sense in PDTB3.senses} == {*ENGLISH.senses, None}
    for sense in PDTB3.senses:
        if counterpart := PDTB3.counterpart(sense, ENGLISH):
            assert PDTB3.counterpart(PDTB3.opposite(sense), ENGLISH) == ENGLISH.opposite(counterpart)


@pytest.mark.parametrize(
    ("partial", "counterpart"),
    [
        ("Expansion", "Expansion"),
        ("Contingency.Cause", "Contingency.Cause"),
        ("Expansion.Level-of-detail", "Expansion.Restatement"),
        ("Contingency.Purpose", None),
    ],
)
def test_a_partial_sense_maps_as_far_as_those_below_it_agree(partial, counterpart):
    assert PDTB3.counterpart(partial, ENGLISH) == counterpart


def test_pdtb3_spells_every_sense_as_the_documents_corpora_do(shared):
    files = list(shared.glob("data/*-documents/*/relations.jsonl"))
    rows = (json.loads(line) for file in files for line in file.read_text().splitlines())
    assert files and all(map(PDTB3.expand, {sense for row in rows for sense in row["sense"]}))


def test_documents_are_pdtb3_but_a_table_of_its_senses_stays_ones_own():
    labels = [REASON, "NoRel", "Expansion.Manner.Arg2-as-manner"]
    relations = [Relation(Span(), Span(), senses=(label,)) for label in labels]
    assert choose_scheme(relations, "documents") == choose_scheme(relations, "csv", "pdtb3") == PDTB3
    assert (
        choose_scheme(relations, "csv") == choose_scheme(relations, "documents", "own") == own_scheme(labels)
    )


def test_the_command_explains_each_sense_of_a_scheme_and_level():
    text = run("senses").stdout
    assert all(f"\n{sense}: " in text for sense in PDTB3.senses) and "model-labelled" in text
    assert "Arg2-as-denier: an unexpected outcome\n    [His knee hurt,] but [he finished the race.]" in text
    top = run("senses", "--senses", "conll-en", "--level", 1).stdout
    assert "\nTemporal: time\n" in top and "Temporal." not in top and "NoRel" not in top


def test_the_page_of_senses_is_up_to_date():
    script = runpy.run_path(str(ROOT / "scripts" / "senses_page.py"))
    assert script["PAGE"].read_text(encoding="utf-8") == script["page"](), "Run scripts/senses_page.py."
