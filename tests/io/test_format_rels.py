from itertools import repeat
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from gtsense import load, score
from gtsense.core.errors import GtsenseError
from gtsense.core.relation import PDTB_TYPES, Prediction, Relation, Span
from gtsense.core.senses import own_scheme
from gtsense.corpora import load_corpus
from gtsense.io.relations import open_relations, read_relations
from gtsense.model.features.groups import GROUPS, extractor
from gtsense.model.features.text import normaliser
from gtsense.scoring import score_labels
from tests.reading import read_predictions, written

PARTLY_MASKED = Path(__file__).parents[1] / "faults" / "partly-masked.rels"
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
    with open_relations(path) as source:
        output = written(source.reader, source.records, repeat(prediction), probabilities)
    Path("out.rels").write_bytes(output)
    return Path("out.rels")


def table(path):
    return [line.split("\t") for line in path.read_bytes().decode().split("\n")[:-1]]


@pytest.mark.parametrize("names", [THIRTEEN, FIFTEEN, THIRTEEN[:10] + THIRTEEN[11:]], ids=len)
def test_each_layout_gives_the_units_and_direction_and_nothing_that_tells_the_answer(names):
    spans = Span('" Zoë left'), Span("it rained"), Span("because")
    expected = Relation(*spans, "walk", "1-3 4-6", senses=("cause",), direction="1<2")
    assert list(read_relations(rels([('" Zoë <*> left', "because it rained")], names))) == [expected]


def test_masked_rows_are_left_out_with_one_notice_but_a_blank_to_fill_in_is_read(caplog):
    masked = ("___ _ <*> __", "____ __")
    (relation,) = read_relations(rels([("Sign here", "____"), masked, masked]))
    (notice,) = caplog.messages
    assert (
        relation.arg1.text == "Sign here" and "2 of 3 rows as masked. The first is in.rels, line 3" in notice
    )
    for read in (lambda path: list(read_relations(path)), load_corpus):
        with pytest.raises(GtsenseError, match=r"line 2: the text is masked .* process_underscore_2025\.py"):
            read(str(rels([masked, masked])))


def test_a_corpus_has_the_rows_that_are_not_masked_and_the_digest_of_the_release(caplog):
    corpus = load_corpus(str(PARTLY_MASKED))
    assert {r.doc: r.type for part in corpus.parts.values() for r in part} == {
        "a": "Implicit",
        "c": "Explicit",
    }
    assert corpus.digest == "5e236ce17a6c48b5278f926c0f4d8ee86ea6f2d8cfd9bb9bf72c96a717866ca8"
    assert caplog.text.count("1 of 3 rows") == 1


@pytest.mark.parametrize("names", [("rel_type",), ("type",), ("type", "rel_type", "type")])
def test_scores_are_split_by_the_files_types_and_by_the_word_list_only_without_one(names):
    rows = [("weil es regnete", "explicit"), ("he, however, left", "Explicit"), ("and we left", "implicit")]
    rows += [("so it goes", "altlexc"), ("but why", "hypophora"), ("but we stayed", "none")]
    read = max(set(names), key=len)
    lines = [["unit1_txt", "unit2_txt", "dir", *names, "label"]]
    lines += [
        ["It", text, "1<2", *(kind if n == read else "explicit" for n in names), text] for text, kind in rows
    ]
    Path("in.rels").write_text("".join("\t".join(line) + "\n" for line in lines))
    gold = list(read_relations("in.rels"))
    scheme = own_scheme(text for text, _ in rows)
    for scores in (score(gold, gold), score_labels(gold, [text for text, _ in rows], scheme)):
        explicit = {sense for sense, counts in scores.explicit.senses.items() if counts.gold}
        assert explicit == {"weil es regnete", "he, however, left", "but we stayed"}


def test_no_feature_and_no_label_depends_on_the_type():
    model = load("builtin:fast")
    relations = list(read_relations(rels([("It rained", "so we left"), ("It rained", "We left")])))

    def seen(kind):
        typed = [replace(relation, type=kind) for relation in relations]
        names = [name for name, group in GROUPS.items() if group.needs in ("", "positions")]
        texts = map(normaliser(1), typed)
        return [extractor(name)(text, None) for text in texts for name in names], list(model.predict(typed))

    assert all(seen(kind) == seen("") for kind in PDTB_TYPES)


def test_a_column_may_be_repeated_unless_it_is_read():
    path = rels([("a", "b")], (*THIRTEEN[:5], "note", "note", "", "", "confidence", *THIRTEEN[5:]))
    path.write_text(path.read_text().replace("secret", "first", 1).replace("note", "Note", 1))
    header, row = table(path)
    assert table(labelled(path, probabilities=True)) == [header, [*row[:-1], "guess"]]
    for name in ("unit1_txt", "unit2_toks", "dir", "doc", "rel_type", "label"):
        with pytest.raises(GtsenseError, match=f"line 1: the column '{name}' is given twice"):
            list(read_relations(rels([("a", "b")], (name, *THIRTEEN))))


def test_an_output_with_two_added_columns_is_scored_and_loses_them_when_labelled_again():
    path = rels([("a", "b")], (*FIFTEEN[:-1], "confidence", "probabilities", "label"))
    assert [relation.senses for relation in read_predictions(path)] == [("cause",)]
    assert table(labelled(path, probabilities=True))[0] == list(FIFTEEN)


def test_the_german_corpus_is_read_and_keeps_every_column(shared):
    path = shared / "data/pcc/deu.pdtb.pcc_dev.rels"
    assert [row[:-1] for row in table(labelled(path, False))] == [row[:-1] for row in table(path)]
    assert sum(relation.type == "Explicit" for relation in load_corpus(str(path.parent)).parts["dev"]) == 109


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
    assert table(output) == [list(names), *([*row[:-1], "guess"] for row in table(path)[1:])]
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
