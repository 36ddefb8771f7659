import csv
import io
import json
from itertools import repeat
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gtsense.core.errors import GtsenseError
from gtsense.core.relation import Prediction, Relation
from gtsense.io.columns import distinct
from gtsense.io.relations import open_relations, read_relations
from tests.reading import format_of, read_predictions, written

CLEAN = 'id,arg1,arg2,sense\n007,Zoë left,because it rained,cause\n008,"Tea, please",水,other\n'


def save(content, name="pairs.csv"):
    Path(name).write_bytes(content.encode())
    return Path(name)


def labelled(path, sense="guess", probabilities=False):
    prediction = Prediction(sense, 0.75, {sense: 0.75, "rest": 0.25})
    with open_relations(path) as source:
        return written(source.reader, source.records, repeat(prediction), probabilities).decode()


def cells(text, delimiter=","):
    return list(csv.reader(io.StringIO(text, newline=""), delimiter=delimiter))


def arguments(path):
    return [
        (relation.arg1.text, relation.connective.text, relation.arg2.text)
        for relation in read_relations(path)
    ]


def test_a_row_becomes_a_relation():
    first, second = read_relations(save(CLEAN))
    assert (first.id, first.senses, first.type, second.explicit) == ("007", ("cause",), "", False)
    assert arguments("pairs.csv") == [("Zoë left", "because", "it rained"), ("Tea, please", "", "水")]


def test_the_example_is_read():
    assert len(list(read_relations(Path(__file__).parents[2] / "examples" / "pairs.csv"))) == 8


def test_an_empty_connective_is_searched_for_unless_connectives_are_given():
    lines = '{"arg1":"a","arg2":"but b","connective":NaN}\n{"Arg 1":"a","ARG2":"b","connective":"so"}\n'
    for path in (save("arg1,arg2,connective\na,but b,\na,b, so\n"), save(lines, "pairs.jsonl")):
        assert arguments(path) == [("a", "but", "b"), ("a", "so", "b")]
        given = [Relation.from_text("a", "but b", given_connectives=True), Relation.from_text("a", "b", "so")]
        assert list(read_relations(path, given_connectives=True)) == given


def test_a_quotation_inside_a_cell_leaves_the_spaces_of_other_cells():
    row = '"He said, ""go""",we left,  indented'
    assert labelled(save(f"arg1,arg2,note\n{row}\n")).splitlines()[1].startswith(row)


def test_a_header_of_many_empty_and_repeated_names_is_kept():
    header = "arg1,arg2,x,x_2,x" + "," * 16_379
    assert labelled(save(f"{header}\na,b\n")).startswith(f"{header},predicted_sense,confidence\na,b,,")
    assert distinct(["x", "x_2", "x", "", "", "x"]) == ["x", "x_2", "x_3", "", "_2", "x_4"]


SAVED = {
    "mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no final newline": CLEAN.rstrip(),
    "semicolons": CLEAN.replace(",", ";").replace('"Tea; please"', "Tea, please"),
    "tabs": CLEAN.replace(",", "\t").replace("Tea\t", "Tea,"),
    "header spelling": CLEAN.replace("id,arg1,arg2,sense", 'ID, Arg 1 ,"ARG_2",Sense'),
    "title": '"Pairs, arg1\nand arg2",,,\n\n' + CLEAN,
    "empty rows": CLEAN.replace("\n", '\n,,,\n\n"",""\n'),
    "spaces around cells": CLEAN.replace(',"', ', "').replace('",', '" , ').replace("cause\n", " cause \n"),
    "repeated header": CLEAN + "id,arg1,arg2,sense\n",
    "line break in the header": '"my\nnote",' + CLEAN.replace("\n0", "\nx,0"),
    "empty last cells left out": CLEAN.replace("sense", "sense,note"),
}


@pytest.mark.parametrize("form", SAVED)
def test_a_table_as_people_save_it_gives_the_result_of_a_clean_one(form):
    assert list(read_relations(save(SAVED[form], "saved.csv"))) == list(read_relations(save(CLEAN)))


