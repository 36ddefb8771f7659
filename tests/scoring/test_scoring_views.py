"""Scoring where the gold and the predictions differ in scheme or level."""

import json
import shutil
from pathlib import Path

import pytest

import gtsense
from gtsense.core.relation import Prediction, Relation, Span
from gtsense.core.senses import ENGLISH, PDTB3
from gtsense.scoring import score_labels
from tests.answers import CONTRAST, GOLD, REASON, gold_lines, labelled, output_lines, pairs_file, run, write

FAULTS = Path(__file__).parents[1] / "faults"
RESULT, GOAL = "Contingency.Cause.Result", "Contingency.Purpose.Arg2-as-goal"
DETAIL, SUMMARY = (f"Expansion.Level-of-detail.Arg{n}-as-detail" for n in (2, 1))
RESTATEMENT, DENIER = "Expansion.Restatement", "Comparison.Concession.Arg2-as-denier"


def table(gold, predicted, suffix="csv"):
    file = Path(pairs_file(suffix, [(f"a{n}", "b", label) for n, label in enumerate(gold)]))
    return file, labelled(file, predicted)


def scored(*arguments):
    result = run("score", *arguments, "--json")
    return json.loads(result.stdout), result.stderr


def test_conll_en_on_pdtb3_gold_maps_both_sides_and_names_the_rest():
    files = table([DETAIL, DENIER, REASON, GOAL, "NoRel"], [SUMMARY, DENIER, GOAL, GOAL, "NoRel"])
    scores, notices = scored(*files, "--senses", "conll-en")
    assert (scores["all"]["relations"], scores["all"]["accuracy"]) == (3, 0.6667)
    assert scores["all"]["senses"][RESTATEMENT]["f1"] == 1
    assert (
        f"2 gold relations whose sense has no counterpart in conll-en: '{GOAL}' (1), 'NoRel' (1)" in notices
    )
    assert "3 predictions have a sense with no counterpart" in notices


def test_the_fifteen_against_pdtb3_gold_are_refused_with_both_remedies():
    files = table([DETAIL, GOAL], [RESTATEMENT, REASON])
    message = run("score", *files, status=1).stderr
    assert "Predict with --senses pdtb3, or score with --senses conll-en" in message
    assert scored(*files, "--senses", "conll-en")[0]["all"]["accuracy"] == 1


def test_pdtb3_predictions_are_mapped_to_conll_gold_which_cannot_be_made_finer():
    finer = {PDTB3.counterpart(sense, ENGLISH): sense for sense in PDTB3.senses}
    lines = [line | {"Sense": [finer[line["Sense"][0]]]} for line in output_lines()]
    lines[0] |= {"Sense": ["NoRel"], "Type": "NoRel"}
    scores, notices = scored(GOLD, write("out.json", lines))
    assert (scores["scheme"], scores["all"]["accuracy"]) == ("conll-en", 0.9167) and "'NoRel' (1)" in notices
    files = table([RESTATEMENT, REASON], [DETAIL, REASON])
    assert "can't be made finer" in run("score", *files, "--senses", "pdtb3", status=2).stderr


def test_a_level_cuts_both_sides_in_every_command():
    files = table([DETAIL, REASON, GOAL], [SUMMARY, RESULT, REASON])
    assert [scored(*files, "--level", n)[0]["all"]["accuracy"] for n in (1, 2, 3)] == [1, 0.6667, 0]
    assert json.loads(run("compare", *files, files[1], "--level", 1, "--json").stdout)["all"]["f1_b"] == 1
    run("report", *files, "page.html", "--senses", "pdtb3", "--level", 2)
    assert "pdtb3 at level 2" in Path("page.html").read_text()
    predictions = [Prediction(RESULT, 1, {})] * 3
    assert (
        gtsense.score(gtsense.read_relations(files[0]), predictions, senses="pdtb3", level=2).all.right == 1
    )


def test_predictions_coarser_than_the_gold_ask_for_their_level():
    files = table([DETAIL, CONTRAST], ["Expansion.Level-of-detail", CONTRAST])
    assert "score with --level 2" in run("score", *files, status=1).stderr
    assert scored(*files, "--level", 2)[0]["all"]["f1"] == 1


