"""DataFrames and mappings, to a model and back."""

import numpy as np
import pandas as pd
import pytest

from gtsense import GtsenseError, Relation, load, read_relations, to_frame
from gtsense.io.frames import relations_in
from tests.jobs import EXAMPLES

PAIR = {"arg1": "We stayed in", "arg2": "because it rained"}
TEXT = "We stayed in because it rained."


@pytest.fixture(scope="module")
def model():
    return load("builtin:fast")


def test_a_frame_and_its_mappings_get_the_predictions_of_the_same_file(model):
    frame = pd.read_csv(EXAMPLES / "pairs.csv")
    expected = list(model.predict(read_relations(EXAMPLES / "pairs.csv")))
    assert list(model.predict(frame)) == list(model.predict(frame.to_dict("records"))) == expected
    renamed = frame.rename(columns={"arg1": "arg2", "arg2": 2})
    assert list(model.predict(renamed, columns={"arg1": "arg2", "arg2": 2})) == expected


@pytest.mark.parametrize("nothing", [None, float("nan"), np.float32("nan"), pd.NA, pd.NaT])
def test_a_null_is_empty_and_an_empty_connective_is_looked_for(nothing):
    rows = [PAIR | {"arg1": nothing, "Connective": nothing}, pd.Series(PAIR)]
    assert [(it.arg1.text, it.given) for it in relations_in(rows)] == [
        ("", PAIR["arg2"]),
        tuple(PAIR.values()),
    ]
    with pytest.raises(GtsenseError, match="Row 1: arg1 is missing"):
        list(relations_in(rows, strict=True))


def test_rows_may_spell_a_key_differently():
    frame = pd.DataFrame([PAIR | {"connective": "so", "sense": 1}, PAIR | {"CONNECTIVE": "but"}])
    assert [(it.connective.text, it.senses) for it in relations_in(frame)] == [("so", ("1",)), ("but", ())]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([PAIR, PAIR | {"arg2": 7}], "Row 2: `arg2` is int"),
        (pd.DataFrame([PAIR | {"connective": ["so"]}]), "Row 1: `connective` is list"),
        ([PAIR | {"arg1": "\ud83d"}], "Row 1: `arg1` holds half"),
        ([PAIR | {"connective": "so", "Connective": "but"}], "Row 1: connective and Connective differ"),
        ([{"a": "", "b": ""}], "Row 1: `arg1` is missing. The columns are 'a', 'b'. .* columns="),
        ([("We left", "it rained")], "Row 1: got tuple"),
        (PAIR, "Got one dict"),
        (Relation.from_text("a", "b"), "Got one Relation"),
    ],
)
def test_a_wrong_type_is_named_with_its_row_and_field(model, rows, message):
    with pytest.raises(GtsenseError, match=message):
        list(model.predict(rows))


def test_predictions_join_their_frame(model):
    frame = pd.DataFrame([PAIR, PAIR | {"arg2": "but she left"}], index=[7, 3])
    joined = frame.join(to_frame(model.predict(frame), frame.index))
    assert joined.predicted_sense[7] == "Contingency.Cause.Reason"
    assert list(joined.predicted_connective) == ["because", "but"]
    assert list(joined.confidence) == [it.confidence for it in model.predict(frame)]


def test_parsed_relations_become_rows(model):
    (relation,) = document = model.parse(TEXT)
    (row,) = to_frame(document).itertuples()
    assert (row.connective, row.confidence, row.arg2_spans) == ("because", relation.confidence, ((21, 30),))
    texts = pd.DataFrame({"Text": [None, TEXT]}, index=["empty", "walk"])
    assert list(to_frame(model.parse(texts), texts.index).doc) == ["walk"]
    assert list(to_frame(model.parse(texts.Text)).doc) == [2]
    assert list(to_frame(model.parse("")).columns) == list(to_frame(document).columns)


def test_parse_takes_the_name_of_its_column(model):
    (document,) = model.parse(pd.DataFrame({"body": [TEXT]}), columns="text=body")
    assert document == model.parse(TEXT)


def test_a_relation_made_of_empty_cells_is_read_as_a_row_is(model):
    assert (
        Relation.from_text("a", "b", np.nan)
        == Relation.from_text("a", "b", pd.NA)
        == Relation.from_text("a", "b")
    )
    with pytest.raises(GtsenseError, match="Row 1: `arg1` is float"):
        list(model.predict([Relation.from_text(np.nan, "b")]))
