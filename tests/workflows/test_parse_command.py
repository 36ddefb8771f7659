"""`gtsense parse`, from files to files."""

import csv
import json
import logging
import re
import shutil
import signal
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest
from click.testing import CliRunner

from gtsense.cli import main
from gtsense.core.settings import NETWORKS
from gtsense.model.bundle import read_manifest
from gtsense.run.journal import PartialOutput
from gtsense.scoring.validation import validate_output
from gtsense.workflows.loading import BUILTIN
from tests.jobs import EXAMPLES, FAST, altered_bundle, json_lines, until
from tests.run.test_spark import needs_spark, parts
from tests.stores import new_store

ESSAY = (EXAMPLES / "essay.txt").read_text()
WALK = "We stayed at home because it rained all day."
EXTRAS = ("--summary", "summary.csv", "--html", "page.html")
WRITTEN = ("out.jsonl", "summary.csv", "page.html")


@pytest.fixture
def parse(monkeypatch):
    """Run the command in this process, which spares each test the start of Python. Gives the notices."""
    notices = logging.getLogger("gtsense")
    for name in ("handlers", "level", "propagate"):
        monkeypatch.setattr(notices, name, getattr(notices, name))

    def run(*arguments, status=0, **options):
        result = CliRunner().invoke(main, ["parse", *FAST, *arguments], catch_exceptions=False, **options)
        assert result.exit_code == status, result.stderr
        return result.stderr

    return run


def rows(name="out.jsonl"):
    return json_lines(Path(name).read_text())


def table(name, delimiter=","):
    with open(name, newline="") as file:
        return list(csv.DictReader(file, delimiter=delimiter))


def write_texts(**texts):
    Path("in").mkdir(exist_ok=True)
    for name, text in texts.items():
        Path(f"in/{name}.txt").write_bytes(text.encode())


def written():
    return [Path(name).read_bytes() for name in WRITTEN]


def test_a_folder_gives_rows_that_point_into_its_texts_and_a_summary_that_counts_them(parse):
    texts = {"empty": "", "essay": ESSAY.replace("\n", "\r\n"), "walk": WALK}
    write_texts(**texts, bad="%PDF-1.4")
    assert "bad.txt: this looks like PDF" in parse("in", "out.jsonl", *EXTRAS, status=1)
    assert not any(map(Path.exists, map(Path, WRITTEN)))
    notices = parse("in", "out.jsonl", *EXTRAS, "--on-error", "skip")
    assert "Read 4 documents" in notices and "parsed 3, rejected 1" in notices
    assert f"Found {len(rows())} relations" in notices and "1 document was empty" in notices
    for row in rows():
        for field in ("arg1", "connective", "arg2"):
            assert row[field] == " ".join(texts[row["doc"]][slice(*span)] for span in row[f"{field}_spans"])
    assert ("walk", "because") in [(row["doc"], row["connective"]) for row in rows()]

    empty, essay, walk = table("summary.csv")
    assert (empty["words"], empty["relations"], walk["words"], walk["sentences"]) == ("0", "0", "9", "1")
    for sense, count in Counter(row["predicted_sense"] for row in rows() if row["doc"] == "essay").items():
        assert int(essay[sense]) == count
        assert float(essay[f"{sense}_per_1000_words"]) == round(1000 * count / len(ESSAY.split()), 3)
    assert "The night bus" in Path("page.html").read_text()


def test_a_tables_columns_reach_each_relation_and_the_summary(parse):
    Path("in.csv").write_text(f"id,type,words,text\n007,=memo,many,{WALK}\n")
    parse("in.csv", "out.tsv", "--summary", "summary.jsonl", "--probabilities", "--level", "1")
    row, [summary] = table("out.tsv", "\t")[0], rows("summary.jsonl")
    assert (row["doc"], row["type"], row["input_type"], row["words"]) == ("007", "Explicit", "'=memo", "many")
    assert json.loads(row["connective_spans"]) == [[18, 25]]
    assert "Contingency" in json.loads(row["probabilities"])
    assert (summary["type"], summary["words"], summary["input_words"]) == ("=memo", 9, "many")


def test_pipes_give_the_rows_and_extras_of_files(parse, gtsense):
    Path("stdin.txt").write_text(ESSAY)
    parse("stdin.txt", "out.jsonl", *EXTRAS)
    expected = written()
    for name in WRITTEN:
        Path(name).unlink()
    Path("out.jsonl").write_text(gtsense("parse", "-", "-", *FAST, *EXTRAS, input=ESSAY).stdout)
    assert written() == expected


