"""`gtsense study`, and the sample and the summary of `gtsense parse` that it starts from."""

import csv
import json
import shutil
from collections import Counter
from pathlib import Path

import pandas as pd
import pytest

from gtsense.workflows.parse import ParseOptions, parse
from tests.jobs import EXAMPLES
from tests.stores import new_store

ESSAYS = EXAMPLES / "essays.csv"
REASON, RESULT = "Contingency.Cause.Reason", "Contingency.Cause.Result"
BY_GRADE = ("--by", "grade")
SAMPLE = [f"essay-{number:02}" for number in range(1, 9)]


@pytest.fixture(scope="module")
def parsed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("parsed")
    found, counts = (str(folder / it) for it in ("found.csv", "counts.csv"))
    parse(ParseOptions(str(ESSAYS), found, "builtin:fast", workers=1, no_track=True, summary=counts))
    return folder


@pytest.fixture
def counts(parsed):
    """The essays' summary, which is also here as counts.csv, beside found.csv."""
    shutil.copytree(parsed, ".", dirs_exist_ok=True)
    return read("counts.csv")


def read(name):
    return pd.read_csv(name, keep_default_na=False)


def rates(name="out.csv"):
    return read(name).set_index(["group", "sense"])


def write_corpus(rows, docs=SAMPLE):
    Path("sample/text").mkdir(parents=True, exist_ok=True)
    for doc, text in read(ESSAYS).set_index("id").text[docs].items():
        Path(f"sample/text/{doc}.txt").write_text(text)
    rows[rows.doc.isin(docs)].to_csv("sample/relations.csv", index=False)


def test_the_summary_counts_relations_with_and_without_a_connective_apart(counts):
    found, counts = read("found.csv"), counts.set_index("doc")
    for kind, rows in (("with", found[found.connective != ""]), ("without", found[found.connective == ""])):
        assert +Counter(counts[f"{kind}_connective"].to_dict()) == Counter(rows.doc) != Counter()
        for sense, docs in rows.groupby("predicted_sense").doc:
            assert +Counter(counts[f"{kind}_connective_{sense}"].to_dict()) == Counter(docs)
    assert counts.with_connective_per_1000_words.equals(
        (1000 * counts.with_connective / counts.words).round(3)
    )


def test_a_sample_is_the_same_again_in_any_order_and_a_larger_one_holds_it(here):
    table = pd.DataFrame({"id": range(100, 140), "text": "We left because it rained."})
    table.to_csv("in.csv", index=False)
    table[::-1].to_csv("reversed.csv", index=False)

    def sample(source, *flags):
        here("parse", source, "out.csv", "--workers", 1, "--sample", *flags)
        return list(read("out.csv").doc)

    five = sample("in.csv", 5)
    assert len(five) == 5 and five == sorted(five) == sample("reversed.csv", 5)[::-1] != list(table.id[:5])
    assert set(five) < set(sample("in.csv", 6)) and five != sample("in.csv", 5, "--seed", 1)
    assert sample("in.csv", 50) == list(table.id)
    assert "--spark" in here("parse", "in.csv", "out", "--sample", 5, "--spark", "local", status=2).stderr


def test_a_sample_of_a_folder_still_meets_its_bad_documents(here):
    Path("in").mkdir()
    for name in "abc":
        Path(f"in/{name}.txt").write_text("We left because it rained.")
    Path("in/bad.txt").write_bytes(b"\0\1")
    assert "bad.txt" in here("parse", "in", "out.csv", "--sample", 2, status=1).stderr
    notices = here("parse", "in", "out.csv", "--sample", 2, "--on-error", "skip").stderr
    assert "2 of the 3 documents" in notices and read("out.csv").doc.nunique() == 2


def test_stronger_essays_give_more_reasons(here, counts):
    said = here("study", "counts.csv", "out.csv", *BY_GRADE, "--differences", "differences.csv").stdout
    assert (
        f"“strong” has more {REASON} relations (a reason) than “weak”" in said
        and "what the model found" in said
    )
    assert list(read("out.csv")) == ["group", "sense", "documents", "rate", "low", "high"]
    for group, rows in counts.groupby("grade"):
        in_class = rows.filter(regex=r"^Contingency(?!.*_words)").sum(axis=1)
        for sense, column in (
            (REASON, rows[REASON]),
            ("Contingency", in_class),
            ("relations", rows.relations),
        ):
            it = rates().loc[group, sense]
            assert it.low < it.rate == round(1000 * column.sum() / rows.words.sum(), 3) < it.high
            assert it.documents == 12
    differences = read("differences.csv").set_index("sense")
    assert differences.low[REASON] > 0 and differences.p.max() > 0.05

    here("study", "counts.csv", "one.csv", *BY_GRADE, "--only", "reason", "--differences", "one.tsv")
    (one,) = pd.read_csv("one.tsv", sep="\t").itertuples()
    assert one.p * len(differences) == pytest.approx(differences.p[REASON], rel=0.02)
    assert "choose from" in here("study", "counts.csv", "one.csv", "--only", "reasn", status=2).stderr


