"""Parquet, OUT's suffix and --columns, through the commands."""

import csv
import json
import pickle
import subprocess
import sys
from decimal import Decimal
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from gtsense import GtsenseError, load, read_relations
from gtsense.io.relations import open_relations
from gtsense.run import chunks, local
from gtsense.run.journal import PartialOutput
from gtsense.workflows.options import Options
from tests.jobs import EXAMPLES, json_lines, predict_job

OTHER = Path(__file__).parents[1] / "faults/other-columns.tsv"
NAMES = "arg1=sentence1,arg2=sentence2,connective=marker,sense=label"
REASON = "Contingency.Cause.Reason"
TEXT = "We stayed in because it rained."
TYPED = pa.table(
    {
        "id": pa.array([7, 2**64 - 1], pa.uint64()),
        "at": pa.array([1, None], pa.timestamp("ns", "UTC")),
        "price": pa.array([Decimal("1.10"), None], pa.decimal128(5, 2)),
        "kind": pa.array(["=a", "b"]).dictionary_encode(),
        "more": [{"tags": ["x"]}, None],
        "blob": [b"\xff", None],
        "share": [float("inf"), 0.5],
    }
)


def pairs(path="in.parquet", times=1, **options):
    table = TYPED.append_column("arg1", [["We stayed in", None]])
    table = pa.concat_tables([table.append_column("arg2", [["because it rained", "but no"]])] * times)
    pq.write_table(table, path, **options)
    return pq.read_table(path)


def rows_of(path):
    if path.endswith("parquet"):
        return pq.read_table(path).to_pylist()
    if path.endswith("jsonl"):
        return json_lines(Path(path).read_text())
    with open(path, newline="") as file:
        return list(csv.DictReader(file, delimiter="\t" if path.endswith("tsv") else ","))


@pytest.mark.parametrize("target", ["out.parquet", "out.unknown"])
def test_parquet_keeps_every_column_with_its_type(here, target):
    given = pairs()
    here("predict", "in.parquet", target, "--probabilities", "--connectives")
    table, whole = pq.read_table(target), next(load("builtin:fast").predict(read_relations("in.parquet")))
    assert table.select(given.column_names) == given
    assert table.drop(given.column_names).to_pylist()[0] == {
        "predicted_sense": REASON,
        "confidence": round(whole.confidence, 4),
        "probabilities": {sense: round(it, 4) for sense, it in whole.probabilities.items()},
        "predicted_connective": "because",
    }
    assert whole.confidence != round(whole.confidence, 4)


def test_a_frame_comes_back_with_its_index(here):
    frame = pd.DataFrame({"arg1": "a", "arg2": "b", "n": pd.array([1, None], "Int8")}, index=["x", "y"])
    frame.to_parquet("in.parquet.gzip", compression="gzip")
    here("predict", "in.parquet.gzip", "out.parquet")
    pd.testing.assert_frame_equal(pd.read_parquet("out.parquet")[frame.columns], frame)


def test_parquet_values_are_written_as_text_and_json(here):
    pairs()
    here("predict", "in.parquet", "out.csv")
    assert list(rows_of("out.csv")[0].values())[:6] == [
        *("7", "1970-01-01 00:00:00.000000001Z", "1.10", "'=a", '{"tags": ["x"]}', "/w==")
    ]
    here("predict", "in.parquet", "out.jsonl")
    row = rows_of("out.jsonl")[1]
    assert (row["id"], row["arg1"], row["share"], row["more"]) == (2**64 - 1, None, 0.5, None)


@pytest.mark.parametrize("source", ["csv", "jsonl", "parquet"])
def test_the_suffix_picks_the_format_and_every_format_scores_alike(here, source):
    frame = pd.read_csv(OTHER, sep="\t").assign(item=["007", "8"])
    writers = {"csv": frame.to_csv, "parquet": frame.to_parquet}
    writers["jsonl"] = lambda path, index: frame.to_json(path, orient="records", lines=True)
    writers[source](f"in.{source}", index=False)
    expected = next(load("builtin:fast").predict(frame, columns=NAMES))
    scores = []
    for target in ("out.csv", "out.tsv", "out.jsonl", "out.parquet"):
        here("predict", f"in.{source}", target, "--columns", NAMES)
        row = rows_of(target)[0]
        assert list(row) == [*frame.columns, "predicted_sense", "confidence"]
        assert (row["item"], row["predicted_sense"]) == ("007", REASON)
        assert float(row["confidence"]) == round(expected.confidence, 4)
        scores.append(json.loads(here("score", f"in.{source}", target, "--columns", NAMES, "--json").stdout))
    assert scores[0]["explicit"]["relations"] == scores[0]["explicit"]["f1"] == 1 and scores == scores[:1] * 4


