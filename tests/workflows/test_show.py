import csv
import json
import re
from pathlib import Path

import pytest

TEXTS = {
    "a": "Zoë 😀 stayed in because it rained.\r\n\r\nWe waited, but nobody came.",
    "sub/b": "If it clears, we will go.",
    "c": "Hello.",
}


@pytest.fixture(autouse=True)
def study():
    Path("study/text/sub").mkdir(parents=True)
    for name, text in TEXTS.items():
        Path(f"study/text/{name}.txt").write_bytes(text.encode())


def data_of(page):
    data = json.loads(re.search(r'json">(.*?)</script>', Path(page).read_text("utf-8"))[1])
    relations = [
        (data["documents"][doc][0], [data["senses"][it]["name"] for it in senses], *rest)
        for doc, senses, *rest in data["relations"]
    ]
    return dict(data["documents"]), relations


def counts_of(summary):
    with open(summary, newline="", encoding="utf-8") as file:
        return {
            row["doc"]: {key: it for key, it in row.items() if it not in ("0", "0.0")}
            for row in csv.DictReader(file)
        }


@pytest.mark.parametrize("table", ["study/relations.csv", "study/relations.jsonl", "found.parquet"])
def test_a_parsed_table_gives_the_page_and_the_counts_that_parse_gave(here, table):
    here("parse", "study/text", table, "--html", "first.html", "--summary", "first.csv")
    where = ["study"] if "/" in table else [table, "--texts", "study/text"]
    result = here("show", *where, "again.html", "--summary", "again.csv")
    (finished, again), (_, first) = data_of("again.html"), data_of("first.html")
    assert finished == dict.fromkeys(TEXTS, False) and len(again) == len(first) > 1
    for shown, parsed in zip(again, first, strict=True):  # a table's confidences are rounded
        assert shown[:3] + shown[4:] == parsed[:3] + parsed[4:] and abs(shown[3] - parsed[3]) <= 1
    assert counts_of("again.csv") == {doc: it for doc, it in counts_of("first.csv").items() if doc != "c"}
    assert "lacks 1 text that the table has no row for, such as 'c'" in result.stderr


def test_a_corrected_table_counts_its_finished_documents(here):
    Path("study/relations.csv").write_text(
        "doc,type,sense,arg1,connective,arg2,arg1_spans\na,,reason,stayed in,because,it rained,\nc,NoRel,,,,,\n"
    )
    here("show", "study", "page.html", "--summary", "counts.csv")
    finished, relations = data_of("page.html")
    assert finished == {"a": True, "c": True, "sub/b": False}
    assert relations == [
        ("a", ["Contingency.Cause.Reason"], "Explicit", None, [[6, 15]], [[16, 23]], [[24, 33]])
    ]
    counts = counts_of("counts.csv")
    assert counts["a"]["Contingency.Cause.Reason"] == "1"
    assert counts["c"] == {"doc": "c", "words": "1", "sentences": "1"} and "sub/b" not in counts


def test_a_full_page_has_the_corrected_documents(here, monkeypatch):
    monkeypatch.setattr("gtsense.workflows.parse_extras.MOST_CHARACTERS", 30)
    Path("study/relations.csv").write_text("doc,sense,arg1,arg2\nsub/b,conjunction,it clears,we will go\n")
    here("show", "study", "page.html")
    assert data_of("page.html")[0] == {"sub/b": True}


def test_a_type_follows_what_was_typed_into_its_row(here):
    Path("study/relations.csv").write_text(
        "doc,type,sense,arg1,connective,arg2,arg1_spans\n"
        "a,Implicit,reason,stayed in,because,it rained,\n"
        "a,Explicit,contrast,We waited,,nobody came,\n"
        'a,NoRel,contrast,stayed in,,We waited,"[[6, 15]]"\n'
        "sub/b,NoRel,EntRel,it clears,,we will go,\n"
    )
    here("show", "study", "page.html")
    assert [it[2] for it in data_of("page.html")[1]] == ["Explicit", "Implicit", "EntRel"]


def test_a_copied_column_is_no_correction_and_the_summary_has_the_tables_level(here):
    Path("in.csv").write_text("id,sense,text\nx,contrast,We stayed in because it rained.\n")
    here("parse", "in.csv", "own/relations.csv", "--texts", "own/text", "--level", 2)
    here("show", "own", "page.html", "--summary", "counts.csv")
    assert counts_of("counts.csv")["x"]["Contingency.Cause"] == "1"
    assert "Cause.Reason" not in Path("counts.csv").read_text()


def test_a_conll_folder_is_shown_with_its_own_senses(here):
    def span(text, begin):
        end = begin + len(text)
        return {
            "RawText": text,
            "CharacterSpanList": [[begin, end]],
            "TokenList": [[begin, end, begin, 0, begin]],
        }

    Path("conll/raw").mkdir(parents=True)
    Path("conll/raw/d").write_text("I read while he slept")
    spans = {"Arg1": span("I read", 0), "Connective": span("while", 7), "Arg2": span("he slept", 13)}
    relation = {"DocID": "d", "ID": 1, "Type": "Explicit", "Sense": ["Temporal.Synchrony"], **spans}
    Path("conll/relations.json").write_text(json.dumps(relation))
    here("show", "conll", "page.html")
    assert data_of("page.html") == (
        {"d": True},
        [("d", ["Temporal.Synchrony"], "Explicit", None, [[0, 6]], [[7, 12]], [[13, 21]])],
    )


def test_show_replaces_no_input_and_no_other_file_unless_forced(here):
    Path("study/relations.csv").write_text("doc,type,arg1,arg2,arg1_spans\nc,NoRel,,,\n")
    Path("mine.html").write_text("<p>Mine</p>")
    assert "give --force" in here("show", "study", "mine.html", status=2).output
    for place in ("study/relations.csv", "study/text/a.txt"):
        assert "is an input" in here("show", "study", place, "--force", status=2).output
    here("show", "study", "mine.html", "--force")
    here("show", "study", "mine.html")
    assert data_of("mine.html")[0]["c"]


def test_a_table_without_texts_is_told_so(here):
    Path("found.csv").write_text("doc,arg1,arg2\n")
    assert "--texts" in here("show", "found.csv", "page.html", status=1).output
