"""Spreadsheets as input and output, and the texts that make a corpus of what `parse` found."""

import csv
import json
from datetime import date
from pathlib import Path

import pytest
from python_calamine import load_workbook
from xlsxwriter import Workbook

from gtsense import GtsenseError, read_relations
from gtsense.corpora import load_corpus
from gtsense.corpora.texts import annotated
from gtsense.io.corpus import TextFolder
from gtsense.workflows.parse import Parse
from tests.io.test_documents import FILES, LIBRARY, SAVED
from tests.io.test_parse_input import read, write

REASON = "Contingency.Cause.Reason"
PAIRS = [["Arg 1", "arg2", "sense"], ["We left", "because it rained", REASON]]


def save(name, **sheets):
    with Workbook(name, {"default_date_format": "dd/mm/yy", "strings_to_formulas": False}) as workbook:
        for title, rows in sheets.items():
            sheet = workbook.add_worksheet(title)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    return name


def cells(name):
    return load_workbook(name).get_sheet_by_index(0).to_python()


def f1(here, *arguments):
    scores = json.loads(here("score", *arguments, "--json").stdout)
    return {it["f1"] for it in _dicts(scores) if "f1" in it and it.get("gold", 1)}


def _dicts(value):
    if isinstance(value, dict):
        yield value
        for it in value.values():
            yield from _dicts(it)


@pytest.mark.parametrize("path", [FILES / "library.xlsx", SAVED / "library.ods"])
def test_a_sheets_rows_are_documents(path):
    assert [(it.name, it.text, it.copied) for it in read(str(path))] == [
        ("007", LIBRARY.strip(), {"group": "A"})
    ]


def test_titles_and_empty_rows_are_passed_over_and_cells_read_as_they_are_shown():
    save(
        "a.xlsx",
        Essays=[
            [],
            ["Spring term"],
            ["", "id", "text", "on"],
            ["", 7, "a", date(2020, 1, 2)],
            [],
            ["", "", 1.5],
        ],
    )
    assert [(it.name, it.text, it.copied["on"]) for it in read("a.xlsx")] == [
        ("7", "a", "2020-01-02"),
        ("row-3", "1.5", ""),
    ]


def test_the_columns_show_the_sheet_or_else_it_must_be_named(here):
    assert len(list(read_relations(save("one.xlsx", Notes=[["About"]], Pairs=PAIRS)))) == 1
    save("two.xlsx", Old=PAIRS, New=PAIRS + PAIRS[1:])
    with pytest.raises(GtsenseError, match=r"'Old', 'New' could each be meant. Pick one with --sheet"):
        list(read_relations("two.xlsx"))
    with pytest.raises(GtsenseError, match=r"'Newer' is missing or empty. The sheets are 'Old', 'New'"):
        list(read_relations("two.xlsx", sheet="Newer"))
    assert len(list(read_relations("two.xlsx", sheet="new"))) == 2
    here("predict", "two.xlsx", "out.xlsx", "--sheet", "New")
    assert "Accuracy 1.0000" in here("score", "two.xlsx", "out.xlsx", "--sheet", "New").output


def test_in_a_written_sheet_text_stays_text_and_numbers_numbers(here):
    notes = ["=1+1", "007", "<r>a</r>", "https://example.org", "{=A1}", "_x0041_", " a\nb ", 3, 1.25, True]
    rows = ({"arg1": "We left", "arg2": "because it rained", "note": it} for it in [*notes, 2**60])
    write({"a.jsonl": "\n".join(map(json.dumps, rows))})
    here("predict", "a.jsonl", "out.xlsx")
    header, *written = cells("out.xlsx")
    assert header[2:] == ["note", "predicted_sense", "confidence"] and type(written[0][4]) is float
    assert [row[2] for row in written] == [*notes, str(2**60)]
    first = Path("out.xlsx").read_bytes()
    here("predict", "a.jsonl", "out.xlsx")
    assert Path("out.xlsx").read_bytes() == first


def test_rows_that_a_sheet_cannot_hold_are_kept_as_csv(here, monkeypatch):
    here("parse", FILES / "library.txt", "whole.csv")
    monkeypatch.setattr("gtsense.io.formats.workbook.MOST_ROWS", 3)
    write({"out.xlsx.csv": "mine"})
    notices = here("parse", FILES / "library.txt", "out.xlsx", "--summary", "counts.xlsx", status=1).output
    assert "holds only 3 rows" in notices and "out.xlsx.1.csv" in notices and not Path("out.xlsx").exists()
    assert Path("out.xlsx.1.csv").read_text() == Path("whole.csv").read_text()
    assert Path("out.xlsx.csv").read_text() == "mine" and cells("counts.xlsx")[1][0] == "library"


