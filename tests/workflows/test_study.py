"""Parse to a table, correct it in a spreadsheet, and train on it."""

import csv
import json
import re
from collections import Counter
from itertools import cycle, permutations
from pathlib import Path

import pytest

from gtsense import GtsenseError, load, read_relations
from gtsense.corpora import load_corpus
from gtsense.io.annotated import read_annotated
from gtsense.scoring.files import evaluate_files
from tests.jobs import CLAUSES
from tests.stores import new_store

TEXTS = {
    "007": "Zoë’s shop shut because it rained.\r\n\r\nWe waited, but nobody came.",
    "-notes": "@Ann stayed in because it rained; then she left.",
}
CORRECTED = "Contingency.Condition.Arg2-as-cond"


@pytest.fixture
def rows(here):
    Path("study/text").mkdir(parents=True)
    for name, text in TEXTS.items():
        Path(f"study/text/{name}.txt").write_bytes(text.encode())
    here("parse", "study/text", "study/relations.csv", "--punctuation")
    return parsed()


def parsed():
    with open("study/relations.csv", newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def save(rows, encoding="utf-8-sig"):
    with open("study/relations.csv", "w", newline="", encoding=encoding, errors="replace") as file:
        writer = csv.DictWriter(file, rows[0], delimiter=";")
        writer.writeheader()
        writer.writerows(row | {"confidence": row["confidence"].replace(".", ",")} for row in rows)
        file.write(";;;\r\n")


SPOILT = {
    "as written": lambda row: row,
    "without its guards": lambda row: {key: it.removeprefix("'") for key, it in row.items()},
    "with a formula's error": lambda row: row | {"arg1": "#NAME?"},
    "without leading zeros": lambda row: row | {"doc": row["doc"].lstrip("0")},
    "opened as cp1252": lambda row: {key: it.encode().decode("cp1252") for key, it in row.items()},
    "parsed from the folder above": lambda row: row | {"doc": "text/" + row["doc"].removeprefix("'")},
}


def test_a_table_as_a_spreadsheet_saves_it_is_the_corpus_that_json_lines_are(here, rows):
    assert (rows[0]["doc"], rows[0]["arg1"][:2]) == ("'-notes", "'@")
    here("parse", "study/text", "study/relations.jsonl", "--punctuation")
    expected = list(read_annotated(Path("study/relations.jsonl"), "utf-8"))
    assert [it.senses for doc in expected for it in doc.relations] == [
        (it["predicted_sense"],) for it in rows
    ]
    Path("study/relations.jsonl").unlink()
    for form, spoil in SPOILT.items():
        for encoding in ("utf-8-sig", "cp1252"):
            save(list(map(spoil, rows)), encoding)
            assert list(read_annotated(Path("study"), "utf-8")) == expected, (form, encoding)


def test_a_sense_column_is_the_gold_where_there_is_one(rows):
    save([row | {"sense": json.dumps([CORRECTED, "EntRel"])} for row in rows])
    assert {it.senses for it in read_relations("study")} == {(CORRECTED, "EntRel")}


def test_a_corpus_with_two_files_of_relations_is_refused_until_one_is_named(here, rows):
    here("parse", "study/text", "study/relations.jsonl")
    save([row | {"predicted_sense": CORRECTED} for row in rows])
    with pytest.raises(GtsenseError, match=r"study has relations\.jsonl and relations\.csv"):
        load_corpus("study")
    assert "Name the file" in here("score", "study", "study/relations.jsonl", status=1).stderr
    assert {it.senses for it in load_corpus("study/relations.csv").parts["train"]} == {(CORRECTED,)}


def test_columns_names_the_gold_for_training_and_for_scoring(here, rows):
    Path("study/relations.csv").rename("first.csv")
    save([row | {"label": CORRECTED} for row in rows])
    corpus = load_corpus("study", columns="sense=label")
    assert {it.senses for it in corpus.parts["train"]} == {(CORRECTED,)}
    (scored,) = evaluate_files(
        Path("study"),
        [Path("first.csv")],
        mode="scorer",
        output_of="parse",
        columns="sense=label",
        senses=None,
        encoding="utf-8",
    )
    figures = scored.as_dict()
    assert (figures["arguments"]["f1"], figures["relations"]["f1"]) == (1, 0)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"doc": "01-Mar"}, "the document is '01-Mar', and there is no .* spreadsheet"),
        ({"arg2": "it snowed"}, "`arg2` has 'it snowed' where its spans find"),
        ({"arg2": "it snowed", "arg2_spans": ""}, "`arg2` has 'it snowed', which .* lacks"),
        ({"arg2": "rain", "arg2_spans": ""}, "`arg2` has 'rain', which .* lacks"),
        ({"predicted_sense": "reasn"}, "the sense 'reasn' is not in pdtb3. Is it Contingency.Cause.Reason"),
        ({"connective": ""}, "`connective` is empty, but `connective_spans` is not"),
        ({"arg1": "", "arg1_spans": ""}, "`arg1` is empty. Give its words"),
        ({"predicted_sense": ""}, "`sense` is missing or empty"),
    ],
)
def test_a_correction_that_does_not_fit_is_named_with_its_line(rows, change, message):
    save([rows[0] | change, *rows[1:]])
    with pytest.raises(GtsenseError, match=rf"relations\.csv, line 2: {message}"):
        load_corpus("study")