def test_json_keys_become_typed_columns_whichever_row_brings_them(here):
    rows = [{"n": 1, "mixed": 1, "spans": []}, {"n": 1.5, "mixed": "a", "spans": [[0, 2]], "late": {"a": 1}}]
    lines = [json.dumps({"arg1": "a", "arg2": "b"} | row) for row in rows]
    Path("in.jsonl").write_text("\n".join([*lines, "{cut"]))
    here("predict", "in.jsonl", "out.parquet", "--on-error", "skip")
    assert pq.read_table("out.parquet").select(["n", "mixed", "spans", "late"]).to_pydict() == {
        "n": [1.0, 1.5],
        "mixed": ["1", "a"],
        "spans": [[], [[0, 2]]],
        "late": [None, '{"a": 1}'],
    }


def test_conll_keeps_its_format_and_takes_no_name_of_another(here):
    assert "Name a .json file" in here("predict", EXAMPLES / "relations.json", "out.csv", status=2).stderr
    assert not Path("out.csv").exists()
    here("predict", EXAMPLES / "relations.json", "out.txt", "--probabilities")
    line = json_lines(Path("out.txt").read_text())[0]
    assert all(it == round(it, 4) for it in (line["Confidence"], *line["Probabilities"].values()))


def test_an_interrupted_parquet_job_goes_on_to_the_same_bytes(monkeypatch):
    monkeypatch.setattr(chunks, "CHUNK_RECORDS", 3)
    pairs(times=5, row_group_size=4)
    write = PartialOutput.write
    local.run(predict_job("in.parquet", "unbroken.parquet"), 1)

    def write_and_stop(self, result):
        write(self, result)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(PartialOutput, "write", write_and_stop)
        local.run(predict_job("in.parquet", "out.parquet"), 1)
    assert not Path("out.parquet").exists()
    assert local.run(predict_job("in.parquet", "out.parquet"), 1).resumed == 3
    assert Path("out.parquet").read_bytes() == Path("unbroken.parquet").read_bytes()
    assert len(pq.read_table("out.parquet")) == 10 and not list(Path().glob(".out*"))


@pytest.mark.parametrize("command", ["predict", "parse"])
def test_a_dictionary_column_may_outgrow_its_narrow_indices(command, here):
    def group(first):
        kinds = pa.DictionaryArray.from_arrays(
            pa.array(range(100), pa.int8()), [f"k{first + n}" for n in range(100)]
        )
        lists = pa.ListArray.from_arrays(pa.array(range(101), pa.int32()), kinds)
        texts = {"arg1": "We left", "arg2": "because it rained", "text": "We left because it rained."}
        return pa.table({name: [text] * 100 for name, text in texts.items()} | {"kind": kinds, "all": lists})

    with pq.ParquetWriter("in.parquet", group(0).schema) as file:
        for first in (0, 100, 200):
            file.write_table(group(first))
    here(command, "in.parquet", "out.parquet")
    assert pq.read_table("out.parquet")["kind"].to_pylist() == [f"k{n}" for n in range(300)]


def test_a_record_takes_only_its_block_to_a_worker():
    texts = [f"{n} " * 50 for n in range(20_000)]
    pq.write_table(pa.table({"arg1": texts, "arg2": texts}), "in.parquet", use_dictionary=False)
    with open_relations("in.parquet") as source:
        sent = pickle.dumps((source.reader, next(source.records)))
    reader, record = pickle.loads(sent)
    assert reader.decode(record, reader.relation).arg1.text == texts[0].strip() and len(sent) < 200_000


def test_parsed_parquet_copies_typed_columns_to_each_relation(here):
    given = TYPED.append_column("body", [[None, f"{TEXT}\n\n{TEXT}"]]).append_column("type", [[1, 2]])
    pq.write_table(given.append_column("doc", [["a", "b"]]), "in.parquet")
    here("parse", "in.parquet", "out.parquet", "--columns", "text=body,id=id", "--summary", "counts.csv")
    table = pq.read_table("out.parquet")
    assert table["doc"].to_pylist() == [str(2**64 - 1)] * 2 and table["input_type"].to_pylist() == [2, 2]
    assert table["arg2_spans"].to_pylist() == [[[21, 30]], [[54, 63]]]
    assert table.select(TYPED.column_names).to_pylist() == TYPED[1:].to_pylist() * 2
    assert (
        table.select(TYPED.column_names).schema
        == pq.read_table("in.parquet", columns=TYPED.column_names).schema
    )
    assert [(row["relations"], row["price"]) for row in rows_of("counts.csv")] == [("0", "1.10"), ("2", "")]


def test_parquet_without_rows_gives_its_columns(here):
    pq.write_table(pairs()[:0], "in.parquet")
    here("predict", "in.parquet", "out.parquet")
    assert pq.read_table("out.parquet").column_names[-3:] == ["arg2", "predicted_sense", "confidence"]


