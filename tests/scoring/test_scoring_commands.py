import json
import tracemalloc
from pathlib import Path

import pytest

from tests.answers import CONTRAST, GOLD, REASON, gold_lines, labelled, output_lines, pairs_file, run, write


def figures(scores):
    parts = {"": scores} | scores["senses"]
    return {(name, key): part[key] for name, part in parts.items() for key in ("precision", "recall", "f1")}


@pytest.mark.parametrize("mode", ["supplementary", "scorer"])
def test_score_gives_the_official_figures_or_refuses_as_the_official_scripts_do(shared, mode):
    cases = sorted((shared / "scorer-cases").glob("*/expected.json"))
    assert cases
    for case in cases:
        expected = json.loads(case.read_text()).get(mode)
        files = case.with_name("relations.json"), case.with_name("output.json")
        result = run("score", *files, "--mode", mode, "--json", status=0 if expected else 1)
        for subset, official in (expected or {}).items():
            ours = figures(json.loads(result.stdout)[subset])
            assert ours == pytest.approx(figures(official), abs=0.00011), (case, subset)


def test_score_prints_a_table_by_sense_and_subset():
    table = run("score", GOLD, write("out.json", output_lines({1: CONTRAST}))).stdout
    rows = {line.split()[0]: line.split()[1:] for line in table.splitlines() if line}
    assert rows["Micro-average"] == ["0.9167"] * 3 + ["0.8750"] * 3 + ["1.0000"] * 3
    assert rows[CONTRAST] == ["0.5000", "1.0000", "0.6667"] * 2 + ["-"] * 3
    assert rows["Relations"] == ["12", "8", "4"]
    assert "calibration" not in table


def test_score_gives_the_calibration_error_where_there_are_confidences():
    lines = [line | {"Confidence": 0.95} for line in output_lines({1: CONTRAST, 2: REASON, 3: REASON})]
    result = json.loads(run("score", GOLD, write("out.json", lines), "--json").stdout)
    assert result["calibration_error"] == 0.2


@pytest.mark.parametrize(
    "odd", ["NaN", "Infinity", "-Infinity", "1e999", "null", '"0.9"', "true", "95", "[]"]
)
def test_a_confidence_that_is_no_probability_is_read_as_none(odd):
    lines = [line | {"Confidence": 0.5, "Probabilities": {REASON: 0.5}} for line in output_lines()]
    out = Path(write("out.json", lines))
    out.write_text(out.read_text().replace("0.5", odd, 2))
    result = run("score", GOLD, out, "--json")
    scores = json.loads(result.stdout)
    assert scores["all"]["f1"] == 1 and "calibration_error" not in scores
    assert "1 predictions have no confidence" in result.stderr
    run("compare", GOLD, out, out)
    run("report", GOLD, out, "page.html")
    assert "is valid" in run("validate", out).stdout


def test_senses_own_counts_the_labels_that_conll_skips():
    gold = write("gold.json", [gold_lines()[0] | {"Sense": ["Contingency.Cause"]}, *gold_lines()[1:]])
    official = run("score", gold, write("out.json", output_lines()), "--json")
    assert json.loads(official.stdout)["all"]["relations"] == 11
    assert "Skipped 1" in official.stderr
    every_label = run("score", gold, "out.json", "--json", "--senses", "own")
    assert json.loads(every_label.stdout)["all"]["f1"] == 0.9167


def test_validate_lists_only_the_first_faults():
    lines = [output_lines()[0] | {"ID": True, "DocID": ["x" * 100]}] * 30
    faults = run("validate", write("out.json", lines), status=1).stderr.splitlines()[1:]
    assert (len(faults), faults[-1]) == (51, "... and 10 more")
    assert "x..." in faults[0] and "ID is true" in faults[1]


def test_a_refusal_names_both_files():
    message = run("score", GOLD, write("few.json", output_lines()[1:]), status=1).stderr
    assert "few.json against" in message and "no prediction for ID 1" in message


