from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gtsense.errors import GtsenseError
from gtsense.formats import open_source, read_relations
from gtsense.relation import Prediction, Relation, Span
from tests.reading import read_predictions

THIRTEEN = (
    *("doc", "unit1_toks", "unit2_toks", "unit1_txt", "unit2_txt", "s1_toks", "s2_toks"),
    *("unit1_sent", "unit2_sent", "dir", "rel_type", "orig_label", "label"),
)
FIFTEEN = (*THIRTEEN[:5], "u1_raw", "u2_raw", *THIRTEEN[5:])


def rels(units, names=THIRTEEN):
    known = {"doc": "walk", "unit1_toks": "1-3", "unit2_toks": "4-6", "dir": "1<2", "label": "cause"}
    rows = [known | {"unit1_txt": first, "unit2_txt": second} for first, second in units]
    lines = [names, *([row.get(name, "secret") for name in names] for row in rows)]
    Path("in.rels").write_bytes("".join("\t".join(line) + "\n" for line in lines).encode())
    return Path("in.rels")


def labelled(path, probabilities):
    prediction = Prediction("guess", 0.75, {"guess": 0.75})
    with open_source(path) as source:
        codec = source.codec
        lines = [codec.encode(r, codec.decode(r), prediction, probabilities) for r in source.records()]
    Path("out.rels").write_bytes(codec.header(probabilities) + b"".join(lines))
    return Path("out.rels")


def table(path):
    return [line.split("\t") for line in path.read_bytes().decode().split("\n")[:-1]]


@pytest.mark.parametrize("names", [THIRTEEN, FIFTEEN, THIRTEEN[:10] + THIRTEEN[11:]], ids=len)
def test_each_layout_gives_the_units_and_direction_and_nothing_that_tells_the_answer(names):
    spans = Span('" Zoë left'), Span("it rained"), Span("because")
    expected = Relation(*spans, "walk", "1-3 4-6", senses=("cause",), direction="1<2")
    assert list(read_relations(rels([('" Zoë <*> left', "because it rained")], names))) == [expected]


def test_masked_text_is_refused_but_a_blank_to_fill_in_is_not():
    with pytest.raises(GtsenseError, match=r"in\.rels, line 3: the text is masked with underscores"):
        list(read_relations(rels([("Sign here", "____"), ("___ _ <*> __", "____ __")])))


def test_a_row_with_too_many_cells_or_a_missing_header_is_refused():
    with pytest.raises(GtsenseError, match="line 2: the row has 14 cells, but the header has 13"):
        list(read_relations(rels([("a\tb", "c")])))
    with pytest.raises(GtsenseError, match="line 1: no header"):
        list(read_relations(rels([("a", "b")], THIRTEEN[:4])))


def test_a_file_without_labels_gets_the_column():
    header, row = table(labelled(rels([("a", "b")], THIRTEEN[:10]), probabilities=False))
    assert (header[-2:], row[-2:]) == (["dir", "label"], ["1<2", "guess"])


units = st.text(st.sampled_from("xy水 \"',=\u2028"), max_size=8)


@given(st.lists(st.tuples(units, units), max_size=4), st.sampled_from([THIRTEEN, FIFTEEN]), st.booleans())
def test_the_output_is_the_input_with_the_prediction_as_its_last_column(units, names, probabilities):
    path = rels(units, names)
    output = labelled(path, probabilities)
    added = ["0.75", '{"guess":0.75}'] if probabilities else []
    assert table(output)[1:] == [[*row[:-1], *added, "guess"] for row in table(path)[1:]]
    assert [
        (relation.arg1.text, relation.arg2.text, relation.senses) for relation in read_predictions(output)
    ] == [(first.strip(), second.strip(), ("guess",)) for first, second in units]


def test_both_real_layouts_give_the_same_units(shared):
    folder = shared / "data" / "disrpt"
    new = [
        (relation.arg1, relation.connective, relation.arg2)
        for relation in read_relations(folder / "layout-2025-sample.rels")
    ]
    old = [
        (relation.arg1, relation.connective, relation.arg2)
        for relation in read_relations(folder / "eng.pdtb.gum_dev.rels")
    ]
    assert (len(new), len(old)) == (200, 1570)
    assert new[:3] == old[:3]