@pytest.mark.parametrize("last", [RESTATEMENT, DETAIL])
def test_top_classes_are_scored_at_their_own_level(last):
    gold = Path(shutil.copy(FAULTS / "top-classes.csv", "gold.csv"))
    scores, notices = scored(gold, labelled(gold, [REASON, CONTRAST, RESULT, last]))
    assert (scores["level"], scores["all"]["f1"], notices) == (1, 0.75, "")
    assert scores["all"]["senses"]["Contingency"]["precision"] == 0.5


def test_disrpts_lower_case_labels_meet_pdtb3_at_level_2():
    files = table(["contingency.cause", "expansion.level-of-detail"], [REASON, GOAL], "rels")
    assert scored(*files)[0]["all"]["accuracy"] == 0.5


def test_a_table_of_pdtb3_senses_needs_no_flag_and_its_other_labels_are_named():
    gold = Path(shutil.copy(FAULTS / "pairs.csv", "gold.csv"))
    answers = [(PDTB3.expand(it.senses[0]) or [DETAIL])[-1] for it in gtsense.read_relations(gold)]
    scores, notices = scored(gold, out := labelled(gold, answers))
    assert (
        scores["all"]["accuracy"] == 13 / 16 and "3 gold relations have a sense that pdtb3 lacks" in notices
    )
    assert scored(gold, out, "--senses", "pdtb3")[0]["all"]["accuracy"] == 1


def test_a_partial_gold_sense_counts_in_a_table_but_a_conll_file_needs_its_level():
    assert scored(*table(["Contingency.Cause", REASON], [RESULT, RESULT]))[0]["all"]["accuracy"] == 0.5
    gold = write("gold.json", [gold_lines()[0] | {"Sense": ["Contingency.Cause"]}, *gold_lines()[1:]])
    out = write("out.json", output_lines({1: RESULT}))
    counts = [scored(gold, out, *flags)[0]["all"] for flags in ([], ["--level", 2])]
    assert [(it["relations"], it["f1"]) for it in counts] == [(11, 1), (12, 1)]


def test_training_scores_partial_and_second_senses_at_any_level():
    labels = [("Comparison.Concession",), (GOAL, "Contingency.Cause"), ("Odd", REASON), (DETAIL,), ("Odd",)]
    gold = [Relation(Span(), Span(), senses=senses) for senses in labels]
    counts = [
        score_labels(gold, [DENIER, RESULT, REASON, SUMMARY, REASON], PDTB3, it).all for it in (None, 2)
    ]
    assert [(it.right, it.gold) for it in counts] == [(3, 4), (4, 4)]


def test_macro_f1_averages_over_the_senses_that_the_gold_has():
    files = table([REASON, REASON, REASON, GOAL], [REASON, REASON, DETAIL, GOAL])
    assert scored(*files)[0]["all"]["macro_f1"] == 0.9
    assert ["Macro-F1", "0.9000", "-", "0.9000"] in map(str.split, run("score", *files).stdout.splitlines())


@pytest.mark.parametrize("suffix", ["csv", "jsonl"])
def test_a_table_gets_the_calibration_error_of_the_senses_that_were_predicted(suffix):
    files = table([REASON, GOAL], [REASON, REASON], suffix)
    assert scored(*files)[0]["calibration_error"] == 0.4
    assert "calibration_error" not in scored(*files, "--level", 1)[0]


def test_the_rows_of_a_documents_corpus_count_each_by_itself_in_pdtb3():
    Path("corpus/text").mkdir(parents=True)
    Path("corpus/text/walk.txt").write_text("We stayed. It rained.")
    row = {"doc": "walk", "type": "Implicit", "arg1": "We stayed.", "arg2": "It rained.", "connective": ""}
    row |= {"arg1_spans": [[0, 10]], "arg2_spans": [[11, 21]]}
    write(
        "corpus/relations.jsonl",
        [row | {"sense": it} for it in (["Contingency.Cause"], [GOAL, DETAIL], ["NoRel"])],
    )
    answers = [REASON, DETAIL, REASON]
    scores, _ = scored("corpus", write("out.jsonl", [row | {"predicted_sense": it} for it in answers]))
    assert (scores["scheme"], scores["all"]["f1"]) == ("pdtb3", 0.6667)
    assert (
        gtsense.score(gtsense.read_relations("corpus"), [Prediction(it, 1, {}) for it in answers]).all.right
        == 2
    )