def test_only_the_relations_with_a_connective_can_be_counted(here, counts):
    here("study", "counts.csv", "out.csv", "--relations", "with-connective")
    count = counts["with_connective_Expansion.Conjunction"].sum()
    assert rates().rate["all", "Expansion.Conjunction"] == round(1000 * count / counts.words.sum(), 3)


def test_a_summary_gives_the_same_however_it_was_saved(here, counts):
    here("study", "counts.csv", "out.csv", *BY_GRADE)
    counts.to_parquet("a.parquet")
    counts.to_json("b.jsonl", orient="records", lines=True)
    typed = counts.assign(words=counts.words * 1.0, grade=counts.grade + [" ", "", ""] * 8)[::-1]
    typed.to_csv("c.csv", sep=";", decimal=",", encoding="utf-8-sig", index=False, lineterminator="\r\n")
    counts.assign(doc=counts.grade + "/2024/" + counts.doc).to_csv("d.csv", index=False)
    for name, by in (("a.parquet", "grade"), ("b.jsonl", "Grade"), ("c.csv", "grade"), ("d.csv", "folder")):
        here("study", name, "again.csv", "--by", by)
        assert Path("again.csv").read_bytes() == Path("out.csv").read_bytes()

    counts.filter(regex="^(?!with)").to_csv("older.csv", index=False)
    here("study", "older.csv", "again.csv", *BY_GRADE)
    assert rates("again.csv").equals(rates().drop(["with_connective", "without_connective"], level="sense"))
    assert "again" in here("study", "older.csv", "x.csv", "--relations", "with-connective", status=1).stderr


@pytest.mark.parametrize(
    ("change", "by", "message"),
    [
        (lambda it: it, "mark", "--by mark: counts.csv has no such column of groups. Choose from 'grade'"),
        (lambda it: it, "folder", "line 2: the document 'essay-01' is in no folder"),
        (lambda it: it.drop(columns="words"), "grade", "`words` is missing"),
        (lambda it: it.drop(columns=REASON), "grade", "line 2: the senses' counts don't add up"),
        (lambda it: it[["doc", "words", "grade"]], "grade", "lacks the columns of a summary"),
        (lambda it: it[:0], "grade", "has no documents"),
        (lambda it: it.assign(words="1,000"), "grade", "line 2: `words` is '1,000', which is no count"),
        (lambda it: it.replace({"grade": {"weak": " "}}), "grade", "line 3: `grade` is empty"),
        (lambda it: it[:3], "grade", "the group 'weak' has only one document with words, 'essay-02'"),
        (lambda it: it.assign(words=it.words * (it.grade == "weak")), "grade", "the group 'strong' is empty"),
    ],
)
def test_a_bad_summary_gets_a_clear_message(here, counts, change, by, message):
    change(counts).to_csv("counts.csv", index=False)
    said = here("study", "counts.csv", "out.html", "--by", by, status=1).stderr
    assert message in said and "--columns" not in said and not Path("out.html").exists()


def test_corrections_move_each_groups_rate_by_the_models_error_in_it(here, counts):
    found = read("found.csv")
    rows = found[found.doc != "essay-02"].replace({"predicted_sense": {RESULT: REASON}})
    write_corpus(pd.concat([rows, pd.DataFrame([{"doc": "essay-02", "type": "NoRel"}])]))
    result = here("study", "counts.csv", "out.csv", *BY_GRADE, "--corrected", "sample")
    assert "8 corrected documents" in result.stdout and "what the model found" not in result.stdout
    assert "fewer than 10 documents" in result.stderr and "just the counts" not in result.stderr
    strong, weak = (rows for _, rows in counts.set_index("doc").groupby("grade"))
    error = strong[RESULT][:4].sum() / strong.words[:4].sum()
    expected = 1000 * (strong[REASON].sum() / strong.words.sum() + error)
    assert error and rates().rate["strong", REASON] == round(expected, 3)
    error = -weak.relations["essay-02"] / weak.words[:4].sum()
    assert rates().rate["weak", "relations"] == round(
        1000 * (weak.relations.sum() / weak.words.sum() + error), 3
    )


@pytest.mark.parametrize("view", [("--level", "1"), ("--level", "2"), ("--senses", "conll-en")])
def test_corrections_are_counted_in_the_summarys_view(here, counts, view):
    read(ESSAYS)[:2].to_csv("two.csv", index=False)
    here("parse", "two.csv", "two.jsonl", "--summary", "view.csv", *view)
    rows = read("found.csv").assign(predicted_sense=RESULT)
    write_corpus(rows, SAMPLE[:2])
    here("study", "view.csv", "out.csv", "--corrected", "sample")
    sense = {"1": "Contingency", "2": "Contingency.Cause"}.get(view[1], RESULT)
    expected = round(1000 * counts.relations[:2].sum() / counts.words[:2].sum(), 3)
    assert rates().rate["all", sense] == rates().rate["all", "Contingency"] == expected


