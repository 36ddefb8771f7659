"""Prediction of files, pipes and bad input."""

import fcntl
import gzip
import os
import pty
import shutil
import struct
import subprocess
import sys
import termios
from contextlib import suppress
from pathlib import Path

import pytest

from gtsense import load, read_relations
from gtsense.core.errors import GtsenseError, UsageError
from gtsense.run import local
from gtsense.run.chunks import CHUNK_CHARACTERS, cut
from gtsense.run.job import Plan, Work
from gtsense.run.places import check_places
from gtsense.workflows.predict import PredictOptions, predict
from tests.jobs import (
    EARLIER,
    EXAMPLES,
    FAST,
    altered_bundle,
    conll_line,
    json_lines,
    predict_job,
    started,
    write_conll,
    write_parses,
)

RELATIONS = EXAMPLES / "relations.json"
OUT, REJECTS = Path("out.json"), Path("out.json.rejects.jsonl")


@pytest.fixture(scope="module")
def fast():
    return load("builtin:fast")


def test_a_small_job_gives_the_apis_labels_and_needs_nothing_heavy(fast):
    command = [sys.executable, "-X", "importtime", "-m", "gtsense", "predict", RELATIONS, OUT, *FAST]
    notices = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    senses = [[it.sense] for it in load("builtin:fast", senses="conll-en").predict(read_relations(RELATIONS))]
    assert [line["Sense"] for line in json_lines(OUT.read_text())] == senses
    assert "Model: builtin:fast" in notices and "%|" not in notices
    imported = {line.rpartition("|")[2].strip() for line in notices.splitlines()}
    assert "numpy" in imported
    assert not imported & {"mlflow", "tensorflow", "keras", "pandas", "nltk", "sklearn", "loky", "pyspark"}
    assert list(Path().iterdir()) == [OUT]


def test_pipes_work_and_rejects_go_to_standard_error(gtsense):
    text = write_conll("in.json", 5, bad=[2]).read_text()
    result = gtsense("predict", "-", "-", *FAST, "--on-error", "skip", "--probabilities", input=text)
    lines = json_lines(result.stdout)
    assert [line["ID"] for line in lines] == [1, 3, 4, 5]
    assert sum(lines[0]["Probabilities"].values()) == pytest.approx(1, abs=1e-3)
    assert '{"line":2,' in result.stderr


def test_a_closed_pipe_ends_quietly():
    with started(write_conll("in.json", 4000), "-", *FAST, stdout=subprocess.PIPE) as job:
        job.stdout.readline()
        job.stdout.close()
        assert job.stderr.read() == "Model: builtin:fast\n"
        assert job.wait() == 0


def test_standard_output_by_name_is_written_to_and_never_replaced():
    OUT.write_text("earlier\n")
    with OUT.open("a") as log, started(write_conll("in.json", 2), "/dev/stdout", *FAST, stdout=log) as job:
        assert job.wait() == 0
    assert OUT.read_text().startswith('earlier\n{"DocID"')


def test_a_named_pipe_stays_one(fast):
    os.mkfifo(OUT)
    reader = os.open(OUT, os.O_RDONLY | os.O_NONBLOCK)
    local.run(predict_job(str(write_conll("in.json", 3)), str(OUT)))
    assert len(json_lines(os.read(reader, 2**16))) == 3 and OUT.is_fifo()
    os.close(reader)


def test_a_terminal_gets_a_bar_with_rate_and_time_left():
    screen, terminal = pty.openpty()
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", 24, 100, 0, 0))
    shown, environment = b"", os.environ | {"TQDM_MININTERVAL": "0"}
    with started(write_conll("in.json", 2500), OUT, *FAST, stderr=terminal, env=environment):
        os.close(terminal)
        with suppress(OSError):
            while more := os.read(screen, 4096):
                shown += more
    os.close(screen)
    assert b"2,000 relations, " in shown and b"/s, 00:" in shown and b" left" in shown


def test_a_table_has_one_header_however_many_chunks(fast):
    Path("in.csv").write_text("arg1,arg2\n" + "We left,because it rained\n" * 2001)
    local.run(predict_job("in.csv", "out.csv.gz"))
    header, *rows = gzip.decompress(Path("out.csv.gz").read_bytes()).decode().splitlines()
    assert "arg1,arg2," in header and len(rows) == 2001 and len(set(rows)) == 1


def test_empty_input_gives_empty_output(fast):
    outcome = local.run(predict_job(str(write_conll("in.json", 0)), str(OUT)))
    assert OUT.read_bytes() == b"" and "no relations" in str(outcome)