def test_the_output_keeps_the_delimiter_the_gold_column_and_every_value():
    path = save('Title\nID;arg1;arg2;sense;n\n007;" a\r\nb ";c;gold;1,50\n')
    header, row = cells(labelled(path, probabilities=True), ";")
    assert header == ["ID", "arg1", "arg2", "sense", "n", "predicted_sense", "confidence", "probabilities"]
    assert row[:-1] == ["007", " a\r\nb ", "c", "gold", "1,50", "guess", "0.75"]
    assert json.loads(row[-1]) == {"guess": 0.75, "rest": 0.25}


@pytest.mark.parametrize("name", ["pairs.csv", "pairs.jsonl"])
def test_labelling_an_output_again_overwrites_nothing(name):
    content = (
        "arg1,arg2,Confidence\na,b,high\n" if "csv" in name else '{"arg1":"a","arg2":"b","Confidence":"high"}'
    )
    twice = labelled(save(labelled(save(content, name), "first"), name), "second")
    row = dict(zip(*cells(twice), strict=True)) if "csv" in name else json.loads(twice)
    assert (row["Confidence"], row["predicted_sense"], row["predicted_sense_2"]) == (
        "high",
        "first",
        "second",
    )
    assert float(row["confidence_2"]) == float(row["confidence_3"]) == 0.75
    assert [relation.senses for relation in read_predictions(save(twice, name))] == [("second",)]


def test_a_gold_file_is_not_taken_for_predictions():
    for path in (save(CLEAN), save('{"arg1":"a","arg2":"b","sense":"x"}', "pairs.jsonl")):
        with pytest.raises(GtsenseError, match="no `predicted_sense`"):
            list(read_predictions(path))


@pytest.mark.parametrize("value", ["=1+1", "+a", "- so", "@x", "-1+2", '=A1&",x"', "\t=1"])
def test_a_formula_gets_one_apostrophe_wherever_it_stands(value):
    quoted = '"' + value.replace('"', '""') + '"'
    once = labelled(save(f"arg1,arg2,{quoted}\n{quoted},b,{quoted}\n"), sense=value)
    header, row = cells(once)
    assert header[2] == row[0] == row[2] == row[3] == f"'{value}"
    assert [relation.senses for relation in read_predictions(save(once))] == [(value.strip(),)]
    assert cells(labelled(save(once)))[1][0] == f"'{value}"


@pytest.mark.parametrize("value", ["-5", "+1.5", "-0,5", "-1e-3", "007", "a=b", "'=1"])
def test_numbers_and_plain_text_get_no_apostrophe(value):
    assert cells(labelled(save(f"arg1\targ2\n{value}\tb\n", "pairs.tsv")), "\t")[1][0] == value


def test_the_quotation_marks_of_an_unquoted_tsv_are_text():
    rows = [('"Go home', "she said"), ('"Never', 'again"'), ('"No," he said', '"Why'), ("not", 'now?"')]
    content = "".join(f"{a}\t{b}\n" for a, b in [("arg1", "arg2"), *rows])
    path = save(content, "pairs.tsv")
    assert arguments(path) == [(a, "", b) for a, b in rows]
    output = labelled(path)
    assert [tuple(line.split("\t")[:2]) for line in output.splitlines()[1:]] == rows
    assert arguments(save(output, "out.tsv")) == arguments(path)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", " is empty"),
        (
            "first,second\na,b\n",
            ", line 1: `arg1` is missing. The columns are 'first', 'second'. .* --columns arg1=NAME,arg2=NAME",
        ),
        ("arg1,arg2,Arg1\n", ", line 1: `arg1` is given twice"),
        ('arg1,arg2\n"a\nb",c\nd\n', ", line 4: `arg2` is missing"),
        ("arg1,arg2,connective\nWell, a,b,\n", ", line 2: the row has 4 cells, but the header has 3"),
        ("arg1,arg2,note\na,half a sent", ", line 2: the file may be cut short"),
        ('arg1,arg2\na,"never closed\n', ", line 2: the quote that opens a cell"),
    ],
)
def test_a_bad_table_is_named_with_the_line_and_cause(content, message):
    with pytest.raises(GtsenseError, match=rf"pairs\.csv{message}"):
        list(read_relations(save(content)))


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('{"arg1": "a", "Arg1": "b", "arg2": "c"}', "`arg1` is given twice"),
        ('{"arg1": "a"}', "`arg2` is missing"),
        ('{"arg1": "a", "arg2": ["b"]}', "`arg2` is a list"),
        ('{"arg1": "a", "arg2": "\\ud83d"}', "a value holds half"),
        ('{"arg1": "a", "arg2": "b', "not a whole JSON object"),
        ('["a", "b"]', "not a JSON object"),
    ],
)
def test_a_bad_json_pair_is_named_with_the_line_and_field(line, message):
    with pytest.raises(GtsenseError, match=rf"pairs\.jsonl, line 2: {message}"):
        list(read_relations(save(f'{{"arg1": "a", "arg2": "b"}}\n{line}\n', "pairs.jsonl")))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("pairs.csv", "note,arg1,note,arg2,Note\n1,a,2,b,3"),
        ("pairs.jsonl", '{"note": 1, "arg1": "a", "note": 2, "arg2": "b", "Note": 3'),
    ],
)
def test_a_repeated_column_that_is_never_read_is_kept(name, content):
    path = save(content + ("}\n" if "json" in name else "\n"), name)
    assert arguments(path) == [("a", "", "b")]
    assert all(line in labelled(path) for line in content.splitlines())


