"""Prediction on Spark, with real executor processes."""

import json
import os
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from gtsense import GtsenseError, load, read_relations
from gtsense.core.outputs import RELATIONS
from gtsense.core.process_tags import this_machine
from gtsense.core.settings import load_preset
from gtsense.corpora import load_corpus
from gtsense.run import spark
from gtsense.run.job import Job
from gtsense.run.spark_files import HadoopFiles
from tests.jobs import EARLIER, EXAMPLES, FAST, json_lines, register_fast, write_conll
from tests.tiny import tiny_settings, train_bundle, write_encoder
from tests.word_task import ListWords, write_documents

CLUSTER = "local-cluster[2,1,1024]"


def needs_spark(test):
    missing = not shutil.which("java") or not find_spec("pyspark")
    return pytest.mark.slow(pytest.mark.skipif(missing, reason="needs Java and the extra `spark`")(test))


def parts(folder):
    return [path.read_bytes() for path in sorted(Path(folder).glob("part-*"))]


def test_without_the_extra_the_message_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "pyspark", None)
    with pytest.raises(GtsenseError, match=r"pip install '\.\[spark\]'"):
        spark.check("in.json", "out")


def test_without_java_the_message_says_what_to_install(gtsense, tmp_path):
    pytest.importorskip("pyspark")
    no_java = os.environ | {"JAVA_HOME": str(tmp_path)}
    result = gtsense("predict", "in.json", "out", *FAST, "--spark", "local[1]", env=no_java, status=1)
    assert "Install Java 17" in result.stderr


@needs_spark
@pytest.mark.parametrize("preset", ["accurate", "finetuned"])
def test_two_executors_get_the_model_and_its_encoder_and_give_the_bytes_of_a_local_run(
    preset, gtsense, monkeypatch
):
    encoder = write_encoder(Path("encoder").absolute())
    monkeypatch.setenv("GTSENSE_ENCODER", str(encoder))
    settings = tiny_settings(preset, load_preset(preset).transformer)
    flags = ("--model", train_bundle(load_corpus("sample"), settings, Path("training")), "--on-error", "skip")
    Path("my data").mkdir()
    inputs = [write_conll("my data/1.json", 420, bad=[200]), write_conll("my data/2.json", 30)]
    expected = "".join(gtsense("predict", path, "-", *flags, "--probabilities").stdout for path in inputs)
    shutil.rmtree(encoder)  # so that the executors have only what is shipped to them
    Path("out").mkdir()
    Path(f".out.{this_machine()}-1-0.partial").mkdir()  # of a killed job
    Path("out/part-00099").write_text(EARLIER)

    result = gtsense("predict", "my data/*.json", "out", *flags, "--probabilities", "--spark", CLUSTER)

    assert len(parts("out")) > 2 and b"".join(parts("out")).decode() == expected
    assert Path("out/_SUCCESS").exists() and "labelled 449, rejected 1" in result.stderr
    [reject] = json_lines(b"".join(parts("out.rejects")))
    assert "1.json, line 200" in reject["reason"]
    assert not list(Path().glob(".out*"))


@needs_spark
def test_tables_at_a_uri_keep_their_header_and_a_later_failure_spares_the_output(gtsense, tmp_path):
    Path("in").mkdir()
    Path("in/pairs.csv").write_bytes('arg1,arg2\r\n"Café\r\nclosed",because it rained\r\n'.encode("cp1252"))
    flags = (*FAST, "--encoding", "cp1252")
    gtsense("predict", "in/pairs.csv", "local.csv", *flags)
    command = ("predict", f"file://{tmp_path}/in", "out", *flags, "--spark", "local[1]")
    gtsense(*command)
    assert parts("out") == [Path("local.csv").read_bytes()]

    Path("in/pairs.csv").unlink()
    write_conll("in/cut.json", 3, bad=[2])
    assert "in/cut.json, line 2: not a whole JSON object" in gtsense(*command, status=1).stderr
    assert parts("out") == [Path("local.csv").read_bytes()]


@needs_spark
@pytest.mark.parametrize(("target", "refusal"), [("data", "holds the input"), ("notes", "Name a new folder")])
def test_a_folder_of_the_users_is_never_replaced(gtsense, target, refusal):
    for folder in ("data", "notes"):
        Path(folder).mkdir()
        write_conll(f"{folder}/mine.json", 1)
    assert refusal in gtsense("predict", "data", target, *FAST, "--spark", "local[1]", status=2).stderr


@needs_spark
def test_another_task_runs_on_a_tree_of_documents(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(EXAMPLES.parent))  # executors import the task
    monkeypatch.setenv("PYSPARK_PYTHON", sys.executable)
    monkeypatch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
    rows = write_documents()
    outcome = spark.run(Job("in", "out", ListWords(), skip=True), "local[1]")
    assert all(part.startswith(b"doc,word\n") for part in parts("out"))
    assert b"".join(parts("out")).replace(b"doc,word\n", b"").decode() == "".join(rows)
    assert "listed 19, rejected 1" in str(outcome) and outcome.tally.counts == {"tide": len(rows)}


