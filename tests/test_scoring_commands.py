import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from gtsense.cli import main
from gtsense.formats import open_source
from gtsense.relation import Prediction

GOLD = Path(__file__).parent.parent / "examples" / "relations.json"
REASON, CONTRAST = "Contingency.Cause.Reason", "Comparison.Contrast"
MARKUP = '<script>document.title = "run"</script><img src=x> & "co"'


def run(*arguments, status=0):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def gold_lines():
    return [json.loads(line) for line in GOLD.read_text().splitlines()]


def output_lines(wrong=()):
    """The example's right answers, but for the given senses by ID."""
    return [
        line
        | {
            span: {"TokenList": [token[2] for token in line[span]["TokenList"]]}
            for span in ("Arg1", "Arg2", "Connective")
        }
        | {"Sense": [dict(wrong).get(line["ID"], line["Sense"][0])]}
        for line in gold_lines()
    ]


def write(name, lines):
    Path(name).write_text("".join(json.dumps(line) + "\n" for line in lines))
    return name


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


PAIRS = [
    ("=it rained", "so we stayed in", "Cause"),
    ("it rained", "we went out", "contrast"),
    ("it rained", "we went out", " Contrast"),
    ("it rained", "the roof leaked", "cause"),
]


def pairs_file(suffix):
    path = Path(f"gold.{suffix}")
    if suffix == "jsonl":
        return write(path, [dict(zip(("arg1", "arg2", "sense"), pair, strict=True)) for pair in PAIRS])
    if suffix == "rels":
        header = "doc unit1_toks unit2_toks unit1_txt unit2_txt s1_toks s2_toks unit1_sent unit2_sent dir"
        rows = [[*header.split(), "rel_type", "orig_label", "label"]]
        kinds = ["implicit"] * 3 + ["explicit"]
        rows += [["d", *["1-2", "3-5", a, b] * 2, "1<2", kinds.pop(), sense, sense] for a, b, sense in PAIRS]
    else:
        rows = [("arg1", "arg2", "sense"), *PAIRS]
    path.write_text("".join(("," if suffix == "csv" else "\t").join(row) + "\n" for row in rows))
    return path


def labelled(gold, senses):
    """The output that `gtsense predict` writes for a model that gives these senses."""
    out = gold.with_stem("out")
    with open_source(gold) as source:
        codec = source.codec
        lines = [
            codec.encode(record, codec.decode(record), Prediction(sense, 0.9, {sense: 0.9}), False)
            for record, sense in zip(source.records(), senses, strict=True)
        ]
        out.write_bytes(codec.header(False) + b"".join(lines))
    return out


@pytest.mark.parametrize("suffix", ["csv", "tsv", "jsonl", "rels"])
def test_rows_are_scored_each_by_itself_with_their_own_labels(suffix):
    gold = pairs_file(suffix)
    result = run("score", gold, labelled(gold, ["cause", "cause", "CONTRAST", "cause"]), "--json")
    scores = json.loads(result.stdout)
    assert (scores["all"]["accuracy"], scores["all"]["f1"], scores["scheme"]) == (0.75, 0.75, "own")
    assert (scores["explicit"]["relations"], len(scores["all"]["senses"])) == (1, 2)
    assert "don't fit" in run("score", gold, labelled(gold, [REASON] * 4), status=1).stderr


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


@pytest.fixture
def page():
    gold = gold_lines()
    gold[0]["Arg1"]["RawText"] = gold[0]["Connective"]["RawText"] = MARKUP
    output = output_lines({1: CONTRAST, 2: CONTRAST, 3: REASON})
    run("report", write("gold.json", gold), write("out.json", output), "page.html")
    return Path("page.html").resolve()


def test_the_report_holds_the_errors_as_text_and_is_not_tracked(page):
    html = page.read_text()
    assert html.count("<article") == 3
    assert "&lt;script&gt;" in html and "<img" not in html
    assert "he gave his hens" in html and "The winters were brutal" not in html
    assert sorted(path.name for path in Path().iterdir()) == ["gold.json", "out.json", "page.html"]


def test_a_failed_report_loses_neither_an_input_nor_an_earlier_page(page):
    earlier, output = page.read_text(), Path("out.json").read_text()
    run("report", "gold.json", "out.json", "./out.json", status=2)
    run("report", "gold.json", "absent.json", page, status=1)
    assert (page.read_text(), Path("out.json").read_text()) == (earlier, output)


@pytest.mark.slow
def test_the_report_goes_to_the_store_on_request(page, gtsense, monkeypatch):
    from mlflow import MlflowClient

    store = f"sqlite:///{page.parent}/store.db"
    MlflowClient(store).search_experiments()  # creates it
    monkeypatch.setenv("MLFLOW_TRACKING_URI", store)
    gtsense("report", "gold.json", "out.json", page, "--track")
    assert [copy.read_text() for copy in Path().glob("**/artifacts/page.html")] == [page.read_text()]


@pytest.mark.slow
def test_a_reader_filters_the_errors_in_a_browser(chromium, page):
    from playwright.sync_api import expect, sync_playwright

    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=chromium).new_page()
        requests = []
        tab.on("request", lambda request: requests.append(request.url))
        tab.goto(page.as_uri())
        shown = tab.locator("article:not([hidden])")
        expect(shown).to_have_count(3)
        tab.select_option("#predicted", CONTRAST)
        expect(shown).to_have_count(2)
        tab.select_option("#gold", REASON)
        expect(tab.locator("#shown")).to_have_text("1")
        expect(shown.locator("dd").first).to_have_text(MARKUP)
        tab.click('.matrix a[data-gold="Expansion.Conjunction"]')
        expect(shown).to_contain_text("he gave his hens")
        expect(tab.locator("article").first).to_be_hidden()
        assert tab.title() != "run" and requests == [page.as_uri()]
