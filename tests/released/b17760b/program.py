"""A program written against release b17760b, with only the names and flags that its user docs show.

It passes on that commit. It runs in a folder with a store and the contents of files.tar.xz, and its arguments
name the parts to run.
"""

import json
import sys
from contextlib import redirect_stdout
from importlib.metadata import entry_points
from pathlib import Path

import pandas as pd

import gtsense

REASON, TEXT = "Contingency.Cause.Reason", "We stayed in because it rained."


def command(line):
    """Run the installed command in this process, and return its standard output."""
    sys.argv = ["gtsense", *line.split()]
    with open("stdout.txt", "w", encoding="utf-8") as file, redirect_stdout(file):
        try:
            entry_points(group="console_scripts")["gtsense"].load()()
        except SystemExit as end:
            assert not end.code, line
    return Path("stdout.txt").read_text(encoding="utf-8")


def labelling():
    model = gtsense.load("builtin:fast")
    (prediction,) = model.predict([gtsense.Relation.from_text("We left", "it rained", "because")])
    assert (
        isinstance(prediction, gtsense.Prediction) and prediction.sense == REASON and REASON in model.senses
    )
    assert prediction.confidence == prediction.probabilities[REASON]
    (found,) = model.predict([{"arg1": "We stayed in", "arg2": "because it rained"}])
    assert (found.connective, found.sense) == ("because", REASON)

    fifteen = gtsense.load("builtin:fast", senses="conll-en")
    gold = list(gtsense.read_relations("relations.json"))
    assert len(fifteen.senses) == 15 and gtsense.score(gold, fifteen.predict(gold)).all.f1 > 0.3
    assert gtsense.score(gold, fifteen.predict(gold), senses="conll-en", level=1).all.f1 > 0.3
    assert "Contingency.Cause" in gtsense.load("builtin:fast", senses="pdtb3", level=2).senses

    frame = pd.DataFrame({"first": ["We left"], "connective": ["because"], "arg2": ["it rained"]}, ["row"])
    labelled = frame.join(gtsense.to_frame(model.predict(frame, columns={"arg1": "first"}), frame.index))
    assert labelled.predicted_sense["row"] == REASON and 0 < labelled.confidence["row"] <= 1
    try:
        list(model.predict([{"arg1": ["a list"], "arg2": "it rained"}]))
    except gtsense.GtsenseError as error:
        assert "arg1" in str(error)
    else:
        raise AssertionError


def parsing():
    model = gtsense.load("builtin:fast")
    (relation,) = model.parse(TEXT)
    assert (relation.type, relation.connective, relation.sense) == ("Explicit", "because", REASON)
    assert (relation.arg1, relation.arg2, relation.prediction.sense) == ("We stayed in", "it rained", REASON)
    spans = [relation.arg1_spans, relation.connective_spans, relation.arg2_spans]
    assert json.loads(json.dumps(spans)) == [[[0, 12]], [[13, 20]], [[21, 30]]] and relation.confidence > 0.5
    frame = pd.DataFrame({"body": ["", TEXT]}, ["empty", "walk"])
    found = gtsense.to_frame(model.parse(frame["body"], min_confidence=0.5), frame.index)
    assert [*zip(found.doc, found.predicted_sense, strict=True)] == [("walk", REASON)]
    assert list(gtsense.to_frame(model.parse(frame, columns="text=body")).doc) == [2]
    assert len(gtsense.to_frame(model.parse(f"Code:\n\n    {TEXT}\n", markdown=True))) == 0

    swedish = gtsense.load("bundles/swedish", language="sv")
    pairs = list(gtsense.read_relations("swedish.csv", language="sv"))
    assert next(iter(swedish.predict(pairs, language="sv"))).sense == REASON
    assert [it.connective for it in swedish.parse("Jag är trött eftersom det regnade.", language="sv")] == [
        "eftersom"
    ]


def commands():
    job = "--model builtin:fast --probabilities --workers 1 --on-error skip --no-track --encoding utf-8"
    command(
        f"predict pairs.csv a.jsonl {job} --senses pdtb3 --level 2 --connectives --format csv --language en"
    )
    command(f"predict relations.json a.json {job}")
    assert "valid" in command("validate a.json")
    assert json.loads(command("score relations.json a.json --json"))["all"]["f1"] > 0.3
    command(
        f"parse essay.txt b.csv {job} --html b.html --summary counts.csv --min-confidence 0.2 --punctuation"
    )
    assert pd.read_csv("counts.csv").relations[0] == len(pd.read_csv("b.csv")) and Path("b.html").is_file()
    command("parse swedish/text c.jsonl --model bundles/swedish --connective-table sv.toml --no-track")
    assert "eftersom" in Path("c.jsonl").read_text(encoding="utf-8")
    command("parse study first.csv --model builtin:fast --no-track")
    assert "|" in command("score study first.csv --table markdown")


def serving():
    import mlflow

    command("export bundles/surface my-model --level 1")
    assert "models:/served/1" in command("register my-model --name served --promote auto")
    model = mlflow.pyfunc.load_model("models:/served@champion")
    answers = model.predict(pd.read_csv("pairs.csv", dtype=str), params={"language": "en"})
    assert {"sense", "confidence", "probabilities"} <= set(answers) and "." not in "".join(answers.sense)
    assert model.predict(pd.DataFrame({"text": [TEXT]})).relations[0][0]["connective"] == "because"
    assert (
        "array<struct" in mlflow.models.get_model_info("models:/served@champion").metadata["relations_type"]
    )


def training():
    small = {"epochs": 1, "finder": False}
    result = gtsense.train("study", from_="bundles/surface", set=small, name="mine", output="my-bundle")
    assert result.uri == "models:/mine/1" and result.scores["dev"]["all"]["f1"] > 0
    assert (
        gtsense.load(f"runs:/{result.run_id}").senses
        == result.model.senses
        == gtsense.load("my-bundle").senses
    )
    result = gtsense.train(["sample"], preset="fast", set={"epochs": 1}, seeds=2, promote="never")
    assert result.scores["test"]["seeds"]
    result = gtsense.tune("sample", preset="fast", set={"epochs": 1}, trials=2, network="non_explicit")
    assert list(result.verdicts) == ["non_explicit"] and gtsense.tune(resume=result.run_id).uri == result.uri


if __name__ == "__main__":
    for part in sys.argv[1:]:
        globals()[part]()