@pytest.mark.parametrize("suffix", ["csv", "tsv", "jsonl", "rels"])
def test_rows_are_scored_each_by_itself_with_their_own_labels(suffix):
    gold = pairs_file(suffix)
    result = run("score", gold, labelled(gold, ["cause", "cause", "CONTRAST", "cause"]), "--json")
    scores = json.loads(result.stdout)
    assert (scores["all"]["accuracy"], scores["all"]["f1"], scores["scheme"]) == (0.75, 0.75, "own")
    assert (scores["explicit"]["relations"], len(scores["all"]["senses"])) == (1, 2)
    assert "don't fit" in run("score", gold, labelled(gold, [REASON] * 4), status=1).stderr


def long_files(suffix, size):
    """Gold and predictions with 1,600 letters in each relation, every other one wrong."""
    texts = [(f"{n} " + "a" * 800, "b" * 800, (REASON, CONTRAST)[n % 2]) for n in range(size)]
    if suffix == "json":
        lines = (
            gold_lines()[0]
            | {"ID": n, "DocID": f"d{n // 50}", "Sense": [sense]}
            | {"Arg1": {"RawText": a, "TokenList": list(range(n, n + 10))}}
            | {"Arg2": {"RawText": b, "TokenList": list(range(n + 10, n + 20))}}
            for n, (a, b, sense) in enumerate(texts)
        )
        gold = Path(write("gold.json", lines))
    else:
        gold = pairs_file(suffix, texts)
    return gold, labelled(gold, [REASON] * size)


@pytest.mark.parametrize(
    ("suffix", "command", "text"), [("json", "score", 0), ("rels", "compare", 0), ("csv", "report", 1600)]
)
def test_a_relation_takes_a_kilobyte_beside_the_text_that_a_report_quotes(suffix, command, text):
    peaks = []
    for size in (4, 700, 1200):  # the first run imports, and the second fills the readers' buffers
        gold, out = long_files(suffix, size)
        last = {"score": [], "compare": [out, "--resamples", 100], "report": ["page.html"]}[command]
        if size > 4:
            tracemalloc.start()
        try:
            run(command, gold, out, *last)
            peaks.append(tracemalloc.get_traced_memory()[1])
        finally:
            tracemalloc.stop()
    assert (peaks[2] - peaks[1]) / 500 < 1000 + text


@pytest.mark.parametrize("suffix", ["csv", "tsv", "jsonl"])
def test_misspelt_gold_labels_are_named_once_and_skipped_as_in_a_conll_file(suffix):
    labels = [REASON, CONTRAST] * 3 + ["Comparision.Contrast"] * 2 + ["Contingency.Cause.Reasn"]
    gold = pairs_file(suffix, [(f"a{n}", "b", label) for n, label in enumerate(labels)])
    out = labelled(gold, [REASON, CONTRAST] * 3 + [CONTRAST, CONTRAST, REASON])
    scores = json.loads(run("score", gold, out, "--json").stdout)
    assert (scores["scheme"], scores["all"]["relations"], scores["all"]["f1"]) == ("conll-en", 6, 1)
    named = "'Comparision.Contrast' (2), 'Contingency.Cause.Reasn' (1)"
    for command in (["score"], ["compare", out], ["report", "page.html"]):
        assert run(command[0], gold, out, *command[1:]).stderr.count(named) == 1
    assert not run("score", gold, out, "--senses", "own").stderr


def test_a_misspelt_second_sense_is_named():
    lines = gold_lines()
    lines[0]["Sense"] += ["Comparison.Contrst", "Temporal"]
    notice = run("score", write("gold.json", lines), write("out.json", output_lines())).stderr
    assert "lacks: 'Comparison.Contrst' (1)." in notice