def test_bad_parquet_is_named(here, monkeypatch):
    pq.write_table(pa.table({"arg1": ["a"], "arg2": [5]}), "in.parquet")
    assert "in.parquet, row 1: `arg2` is int" in here("predict", "in.parquet", "o", status=1).stderr
    assert "into gzip" in here("predict", "in.parquet", "o.parquet.gz", status=2).stderr
    Path("cut.parquet").write_bytes(Path("in.parquet").read_bytes()[:-9])
    assert "cut.parquet is no whole Parquet file" in here("predict", "cut.parquet", "o", status=1).stderr
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    assert "the library pyarrow" in here("predict", OTHER, "o.parquet", status=1).stderr


@pytest.mark.parametrize("name", ["in.tsv", "in.json", "in.parquet"])
def test_a_missing_column_is_listed_with_the_others_and_the_flag(name):
    frame = pd.read_csv(OTHER, sep="\t")
    Path("in.tsv").write_text("My pairs, in May\n" + OTHER.read_text())
    frame.to_json("in.json", orient="records")
    frame.to_parquet("in.parquet")
    listed = "is missing. The columns are 'item', 'sentence1', 'sentence2', 'marker', 'label'. .* --columns"
    with pytest.raises(GtsenseError, match=f"`arg1` {listed} arg1=NAME,arg2=NAME"):
        list(read_relations(name))
    with pytest.raises(GtsenseError, match=f"`lable` {listed} arg1=sentence1,.*sense=NAME"):
        list(read_relations(name, columns=NAMES.replace("label", "lable")))


def test_a_named_column_takes_the_place_of_the_fields_own():
    Path("in.csv").write_text('arg1,arg2,"Label, mine",sense\na,b,right,wrong\n')
    (relation,) = read_relations("in.csv", columns="arg1=ARG 2,sense=label, mine,arg2=arg1")
    assert (relation.arg1.text, relation.arg2.text, relation.senses) == ("b", "a", ("right",))


@pytest.mark.parametrize("columns", ["arg1", "arg3=a", "arg1=a,arg1=b", "arg1=a,arg2=a"])
def test_a_bad_flag_is_bad_usage(here, columns):
    assert "--columns" in here("predict", OTHER, "out.csv", "--columns", columns, status=2).stderr


def test_the_commands_that_score_and_train_take_the_names(here):
    here("predict", OTHER, "out.tsv", "--columns", NAMES)
    assert json.loads(here("compare", OTHER, "out.tsv", "out.tsv", "--columns", NAMES, "--json").stdout)
    here("report", OTHER, "out.tsv", "page.html", "--columns", NAMES)
    Path("data").mkdir()
    frame = pd.read_csv(OTHER, sep="\t")
    frame.to_parquet("data/train.parquet")
    frame.drop(columns="label").to_parquet("data/test.parquet")
    named = dict(it.split("=") for it in NAMES.split(","))
    corpus, _ = Options.of({"data": "data", "preset": "fast", "columns": named}).experiment()
    assert {it.connective.text for part in corpus.parts.values() for it in part} == {"because", ""}


def test_text_needs_neither_pandas_nor_pyarrow():
    script = f"""
import sys
from gtsense.cli import main
source = {str(OTHER)!r}
for words in (["predict", source, "out.jsonl", "--model", "builtin:fast"], ["score", source, "out.jsonl"]):
    main([*words, "--columns", {NAMES!r}], standalone_mode=False)
import gtsense.workflows.parse, gtsense.pages.report
assert not sys.modules.keys() & {{"pandas", "pyarrow", "mlflow"}}
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr


def test_a_table_for_a_paper_has_its_signature_and_keeps_labels_as_text(here):
    Path("out.csv").write_text("arg1,arg2,sense,predicted_sense\na,b,[a_b]|50%,[a_b]|50%\nc,d,x,[a_b]|50%\n")
    markdown = here("score", "out.csv", "out.csv", "--table", "markdown").stdout.splitlines()
    assert markdown[0].startswith("`gtsense:") and markdown[0].endswith(
        "|senses:own|level:1|mode:supplementary`"
    )
    assert (
        markdown[4] == r"| \[a\_b\]\|50% | 0.5000 | 1.0000 | 0.6667 | - | - | - | 0.5000 | 1.0000 | 0.6667 |"
    )
    latex = here("score", "out.csv", "out.csv", "--table", "latex").stdout.splitlines()
    assert latex[0] == f"% {markdown[0].strip('`')}"
    assert latex[6].startswith(r"{[}a\_b{]}\textbar{}50\% & 0.5000 & 1.0000 & 0.6667 & - ")