def test_the_corrected_table_scores_the_first_parse_and_new_predictions(here, rows):
    save([rows[0] | {"predicted_sense": CORRECTED}, *rows[2:]])
    here("parse", "study", "first.parquet")
    scores = json.loads(here("score", "study", "first.parquet", "--json").stdout)["relations"]
    assert (scores["found"], scores["relations"], scores["right"]) == (
        len(rows),
        len(rows) - 1,
        len(rows) - 2,
    )
    table = here("score", "study", "first.parquet", "--table", "markdown").stdout
    assert (
        "|senses:pdtb3|level:2|mode:parse`" in table and f"| Relations | {scores['precision']:.4f} |" in table
    )
    here("predict", "study", "labels.csv", "--senses", "pdtb3")
    assert (
        json.loads(here("score", "study", "labels.csv", "--json").stdout)["all"]["relations"] == len(rows) - 1
    )


def table(*rows, text="We left because it rained.\r\nWe  left again, because Zoë’s bus came. 他走了因为下雨"):
    Path("own/text").mkdir(parents=True, exist_ok=True)
    for name in ("a", "b", "unread"):
        Path(f"own/text/{name}.txt").write_bytes(text.encode())
    header = "doc,type,sense,predicted_sense,arg1,connective,arg2,arg1_spans,connective_spans,arg2_spans"
    Path("own/relations.csv").write_text("\n".join([header, *rows, ""]), encoding="utf-8")
    return list(read_annotated(Path("own"), "utf-8", senses="pdtb3"))


@pytest.mark.parametrize(
    ("typed", "senses"),
    [
        (" REASON", ("Contingency.Cause.Reason",)),
        ("condition.arg2-as-cond", (CORRECTED,)),
        ("Cause", ("Contingency.Cause",)),
        ('"[""contrast"", ""EntRel""]"', ("Comparison.Contrast", "EntRel")),
        ("", ("Expansion.Conjunction",)),
    ],
)
def test_a_short_sense_is_enough_and_none_lets_the_prediction_stand(typed, senses):
    (document,) = table(f"a,,{typed},Expansion.Conjunction,again,,it rained")
    assert document.relations[0].senses == senses


def test_an_unknown_sense_stops_training_and_scoring_unless_the_labels_are_ones_own(here, rows):
    Path("study/relations.csv").rename("first.csv")
    save([row | {"sense": sense} for row, sense in zip(rows, cycle(["reason", "Support"]))])
    for command in (
        ["featurize", "--data", "study"],
        ["score", "study", "first.csv"],
        ["show", "study", "a.html"],
    ):
        assert "line 3: the sense 'Support' is not in pdtb3" in here(*command, status=1).output
    assert load_corpus("study", senses="own").scheme.senses == ("Support", "reason")


@pytest.mark.parametrize(
    ("cells", "extents"),
    [
        ("We left again,because,zoë's bus came", [((28, 42),), ((44, 51),), ((52, 66),)]),
        ("他走了,因为,下雨", [((68, 71),), ((71, 73),), ((73, 75),)]),
        ('We left,,it rained.,"[[0, 7]]",,"[[52, 66]]"', [((0, 7),), (), ((16, 26),)]),
    ],
    ids=["without spans", "without spaces", "with the old spans"],
)
def test_words_that_occur_once_are_enough(cells, extents):
    ((relation,),) = (it.relations for it in table(f"a,,reason,,{cells}"))
    assert [it.extents for it in (relation.arg1, relation.connective, relation.arg2)] == extents


