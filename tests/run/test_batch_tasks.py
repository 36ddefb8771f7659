"""The local engine serves a task that has nothing to do with relations."""

import logging
from pathlib import Path

import pytest

from gtsense.core.errors import GtsenseError
from gtsense.run import local
from gtsense.run.job import Job
from tests.children import children_named
from tests.jobs import json_lines
from tests.word_task import ListWords, write_documents


@pytest.fixture
def rows():
    return write_documents()


@pytest.fixture
def stopped(rows, caplog, monkeypatch):
    """A job that failed in a worker, halfway."""
    monkeypatch.setattr(logging.getLogger("gtsense"), "propagate", True)
    caplog.set_level(logging.INFO, "gtsense")
    job = Job("in", "out.csv", ListWords(), skip=True)
    Path("fail at 12").touch()
    with pytest.raises(GtsenseError, match="Told to fail") as failure:
        local.run(job, workers=2)
    assert "map_in_workers" in [entry.name for entry in failure.traceback]
    assert not children_named("gtsense-worker") and not Path("out.csv").exists()
    Path("fail at 12").unlink()
    return job


def test_documents_that_give_any_number_of_rows_resume_with_workers(stopped, rows, caplog):
    outcome = local.run(stopped, workers=2)
    assert Path("out.csv").read_text() == "".join(["doc,word\n", *rows])
    assert outcome.resumed == 12 and "Resuming after 12 documents" in caplog.text
    assert outcome.tally.counts == {"tide": len(rows)}
    assert "Read 20 documents" in str(outcome) and "listed 19, rejected 1" in str(outcome)
    [reject] = json_lines(Path("out.csv.rejects.jsonl").read_text())
    assert reject["reason"] == "05 is not text."


@pytest.mark.parametrize(
    ("file", "name"), [("in/deep/19.txt", "the input"), ("model/stop", "the stop words")]
)
def test_a_change_to_any_file_or_to_the_task_starts_over(stopped, caplog, file, name):
    Path(file).write_text("tide")
    assert local.run(stopped, workers=1).resumed == 0
    assert f"Starting over: {name} changed" in caplog.text


def test_documents_without_rows_are_done_and_not_rejected(rows):
    Path("model/stop").write_text("the tide")
    outcome = local.run(Job("in", "out.csv", ListWords(), skip=True), workers=1)
    assert (outcome.tally.done, Path("out.csv").read_text()) == (19, "doc,word\n")