def test_json_values_are_not_spelt_anew():
    spelt = '{"arg1": "=a", "arg2": "b", "price": 1.50, "big": 1e400, "sense": 3'
    assert (
        labelled(save(spelt + "}\r\n", "pairs.jsonl"))
        == spelt + ', "predicted_sense": "guess", "confidence": 0.75}\n'
    )
    assert [relation.senses for relation in read_relations("pairs.jsonl")] == [("3",)]


awkward = st.text(st.sampled_from("ab水 ,;\"'\n\r\u2028=-1\\{}"), max_size=8)
rows = st.lists(st.tuples(awkward, awkward, awkward), min_size=1, max_size=5)


@pytest.mark.parametrize("delimiter", ",;\t")
@given(rows, st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]))
def test_any_table_that_the_csv_module_writes_is_read_and_kept(delimiter, rows, quoting):
    rows = [[a, f"n{number}", b, c] for number, (a, b, c) in enumerate(rows)]
    content = io.StringIO()
    csv.writer(content, delimiter=delimiter, quoting=quoting).writerows(
        [["arg1", "id", "connective", "arg2"], *rows]
    )
    path = save(content.getvalue(), "pairs.txt")
    assert format_of(path) == ("tsv" if delimiter == "\t" else "csv")
    assert arguments(path) == [(a.strip(), b.strip(), c.strip()) for a, _, b, c in rows]
    for row, output in zip(rows, cells(labelled(path), delimiter)[1:], strict=True):
        assert output[4:] == ["guess", "0.75"]
        for value, cell in zip(row, output, strict=False):
            assert cell == value or (cell == f"'{value}" and value.lstrip('"')[0] in "=-\r")
            assert not cell.lstrip('"').startswith("=")  # a spreadsheet may take the quotes off


values = st.recursive(
    st.none() | st.integers() | awkward, lambda inner: st.dictionaries(awkward, inner), max_leaves=4
)
objects = st.fixed_dictionaries({"arg1": awkward, "arg2": awkward, "mine": values})


@given(st.lists(objects, min_size=1, max_size=4), st.booleans(), st.booleans())
def test_any_json_pairs_are_read_and_kept(objects, array, escaped):
    lines = "\n".join(json.dumps(fields, ensure_ascii=escaped) for fields in objects)
    path = save(json.dumps(objects, indent=2, ensure_ascii=escaped) if array else lines, "pairs.json")
    assert arguments(path) == [(fields["arg1"].strip(), "", fields["arg2"].strip()) for fields in objects]
    output = [json.loads(line) for line in labelled(path).split("\n")[:-1]]
    assert output == [fields | {"predicted_sense": "guess", "confidence": 0.75} for fields in objects]