def test_min_confidence_drops_just_the_doubtful(parse):
    parse(str(EXAMPLES / "essay.txt"), "all.jsonl")
    least = max(row["confidence"] for row in rows("all.jsonl"))
    notices = parse(str(EXAMPLES / "essay.txt"), "out.jsonl", "--min-confidence", str(least))
    assert rows() == [row for row in rows("all.jsonl") if row["confidence"] >= least]
    assert f"left out {len(rows('all.jsonl')) - len(rows())} below" in notices


@pytest.mark.parametrize(
    "flags",
    [
        ("--summary", "in/walk.txt"),
        ("--html", "./out.jsonl"),
        ("--summary", "same", "--html", "same"),
        ("--html", "nowhere/page.html"),
        ("--summary", "-"),
        ("--summary", "counts.ods"),
    ],
)
def test_an_extra_that_cannot_be_written_is_refused_before_any_work(parse, flags):
    write_texts(walk=WALK)
    notices = parse("in", "out.jsonl", *flags, status=2)
    assert flags[-1].partition("/")[0] in notices and "Model:" not in notices


def test_a_book_in_passages_resumes_in_workers_to_the_bytes_of_one_parsed_whole(parse, monkeypatch):
    write_texts(book=(ESSAY + "\n") * 45, walk=WALK)
    with monkeypatch.context() as patch:
        patch.setattr("gtsense.workflows.parse_pieces.LONG", 10**6)
        parse("in", "out.jsonl", *EXTRAS, "--workers", "1")
    expected, write = written(), PartialOutput.write
    for name in WRITTEN:
        Path(name).unlink()

    def interrupted(partial, result):
        write(partial, result)
        raise KeyboardInterrupt

    monkeypatch.setattr("gtsense.run.chunks.CHUNK_RECORDS", 1)
    with monkeypatch.context() as patch:
        patch.setattr(PartialOutput, "write", interrupted)
        assert "words are safe" in parse("in", "out.jsonl", *EXTRAS, "--workers", "1", status=1)
    notices = parse("in", "out.jsonl", *EXTRAS, "--workers", "2")
    assert "Resuming after" in notices and "Parsed 2 documents" in notices
    assert written() == expected


def without_finder():
    components = read_manifest(BUILTIN / "fast").components
    return "--model", altered_bundle("model", components={name: components[name] for name in NETWORKS})


def test_workers_borrow_a_finder_too_and_keep_the_view(parse, monkeypatch):
    write_texts(essay=ESSAY, walk=WALK)
    view = ("--senses", "conll-en", "--level", "2")
    parse("in", "expected.jsonl", *view)
    monkeypatch.setattr("gtsense.run.chunks.CHUNK_RECORDS", 1)
    assert parse("in", "out.jsonl", *view, *without_finder(), "--workers", "2").count("borrows") == 1
    assert rows() == rows("expected.jsonl")


@pytest.mark.parametrize(
    ("room", "shown"), [(60, ["stayed"]), (20, ["stayed"]), (1000, ["stayed", "Mondays"])]
)
def test_the_page_holds_the_first_documents_that_fit(parse, monkeypatch, room, shown):
    monkeypatch.setattr("gtsense.workflows.parse_extras.MOST_CHARACTERS", room)
    write_texts(a=WALK, b=ESSAY)
    notices = parse("in", "out.jsonl", "--html", "page.html")
    page = Path("page.html").read_text()
    assert [word for word in ("stayed", "Mondays") if word in page] == shown
    assert ("rained all" in page, "lacks the rest" in notices) == (room > 20, room < 1000)


def write_conll_folder():
    text = f".START \n\n{WALK}\n"
    words = [
        [word[0], {"CharacterOffsetBegin": word.start(), "CharacterOffsetEnd": word.end()}]
        for word in re.compile(r"\w+|\.").finditer(text, len(".START"))
    ]
    Path("conll/raw").mkdir(parents=True)
    for name in ("wsj_1", "wsj_2"):
        Path("conll/raw", name).write_text(text)
    parses = dict.fromkeys(("wsj_1", "wsj_2"), {"sentences": [{"words": words}]})  # noqa: RUF024
    Path("conll/parses.json").write_text(json.dumps(parses))
    Path("conll/relations.json").mkdir()  # so that opening it would fail


def test_the_main_track_gives_valid_output_in_the_tokens_of_the_parses(parse):
    write_conll_folder()
    parse("conll", "output.json", "--no-punctuation")
    count, scheme = validate_output(Path("output.json"))
    assert scheme.name == "conll-en" and len({row["ID"] for row in rows("output.json")}) == count
    because = [row for row in rows("output.json") if row["Connective"]["TokenList"] == [4]]
    assert [(row["DocID"], row["Arg1"]["TokenList"], row["Arg2"]["TokenList"]) for row in because] == [
        (doc, [0, 1, 2, 3], [5, 6, 7, 8]) for doc in ("wsj_1", "wsj_2")
    ]
    parse("conll", "out.jsonl", "--punctuation")
    assert "it rained all day." in [row["arg2"] for row in rows()]


