"""What holds for every command."""

import os
import resource
import subprocess
import sys
from pathlib import Path

import pytest

from gtsense.core.storage import whole_folder
from tests.jobs import EXAMPLES, FAST

GOLD = EXAMPLES / "relations.json"


@pytest.mark.parametrize("arguments", [("score", GOLD, GOLD), ("score", "--help"), ("--help",)])
def test_a_reader_that_has_left_is_no_failure(arguments):
    reader, writer = os.pipe()
    os.close(reader)
    result = subprocess.run(
        [sys.executable, "-m", "gtsense", *arguments], stdout=writer, stderr=subprocess.PIPE
    )
    os.close(writer)
    assert (result.returncode, result.stderr) == (0, b"")


def test_a_full_disk_names_the_file_and_the_work_and_leaves_nothing(gtsense):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    result = gtsense("report", GOLD, GOLD, "page.html", preexec_fn=limit, status=1)
    assert "Can't write page.html: File too large. Make room" in result.stderr and not os.listdir()


def test_a_cache_that_cannot_be_written_is_named(gtsense, monkeypatch):
    Path("file").touch()
    monkeypatch.setenv("GTSENSE_CACHE", "file/cache")
    message = gtsense("featurize", "--preset", "fast", status=1).stderr
    assert "Can't fill the cache's folder file/cache/features" in message and "Not a directory" in message


def test_outside_mlflow_run_a_word_after_a_flag_is_an_argument(gtsense):
    gtsense("predict", GOLD, "--probabilities", "true", *FAST)
    assert "Probabilities" in Path("true").read_text()


def test_a_folder_that_a_kill_left_between_two_moves_comes_back():
    Path(".out.gtsense-earlier").mkdir()
    Path(".out.gtsense-earlier/mine").touch()
    with pytest.raises(ZeroDivisionError), whole_folder(Path("out"), lambda _: None):
        raise ZeroDivisionError
    assert list(map(str, Path().rglob("*"))) == ["out", "out/mine"]