def test_a_stray_cell_far_from_the_table_costs_no_memory():
    with Workbook("a.xlsx") as workbook:
        sheet = workbook.add_worksheet()
        sheet.write("A1", "text")
        sheet.write("XFD1048576", "x")
    with pytest.raises(GtsenseError, match="Delete any cells far from the table"):
        read("a.xlsx")


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "xlsx"])
def test_the_output_with_its_texts_is_a_corpus_whatever_the_names(suffix, here):
    names = [
        "../up",
        "/tmp/root",
        "a",
        "A",
        "a.txt/b",
        "a//b",
        "a/b",
        "é",
        "e\u0301",
        ".x",
        "con",
        "=1",
        "x" * 300,
    ]
    texts = {
        name: "\ufeff" * (name == "a") + f"We left {at} days\r\nearly because it rained."
        for at, name in enumerate(names)
    }
    write({"essays.jsonl": "\n".join(json.dumps({"id": name, "text": it}) for name, it in texts.items())})
    here("parse", "essays.jsonl", out := f"study/relations.{suffix}", "--texts", "study/text")
    assert len(list(Path().rglob("*.txt"))) == len(list(Path("study/text").rglob("*.txt"))) == len(names)
    folder = TextFolder.open(Path("study/text"), "utf-8", None)
    assert {name: folder.text(folder.find(name)) for name in names} == texts
    assert f1(here, "study", out) == {1}
    corpus = load_corpus("study")
    assert sum(len(annotated(corpus, part)) for part in ("train", "dev")) == len(names)


@pytest.mark.parametrize("suffix", ["csv", "jsonl"])
def test_in_such_a_corpus_markup_and_broken_words_are_read_as_they_were_parsed(suffix, here):
    markdown = (
        "We left un**believ**ably early because we had &lt; 4 hours, as [Tom](https://example.org) said."
    )
    write({"in/a.md": markdown, "in/b.txt": (FILES.parent / "sentences/pdf-hyphen.txt").read_text()})
    here("parse", "in", f"study/relations.{suffix}", "--texts", "study/text")
    assert Path("study/text/a.md").read_text() == markdown
    texts = {span.text for it in read_relations("study") for span in (it.arg1, it.connective, it.arg2)}
    assert {"We left unbelievably early", "However", "although"} < texts
    here("parse", "study", "again.jsonl")
    assert f1(here, "study", "again.jsonl") == {1}


def test_a_corrected_workbook_with_further_sheets_is_a_corpus(here):
    write(
        {
            f"in/{number}.{it}": (FILES / f"library.{it}").read_bytes()
            for number, it in enumerate(["pdf", "md", "docx"])
        }
    )
    here("parse", "in", "found.csv", "--texts", "study/text")
    with open("found.csv", newline="") as file:
        rows = list(csv.reader(file))
    save("study/relations.xlsx", Before=rows[:2], After=rows)
    assert f1(here, "study", "found.csv", "--sheet", "After") == {1}
    assert annotated(load_corpus("study", sheet="After"), "train")[0].relations


def test_texts_that_another_table_belongs_to_stay(here):
    write({"a.txt": "We left because it rained.", "b.txt": "We stayed."})
    here("parse", "b.txt", "study/relations.csv", "--texts", "study/text")
    here("parse", "a.txt", "study/relations.csv", "--texts", "study/text")
    here("parse", "a.txt", "found.csv", "--texts", "study/text")
    other = "parse", "b.txt", "found.csv", "--texts", "study/text"
    assert "relations.csv belongs to" in here(*other, status=2).output
    assert [it.name for it in Path("study/text").glob("*.txt")] == ["a.txt"]
    here(*other, "--force")
    assert [it.name for it in Path("study/text").glob("*.txt")] == ["b.txt"]


def test_texts_replace_earlier_ones_and_no_file_of_the_users(here):
    write({"in/a.txt": "We left.", "b.txt": "We stayed."})
    here("parse", "in", "out.csv", "--texts", "text")
    here("parse", "b.txt", "out.csv", "--texts", "text")
    assert [it.name for it in Path("text").glob("*.txt")] == ["b.txt"]
    write({"text/b.txt": "Edited.", "text/notes.txt": "Mine."})
    assert "give --force" in here("parse", "b.txt", "out.csv", "--texts", "text", status=2).output
    here("parse", "b.txt", "out.csv", "--texts", "text", "--force")
    assert [it.read_text() for it in sorted(Path("text").glob("*.txt"))] == ["We stayed.", "Mine."]
    for folder in ("in", "."):
        assert "an input" in here("parse", "in", "out.csv", "--texts", folder, "--force", status=2).output


def test_a_resumed_job_writes_all_the_texts(here, monkeypatch):
    write({f"in/{name}.txt": f"We left {name}." for name in "abc"})
    monkeypatch.setattr("gtsense.run.chunks.CHUNK_RECORDS", 1)
    command, process = ("parse", "in", "out.xlsx", "--texts", "text", "--workers", 1), Parse.process

    def failing(task, model, plan, pieces):
        if pieces[0].doc == "c":
            raise GtsenseError("Told to fail.")
        return process(task, model, plan, pieces)

    with monkeypatch.context() as patch:
        patch.setattr(Parse, "process", failing)
        here(*command, status=1)
    assert "Resuming" in here(*command).output
    assert [it.read_text() for it in sorted(Path("text").glob("*.txt"))] == [f"We left {it}." for it in "abc"]