@needs_spark
def test_pysparks_private_parts_still_lead_to_hadoops_files(monkeypatch, tmp_path):
    from pyspark import SparkConf, SparkContext

    monkeypatch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
    write_documents()
    with SparkContext("local[1]", conf=SparkConf().set("spark.ui.enabled", "false")) as context:
        hadoop = HadoopFiles(context)
        assert [it.path for it in hadoop.inputs("in/*/00.*", ListWords())] == [f"{tmp_path}/in/deep/00.txt"]

        Path("out").mkdir()
        Path("out/part-00000").write_text("a user's own")
        with pytest.raises(GtsenseError, match="is no output"):
            hadoop.check_unedited("out", RELATIONS, force=False)
        with hadoop.replacing("out", RELATIONS) as new:
            context.parallelize(["ours"], 1).saveAsTextFile(new)
        hadoop.check_output("out", [])
        hadoop.check_unedited("out", RELATIONS, force=False)
        Path("out/part-00000").write_text("edited")
        with pytest.raises(GtsenseError, match="has changed"):
            hadoop.check_unedited("out", RELATIONS, force=False)


UDF = """
import json, sys, mlflow
from pyspark.sql import SparkSession, functions

spark = SparkSession.builder.master(sys.argv[1]).config("spark.ui.enabled", "false").getOrCreate()
frame = spark.read.csv(sys.argv[2], header=True, escape='"').repartition(2)
uri = "models:/gtsense@champion"
label = mlflow.pyfunc.spark_udf(spark, uri, env_manager="local")
rows = frame.withColumn("label", label(functions.struct("arg1", "arg2"))).collect()
print(json.dumps([row.label.asDict() for row in sorted(rows)]))

kind = mlflow.models.get_model_info(uri).metadata["relations_type"]
parse = mlflow.pyfunc.spark_udf(spark, uri, kind, env_manager="local")
texts = spark.createDataFrame([(open(sys.argv[3]).read(),), (None,)], "text string").coalesce(1)
rows = texts.select(parse(functions.struct("text")).alias("parsed")).collect()
print(json.dumps([row.parsed.asDict(True)["relations"] for row in rows]))
"""


@needs_spark
def test_the_registered_model_is_a_spark_udf(tmp_path):
    store, _ = register_fast(tmp_path)
    variables = {
        "MLFLOW_TRACKING_URI": store,
        "PYSPARK_PYTHON": sys.executable,
        "SPARK_LOCAL_IP": "127.0.0.1",
    }
    command = [sys.executable, "-c", UDF, CLUSTER, EXAMPLES / "pairs.csv", EXAMPLES / "essay.txt"]
    result = subprocess.run(command, env=os.environ | variables, capture_output=True, text=True, timeout=600)
    assert result.returncode == 0, result.stderr
    labels, parsed = map(json.loads, result.stdout.splitlines()[-2:])
    found = load("builtin:fast").parse((EXAMPLES / "essay.txt").read_text())
    assert parsed == [json.loads(json.dumps([relation.row() for relation in found])), []]
    expected = list(load("builtin:fast").predict(read_relations(EXAMPLES / "pairs.csv")))
    assert [label["sense"] for label in labels] == [prediction.sense for prediction in expected]
    assert labels[0]["probabilities"] == pytest.approx(expected[0].probabilities, abs=1e-4)


@needs_spark
def test_one_parquet_file_is_split_and_gives_the_table_of_a_local_run(gtsense, monkeypatch, tmp_path):
    small = "--conf spark.sql.files.maxPartitionBytes=2k pyspark-shell"
    monkeypatch.setenv("PYSPARK_SUBMIT_ARGS", small)
    texts = [f"We waited {n} days because it rained." if n != 30 else "\0" for n in range(40)]
    table = pa.table({"text": texts, "a.b": pa.array(range(40), pa.int16()), "tags": [["x", None]] * 40})
    table = table.append_column("at", pa.array(range(40), pa.timestamp("us")))
    Path("my data").mkdir()
    pq.write_table(table, "my data/in.parquet", row_group_size=7)
    flags = (*FAST, "--probabilities", "--on-error", "skip")
    gtsense("parse", "my data/in.parquet", "local.parquet", *flags)
    gtsense("parse", "my data/in.parquet", "out.parquet", *flags, "--spark", "local[2]")
    assert len(parts("out.parquet")) > 1 and pq.read_table("out.parquet") == pq.read_table("local.parquet")
    assert [it["line"] for it in json_lines(b"".join(parts("out.parquet.rejects")))] == [31]

    gtsense("predict", "local.parquet", "again.parquet", *FAST)
    gtsense("predict", f"file://{tmp_path}/local.parquet", "out.parquet", *FAST, "--spark", "local[1]")
    assert pq.read_table("out.parquet") == pq.read_table("again.parquet")


@needs_spark
def test_the_probabilities_of_a_rels_file_get_a_folder_of_their_own(gtsense):
    source = Path(__file__).parents[1] / "faults/partly-masked.rels"
    gtsense("predict", source, "local", *FAST, "--probabilities")
    notices = gtsense("predict", source, "out", *FAST, "--probabilities", "--spark", "local[1]").stderr
    assert "1 of 3 rows stay" in notices and "went to out.probabilities" in notices
    assert parts("out") == [Path("local").read_bytes()]
    assert parts("out.probabilities") == [Path("local.probabilities.jsonl").read_bytes()]
    Path("out.probabilities/part-00000").write_text("edited")
    again = gtsense("predict", source, "out", *FAST, "--spark", "local[1]", status=2)
    assert "out.probabilities has changed" in again.stderr