def test_a_bad_line_names_its_place_and_spares_the_earlier_output(fast):
    OUT.write_text(EARLIER)
    with pytest.raises(GtsenseError, match=r"(?s)in.json, line 2002: .*--on-error skip"):
        local.run(predict_job(str(write_conll("in.json", 2003, bad=[2002])), str(OUT)))
    assert OUT.read_text() == EARLIER
    assert sorted(os.listdir()) == ["in.json", "out.json"]


def test_labelled_plus_rejected_equals_read_and_old_rejects_go(fast):
    job = predict_job(str(write_conll("in.json", 2010, bad=[1, 2000, 2010])), str(OUT), skip=True)
    tally = local.run(job).tally
    rejects = json_lines(REJECTS.read_text())
    assert (tally.read, tally.done, tally.rejected) == (2010, len(json_lines(OUT.read_text())), 3)
    assert [reject["line"] for reject in rejects] == [1, 2000, 2010]
    assert rejects[0]["text"] == conll_line(1)[:30] and "cut short" in rejects[0]["reason"]
    write_conll("in.json", 3)
    local.run(job)
    assert not REJECTS.exists()


def test_skipping_everything_is_a_failure(gtsense):
    OUT.write_text(EARLIER)
    source = write_conll("in.json", 2, bad=[1, 2])
    assert "Labelled nothing" in gtsense("predict", source, OUT, *FAST, "--on-error", "skip", status=1).stderr
    assert OUT.read_text() == EARLIER and len(json_lines(REJECTS.read_text())) == 2


@pytest.mark.parametrize(
    ("source", "target"),
    [
        ("dev/relations.json", "dev/../dev/relations.json"),
        ("dev/relations.json", "soft"),
        ("dev/relations.json", "hard"),
        ("dev", "dev/relations.json"),
        ("dev", "dev/parses.json"),
        ("dev/relations.json", "dev"),
        ("out.rejects.jsonl", "out"),
    ],
)
def test_out_may_not_be_an_input(source, target):
    Path("dev").mkdir()
    for name in ("dev/relations.json", "dev/parses.json", "out.rejects.jsonl"):
        Path(name).write_text("{}")
    Path("soft").symlink_to("dev/relations.json")
    Path("hard").hardlink_to("dev/relations.json")
    with pytest.raises(UsageError):
        predict(PredictOptions(source, target, force=True))


def test_out_may_not_be_the_file_behind_standard_input(gtsense):
    with write_conll("in.json", 1).open() as source:
        assert "same file" in gtsense("predict", "-", "in.json", *FAST, stdin=source, status=2).stderr


def test_a_missing_folder_is_named_before_any_work():
    with pytest.raises(GtsenseError, match="nowhere does not exist"):
        check_places(str(RELATIONS), "nowhere/out.json", [])


def test_out_keeps_its_link_and_its_rights(fast):
    Path("private").touch(0o600)
    OUT.symlink_to("private")
    local.run(predict_job(str(RELATIONS), str(OUT)))
    assert OUT.is_symlink() and OUT.stat().st_size and OUT.stat().st_mode & 0o777 == 0o600


def test_parses_beside_the_input_are_read_only_by_a_model_that_wants_them(gtsense, fast):
    model = ("--model", altered_bundle("model", {"features.tag_pairs": True}))
    shutil.copy(RELATIONS, "relations.json")
    assert "has none here" in gtsense("predict", ".", OUT, *model).stderr
    write_parses("parses.json", ["another document"])
    result = gtsense("predict", ".", OUT, *model, status=1)
    assert "relations.json, line 1: parses.json does not belong" in result.stderr
    assert local.run(predict_job("relations.json", OUT)).tally.done


def test_long_records_make_short_chunks(fast):
    records = [(number, "x" * (CHUNK_CHARACTERS // 2 + 1)) for number in range(5)]
    work = Work(Plan(None, None, len, 1e-6), iter(records), int)
    assert [len(chunk) for chunk in cut(predict_job("-", "-"), work)] == [2, 2, 1]


def test_a_bad_line_that_a_worker_meets_names_its_place(fast, monkeypatch):
    monkeypatch.setattr("gtsense.run.local.POOL_SECONDS", 0)
    with pytest.raises(GtsenseError, match=r"in.json, line 2040: "):
        local.run(predict_job(str(write_conll("in.json", 2040, bad=[2040])), str(OUT)), workers=2)
    assert os.listdir() == ["in.json"]