@pytest.mark.parametrize("separator", ",;\t")
def test_a_table_needs_no_columns_of_spans(separator):
    table()
    rows = ["Doc,sense,arg1,arg2", "a,reason,again,it rained", "b,NoRel,,"]
    Path("own/relations.csv").write_text("\n".join(rows).replace(",", separator))
    first, second = read_annotated(Path("own"), "utf-8")
    assert first.relations[0].arg2.extents == ((16, 25),) and (second.doc, second.relations) == ("b", [])


def test_a_corrected_table_away_from_its_texts_learns_no_misspelt_sense():
    table("b,NoRel,,,,,", "a,,reason,,again,,it rained", "a,,,Expansion.Conjunction,again,,bus came")
    Path("alone.csv").write_text(rows := Path("own/relations.csv").read_text())
    senses = {it.senses[0] for part in load_corpus("alone.csv").parts.values() for it in part}
    assert senses == {"Contingency.Cause.Reason", "Expansion.Conjunction"}
    Path("alone.csv").write_text(rows.replace("reason", "reasn"))
    with pytest.raises(GtsenseError, match="line 3: the sense 'reasn' is not in pdtb3"):
        load_corpus("alone.csv")


def test_a_misspelt_prediction_in_json_lines_is_no_dropped_row(here):
    table()
    here("parse", "own/text", "first.jsonl")
    Path("own/relations.csv").unlink()
    Path("own/relations.jsonl").write_text(Path("first.jsonl").read_text().replace(".Reason", ".Reasn"))
    assert "Is it Contingency.Cause.Reason" in here("featurize", "--data", "own", status=1).output


def test_words_that_occur_twice_need_their_spans():
    with pytest.raises(
        GtsenseError, match=r"line 2: `arg1` has 'We left', which .* has 2 times.*\[\[0, 7\]\]"
    ):
        table("a,,reason,,We left,,it rained")


def test_only_texts_with_a_row_are_corrected_and_one_may_have_no_relation(here):
    documents = table("b,NoRel,,,,,", "a,,reason,,again,,it rained")
    assert [(it.doc, len(it.relations)) for it in documents] == [("a", 1), ("b", 0)]
    assert len(list(read_relations("own"))) == 1
    here("parse", "own", "first.jsonl")
    found = Counter(json.loads(it)["doc"] for it in Path("first.jsonl").read_text("utf-8").splitlines())
    result = here("score", "own", "first.jsonl", "--json")
    assert json.loads(result.stdout)["relations"]["found"] == found["a"] + found["b"] < found.total()
    assert "such as 'unread'. They are not scored" in result.stderr


def test_a_table_that_has_lost_a_column_is_told_so(rows):
    save([{key: it for key, it in row.items() if key != "arg1"} for row in rows])
    with pytest.raises(GtsenseError, match="line 1: `arg1` is missing"):
        load_corpus("study")


def test_pairs_beside_a_folder_of_texts_stay_pairs():
    Path("text").mkdir()
    Path("relations.csv").write_bytes("arg1,arg2\nCafé,b\n".encode("cp1252"))
    assert [it.arg1.text for it in read_relations("relations.csv", encoding="cp1252")] == ["Café"]


@pytest.mark.slow
def test_a_model_learns_the_corrections(gtsense, tmp_path):
    new_store(tmp_path)
    Path("study/text").mkdir(parents=True)
    for number, (first, second) in enumerate(permutations(CLAUSES, 2)):
        text = f"Then {first} because {second}.\n\nOn Monday {second}, but {first}. Nobody knew why."
        Path(f"study/text/{number:03}.txt").write_text(text)
    gtsense("parse", "study/text", "study/relations.csv", "--model", "builtin:fast")
    rows = [it | {"doc": str(int(it["doc"]))} for it in parsed() if float(it["confidence"]) > 0.3]
    save([it | {"predicted_sense": CORRECTED} if it["connective"] == "because" else it for it in rows])
    said = gtsense(
        "train", "--from", "builtin:fast", "--data", "study", "--output", "mine", "--set", "finder.epochs=2"
    ).stdout
    corpus = load_corpus("study", needs_test=True)
    named = re.search(r"Documents: ([\d,\s]+)\.", said)[1].replace(",", " ").split()
    assert set(named) == {it.doc for it in corpus.parts["test"]}
    assert not set(named) & {it.doc for part in ("train", "dev") for it in corpus.parts[part]}
    scores = re.findall(r"(\d\.\d+) before, (\d\.\d+) after", said)
    assert len(scores) == 2 and all(before < after for before, after in scores), said
    assert [it.sense for it in load("mine").parse("We left at ten because it rained.")] == [CORRECTED]
