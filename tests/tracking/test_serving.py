"""A registered model through MLflow's own loaders."""

import json
import os
import sys
from importlib.metadata import version

import mlflow
import pandas as pd
import pytest
from mlflow.exceptions import MlflowException

from gtsense import load, read_relations
from gtsense.workflows.loading import BUILTIN
from tests.conftest import ROOT
from tests.jobs import EXAMPLES, FAST, json_lines, register_fast
from tests.served import model_server, served_alone

PAIR = {"arg1": "We stayed in", "arg2": "it rained"}
TEXT = "We stayed in because it rained."


@pytest.fixture(scope="module")
def registered(tmp_path_factory):
    """The store's URI, and the model as downloaded from it."""
    return register_fast(tmp_path_factory.mktemp("store"))


@pytest.fixture(scope="module")
def model(registered):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "path", list(sys.path))  # MLflow puts the model's code first
        return mlflow.pyfunc.load_model(str(registered[1]))


def test_a_frame_gets_the_labels_of_the_same_file(model):
    frame = pd.read_csv(EXAMPLES / "pairs.csv").set_index("id")
    labels = model.predict(frame)
    expected = list(load("builtin:fast").predict(read_relations(EXAMPLES / "pairs.csv")))
    assert list(labels.index) == list(frame.index)
    assert list(labels.sense) == [prediction.sense for prediction in expected]
    assert labels.probabilities.iloc[0] == pytest.approx(expected[0].probabilities)


@pytest.mark.parametrize("nothing", [None, float("nan"), pd.NA])
def test_a_missing_connective_is_an_empty_one(model, nothing):
    def confidences(*connectives):
        frame = pd.DataFrame([PAIR | {"connective": one} for one in connectives], dtype=object)
        return list(model.predict(frame).confidence)

    assert confidences(nothing, "because") == confidences("", "because")
    assert confidences(nothing) == confidences("") != confidences("because")


def test_texts_get_the_rows_that_parse_writes(model, gtsense):
    rows = json_lines(gtsense("parse", EXAMPLES / "essay.txt", "-", *FAST).stdout)
    frame = pd.DataFrame({"text": [(EXAMPLES / "essay.txt").read_text(), None, ""]}, index=[7, 3, 3])
    answer = model.predict(frame)
    assert (list(answer.columns), list(answer.index)) == (["relations"], [7, 3, 3])
    assert rows and [{"doc": "essay"} | row for row in answer.relations[7]] == rows
    assert list(answer.relations[3]) == [[], []]


def test_pairs_keep_their_released_columns_even_beside_a_text(model):
    answer = model.predict(pd.DataFrame([PAIR | {"text": TEXT}]))
    assert list(answer.columns) == ["sense", "confidence", "probabilities"]
    assert model.metadata.get_output_schema().input_names() == list(answer.columns)


def test_the_language_parameter_picks_the_rules(model):
    frame = pd.DataFrame([PAIR | {"arg2": "because it rained"}])
    plain, english, german = (
        model.predict(frame, {"language": it}).confidence[0] for it in ("", "eng", "de")
    )
    assert plain == english > german + 0.1
    with pytest.raises(MlflowException, match="The parameter language 'no such' is no ISO 639 code"):
        model.predict(frame, {"language": "no such"})


def test_a_missing_argument_is_named(model):
    with pytest.raises(MlflowException, match="Row 2: arg2"):
        model.predict(pd.DataFrame([PAIR, PAIR | {"arg2": None}]))


def test_the_stored_model_has_no_pickle_no_local_path_and_no_requirement_on_itself(registered):
    folder = registered[1]
    pins = dict(line.split("==") for line in (folder / "requirements.txt").read_text().splitlines())
    assert pins == {name: version(name) for name in pins}
    assert "onnxruntime" in pins and pins.keys().isdisjoint(["gtsense", "tensorflow", "mlflow", "tokenizers"])
    assert not [*folder.rglob("*.pkl"), *folder.rglob("*.pyc"), *folder.rglob("builtin")]
    checkout = str(BUILTIN.parent.parent).encode() + b"/"
    assert not [path for path in folder.rglob("*") if path.is_file() and checkout in path.read_bytes()]