def test_validate_accepts_either_language_but_not_a_mixture():
    assert "12 relations" in run("validate", write("en.json", output_lines())).stdout
    chinese = [line | {"Sense": ["Causation"]} for line in output_lines()]
    assert "conll-zh" in run("validate", write("zh.json", chinese)).stdout
    run("validate", "zh.json", "--senses", "conll-en", status=1)
    assert "line 13" in run("validate", write("mixed.json", output_lines() + chinese[:1]), status=1).stderr


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"Type": "NoRel"}, 'Type is "NoRel"'),
        ({"Type": ["Explicit"]}, "Type is"),
        ({"Sense": REASON}, "a list of exactly one"),
        ({"Sense": [REASON, CONTRAST]}, "a list of exactly one"),
        ({"Sense": ["Contingency.Cause"]}, "is partial"),
        ({"Sense": [REASON.lower()]}, "not a sense of conll-en"),
        ({"Arg1": {"TokenList": [[0, 3, 0, 0, 0]]}}, "Arg1.TokenList is [[0,3,0,0,0]]"),
        ({"Arg2": {}}, "Arg2.TokenList is missing"),
        ({"Connective": None}, "Connective is null"),
        ({"DocID": None}, "DocID is null"),
        ({"ID": None}, ": ID is null"),
        ({"ID": float("nan")}, ": ID is NaN"),
        ({"Type": "\ud800"}, "Type is"),
    ],
)
def test_validate_gives_the_line_and_field_of_a_fault(change, message):
    lines = output_lines()
    lines[2] |= change
    _, fault = run("validate", write("out.json", lines), status=1).stderr.splitlines()
    assert fault.startswith("out.json, line 3: ") and message in fault


def test_validate_goes_on_past_lines_that_are_not_objects():
    line = json.dumps(output_lines()[0])
    Path("out.json").write_bytes(f"{line[:40]}\n\n[1]\n{line}\n".encode() + b"\xff\n" + b'{"a":' * 50_000)
    faults = run("validate", "out.json", status=1).stderr.splitlines()[1:]
    assert [fault.split(":")[0] for fault in faults] == [f"out.json, line {n}" for n in (1, 2, 3, 5, 6)]


def test_compare_gives_each_f1_and_the_difference_by_subset():
    files = GOLD, write("a.json", output_lines({1: CONTRAST, 3: CONTRAST})), write("b.json", output_lines())
    result = json.loads(run("compare", *files, "--json", "--seed", 3).stdout)
    assert (result["explicit"]["f1_a"], result["explicit"]["f1_b"], result["seed"]) == (0.75, 1, 3)
    assert result["non_explicit"]["p_value"] == 1
    assert "+0.2500" in run("compare", *files).stdout


@pytest.mark.parametrize(
    ("suffix", "nothing"), [("csv", ""), ("jsonl", '""'), ("jsonl", "null"), ("rels", "_")]
)
def test_a_row_without_a_label_is_wrong_and_counted(suffix, nothing):
    gold = pairs_file(suffix, [(f"a{n}", "b", label) for n, label in enumerate([REASON, CONTRAST] * 2)])
    out = labelled(gold, [REASON, CONTRAST, REASON, "MARK"])
    out.write_text(out.read_text().replace('"MARK"' if suffix == "jsonl" else "MARK", nothing))
    result = run("score", gold, out, "--json")
    assert json.loads(result.stdout)["all"].items() >= {"precision": 0.75, "recall": 0.75}.items()
    for command in (["score"], ["compare", out], ["report", "page.html"]):
        assert "1 of 4 rows have no label" in run(command[0], gold, out, *command[1:]).stderr


def test_a_models_own_senses_are_mapped_onto_conll_gold_and_one_without_a_counterpart_is_wrong():
    senses = ["Contingency.Condition", "Expansion.Restatement", "Contingency.Condition", REASON]
    gold = pairs_file("csv", [(f"a{n}", "b", label) for n, label in enumerate(senses)])
    own = ["Contingency.Condition.Arg2-as-cond", "Expansion.Equivalence", "Contingency.Purpose.Arg2-as-goal"]
    out = labelled(gold, [*own, REASON])
    assert json.loads(run("score", gold, out, "--json").stdout)["all"]["accuracy"] == 0.75
    for command in (["score"], ["compare", out], ["report", "page.html"]):
        assert "--senses conll-en" in run(command[0], gold, out, *command[1:]).stderr