def test_corrections_that_cannot_be_used_are_refused(here, counts):
    def refusal():
        return here("study", "counts.csv", "out.csv", *BY_GRADE, "--corrected", "sample", status=1).stderr

    found = read("found.csv")
    write_corpus(found, SAMPLE[:3])
    assert "only 1 of the 12 documents of the group 'weak' is corrected" in refusal()
    write_corpus(found.replace({"predicted_sense": {REASON: "Whatever"}}))
    assert "'Whatever'" in refusal()
    write_corpus(found[found.doc != "essay-02"])
    assert "no row for 1 of its 8 texts, such as 'essay-02'" in refusal()
    write_corpus(pd.concat([found, found[:1]]))
    assert "repeats the relation of line 2" in refusal()
    write_corpus(found)
    counts.assign(doc=[*counts.doc][::-1]).to_csv("counts.csv", index=False)
    assert "in the same order" in refusal()
    counts[1:].to_csv("counts.csv", index=False)
    assert "the summary has no rows named 'essay-01'" in refusal()
    counts.to_csv("counts.csv", index=False)
    write_corpus(found, list(counts.doc))
    Path("sample/relations.csv").unlink()
    found[found.doc.isin(SAMPLE)].to_json("sample/relations.jsonl", orient="records", lines=True)
    assert "no row for 16 of its 24 texts" in refusal()


@pytest.mark.parametrize("table", ["study/relations.csv", "study/relations.xlsx"])
def test_a_sample_beside_all_the_texts_keeps_its_documents_without_relations(here, table):
    names = [f"Q: {number}" for number in range(12)]  # no file can have such a name
    pd.DataFrame({"id": names, "text": ["We left because it rained.", "Hello."] * 6}).to_csv("in.csv")
    here("parse", "in.csv", "found.csv", "--summary", "counts.csv", "--texts", "study/text")
    here("parse", "in.csv", table, "--sample", 8)
    result = here("study", "counts.csv", "out.csv", "--corrected", "study")
    assert "in 8 corrected documents" in result.stdout and "no row for 4 of its 12 texts" in result.stderr
    assert "just the counts that the model found" in result.stderr
    shutil.copy(table, first := f"first{Path(table).suffix}")
    assert json.loads(here("score", "study", first, "--json").stdout)["relations"]["f1"] == 1


@pytest.mark.parametrize("out", ["out.html", "out.csv", "out.jsonl"])
def test_only_unedited_output_is_replaced_unasked(here, counts, out):
    for _ in range(2):
        here("study", "counts.csv", out)
    Path(out).write_text("my notes")
    assert "--force" in here("study", "counts.csv", out, status=2).stderr
    assert Path(out).read_text() == "my notes"
    here("study", "counts.csv", out, "--force")
    assert "is an input" in here("study", "counts.csv", "counts.csv", "--force", status=2).stderr


def test_a_groups_name_stays_text(here, counts):
    names = {"strong": "=1+1", "weak": "<img src=x>"}
    counts.replace({"grade": names}).to_csv("counts.csv", index=False)
    here("study", "counts.csv", "out.csv", *BY_GRADE)
    with open("out.csv", newline="") as file:
        assert {row["group"] for row in csv.DictReader(file)} == {"'=1+1", "<img src=x>"}
    here("study", "counts.csv", "out.html", *BY_GRADE)
    page = Path("out.html").read_text()
    assert "<img" not in page and "“&lt;img src=x&gt;”" in page and "what the model found" in page


def test_the_study_is_logged_where_a_store_exists(here, counts, tmp_path):
    here("study", "counts.csv", "out.csv", *BY_GRADE)
    assert not Path("mlflow.db").exists()
    client = new_store(tmp_path)
    assert "Logged run" not in here("study", "counts.csv", "out.csv", "--no-track").stderr
    said = here("study", "counts.csv", "out.csv", *BY_GRADE).stderr
    run = client.get_run(said.split("Logged run ")[1][:32]).data
    assert (run.params["by"], run.params["input"], run.metrics["documents"]) == ("grade", "counts.csv", 24)
    assert round(run.metrics[f"rate/strong/{REASON}"], 3) == rates().rate["strong", REASON]


@pytest.mark.slow
@pytest.mark.parametrize("width", [1200, 360])
def test_in_a_browser_the_plot_shows_the_rates_and_loads_nothing(here, counts, chromium, width):
    from playwright.sync_api import sync_playwright

    here("study", "counts.csv", "out.html", *BY_GRADE)
    here("study", "counts.csv", "out.csv", *BY_GRADE)
    with sync_playwright() as playwright:
        page, requests = playwright.chromium.launch(executable_path=chromium).new_page(), []
        page.on("request", lambda it: requests.append(it.url))
        page.set_viewport_size({"width": width, "height": 800})
        page.goto(Path("out.html").absolute().as_uri())
        page.locator("#findings li", has_text=REASON).get_by_role("link").click()
        figure = page.locator("figure:target")
        axis, dot = (figure.locator(it).first.bounding_box() for it in ("svg", "circle"))
        end = float(figure.locator(".axis span").last.inner_text())
        shown = end * (dot["x"] + dot["width"] / 2 - axis["x"]) / axis["width"]
        assert shown == pytest.approx(rates().rate["strong", REASON], abs=1.5)
        assert page.evaluate("document.documentElement.scrollWidth") <= width and len(requests) == 1