def test_the_stored_model_runs_on_its_own_code_and_requirements(registered):
    labels, parsed = served_alone(registered[1], PAIR | {"connective": "because"}, {"text": TEXT})
    assert labels["sense"] == parsed["relations"][0]["predicted_sense"] == "Contingency.Cause.Reason"


def test_predict_takes_the_champion_and_logs_its_version(registered, gtsense, monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", registered[0])
    result = gtsense("predict", EXAMPLES / "relations.json", "out.json")
    assert "Model: models:/gtsense/1 (the store's champion)" in result.stderr
    assert mlflow.MlflowClient(registered[0]).search_runs(["0"], "params.model = 'models:/gtsense/1'")


@pytest.fixture(scope="module")
def post(registered):
    environment = os.environ | {"MLFLOW_TRACKING_URI": registered[0]}
    with model_server("models:/gtsense@champion", "local", environment) as post:
        yield post


def test_the_server_parses_texts(post):
    status, answer = post({"text": TEXT}, {"text": None})
    ((found,), nothing) = (prediction["relations"] for prediction in answer["predictions"])
    assert (status, found["connective_spans"], nothing) == (200, [[13, 20]], [])
    assert post({"text": "We left \ud800 because it rained."})[0] == 400


def test_the_server_reads_null_as_an_empty_connective(post):
    assert post(PAIR | {"connective": None}) == post(PAIR | {"connective": ""})


@pytest.mark.parametrize(
    ("records", "fault"),
    [
        ([{"arg1": "We stayed in"}], "missing inputs ['arg2']"),
        ([{"body": TEXT}], "Give arg1 and arg2, or else text"),
        ([{"text": TEXT}, {"text": [TEXT]}], "Row 2: `text` is"),
        ([PAIR, {"text": TEXT}], "Row 2: arg1"),
        ([PAIR, {"arg1": "We stayed in"}], "Row 2: arg2"),
        ([PAIR | {"arg1": None}], "Row 1: arg1"),
        ([PAIR | {"connective": "so", "Connective": "but"}], "Connective"),
        *(([PAIR | {key: json.loads("[" * 200 + "]" * 200)}], key) for key in ("arg1", "connective")),
        ([PAIR | {"arg1": "word " * 10_001}], "arg1 is over the limit"),
    ],
)
def test_a_bad_request_gets_a_400_that_names_the_field_and_the_server_lives_on(post, records, fault):
    status, answer = post(*records)
    assert status == 400 and fault in answer["message"]
    status, answer = post(PAIR | {"connective": "because"})
    assert status == 200 and answer["predictions"][0]["sense"] == "Contingency.Cause.Reason"


def test_a_row_means_the_same_alone_as_in_any_batch(post):
    rows = json.loads((ROOT / "tests/faults/served-mixed.json").read_text())["dataframe_records"]
    rows += [rows[0] | {"connective": nothing} for nothing in (None, "")]

    def confidences(*records, **params):
        return [prediction["confidence"] for prediction in post(*records, **params)[1]["predictions"]]

    searched, given = (
        [confidences(row, **it)[0] for row in rows] for it in ({}, {"given_connectives": True})
    )
    assert confidences(*rows) == pytest.approx(searched, abs=1e-4)
    assert confidences(*rows, given_connectives=True) == pytest.approx(given, abs=1e-4)
    assert searched[0] == searched[-2] == searched[-1]
    assert given[0] == given[-2] == given[-1] < searched[0] - 0.1


def test_a_capitalised_connective_key_is_read(post):
    assert post(PAIR | {"Connective": "because"}) == post(PAIR | {"connective": "because"}) != post(PAIR)
