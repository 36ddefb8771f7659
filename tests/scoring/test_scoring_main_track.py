import json

import pytest

from gtsense.scoring.connective_heads import head
from tests.answers import gold_lines, output_lines, run, write


def figures(gold, out, *flags):
    return json.loads(run("score", gold, out, "--json", *flags).stdout)


def test_the_figures_are_those_of_the_official_scorer(shared):
    case = shared / "scorer-cases" / "main-track"
    files = case / "relations.json", case / "output.json", "--mode", "scorer"
    result = figures(*files)
    for subset, expected in json.loads((case / "figures.json").read_text())["scorer"].items():
        assert {name: result[subset][name] for name in expected} == expected
    assert "Both arguments  0.5252 0.4867 0.5052" in run("score", *files).stdout


@pytest.mark.parametrize(
    ("answers", "precision"),
    [([[1, 2, 3]], 1), ([[2, 3]], 1), ([[3]], 1), ([[1, 2]], 0), ([[3, 4]], 0), ([[]], 0), ([[3], [3]], 0.5)],
)
def test_a_connective_lies_within_the_gold_one_and_includes_its_head(answers, precision):
    gold = gold_lines()[0] | {"Type": "Explicit"}
    gold["Connective"] = {"RawText": "Two weeks after", "TokenList": [1, 2, 3]}
    out = [output_lines()[0] | {"Type": "Explicit", "Connective": {"TokenList": it}} for it in answers]
    result = figures(write("gold.json", [gold]), write("out.json", out), "--mode", "scorer")
    assert result["all"]["connectives"]["precision"] == precision
    assert result["all"]["arguments"]["precision"] == 1 / len(answers)


@pytest.mark.parametrize(
    ("phrase", "expected"),
    [
        ("even though", "though"),
        ("at least partly because", "because"),
        ("a day or two before", "before"),
        ("largely as a result", "as a result"),
        ("as much as", "much as"),
        ("in stark contrast", "in contrast"),
        ("as soon as", "as soon as"),
        ("as if", "as if"),
    ],
)
def test_a_head_is_the_connective_without_its_modifiers(phrase, expected):
    words = phrase.split()
    assert [words[at] for at in head(words)] == expected.split()


def test_the_sense_only_track_has_no_such_figures():
    assert "arg1" not in figures(write("gold.json", gold_lines()), write("out.json", output_lines()))["all"]