def test_the_main_track_refuses_parses_that_are_not_the_texts(parse):
    write_conll_folder()
    Path("conll/raw/wsj_2").write_text(WALK)
    Path("conll/raw/wsj_3").write_text(WALK)
    parse("conll", "output.json", "--on-error", "skip")
    moved, unknown = (row["reason"] for row in rows("output.json.rejects.jsonl"))
    assert "not where their offsets say" in moved and "has no document 'wsj_3'" in unknown


def test_mlflows_false_turns_a_flag_off(parse):
    write_conll_folder()
    parse("conll", "expected.json", "--no-punctuation")
    parse("conll", "output.json", "--punctuation", "false", "--no_track", "true", env={"MLFLOW_RUN_ID": "1"})
    assert rows("output.json") == rows("expected.json")


@pytest.mark.slow
def test_a_run_counts_documents_words_and_relations(gtsense, tmp_path):
    client = new_store(tmp_path)
    write_texts(book=(ESSAY + "\n") * 40, empty="")
    gtsense("parse", "in", "out.jsonl", *FAST)
    [run] = client.search_runs(["0"])
    counts = [run.data.metrics[name] for name in ("read", "parsed", "empty", "words", "relations")]
    assert counts == [2, 2, 1, 40 * len(ESSAY.split()), len(rows())]


def peak_memory(*arguments):
    measure = "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True); "
    measure += "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    command = [sys.executable, "-c", measure, "gtsense", "parse", *arguments, *FAST, "--workers", "1"]
    return int(subprocess.check_output(command))


@pytest.mark.slow
@pytest.mark.parametrize("text", [ESSAY + "\n", re.sub(r"[.\n]", " ", ESSAY)], ids=["prose", "one line"])
def test_ten_times_the_words_take_little_more_memory(text):
    write_texts(short=text * 1000, long=text * 10_000)
    short, long = (peak_memory(f"in/{it}.txt", "out.jsonl", "--summary", "s.csv") for it in ("short", "long"))
    assert long <= 1.3 * short


@pytest.mark.slow
def test_a_job_killed_within_a_book_resumes_to_the_same_bytes(gtsense):
    write_texts(book=(ESSAY + "\n") * 1500)
    arguments = ("parse", "in/book.txt", "out.jsonl", *FAST, *EXTRAS, "--workers", "2")
    journal = Path(".out.jsonl.partial/journal")
    with subprocess.Popen(["gtsense", *arguments]) as job:
        until(lambda: journal.exists() and journal.read_bytes().count(b"\n") > 2)
        job.send_signal(signal.SIGKILL)
    assert "Resuming after" in gtsense(*arguments).stderr
    resumed = written()
    gtsense(*arguments)
    assert written() == resumed


@needs_spark
@pytest.mark.parametrize("scheme", ["", "file://"])
def test_spark_gives_the_rows_and_extras_of_a_local_run(gtsense, tmp_path, scheme):
    write_texts(a=WALK, book=(ESSAY + "\n") * 60, empty="", bad="%PDF-1.4")
    for name in ("in/a.md", "in/deep/b.txt", "in/.hidden/c.txt", "in/notes.csv"):
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(ESSAY)
    flags = (*FAST, *EXTRAS, "--on-error", "skip")
    gtsense("parse", "in", "out.jsonl", *flags)
    expected = written()
    for name in WRITTEN:
        Path(name).unlink()
    notices = gtsense("parse", f"{scheme}{tmp_path}/in", "out", *flags, "--spark", "local[2]").stderr
    Path("out.jsonl").write_bytes(b"".join(parts("out")))
    assert written() == expected
    assert "Passed over 2 files" in notices and "parsed 5, rejected 1" in notices


@needs_spark
def test_spark_writes_the_main_track_and_names_the_rows_of_a_glob(gtsense):
    write_conll_folder()
    shutil.rmtree("conll/relations.json")
    gtsense("parse", "conll", "local.json", *FAST)
    gtsense("parse", "conll", "output.json", *without_finder(), "--spark", "local[1]")
    assert b"".join(parts("output.json")) == Path("local.json").read_bytes()

    for name in ("1.csv", "2.csv"):
        Path("conll", name).write_text(f"text\n{WALK}\n")
    gtsense("parse", "conll/*.csv", "out", *FAST, "--spark", "local[1]")
    assert {row["doc"] for row in json_lines(b"".join(parts("out")))} == {"1.csv/1", "2.csv/1"}
