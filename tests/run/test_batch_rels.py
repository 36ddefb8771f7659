"""Labelling DISRPT's files: their scorer wants a row for each gold row, and no further column."""

import json
import shutil
from pathlib import Path

import pytest

from gtsense import load, read_relations
from gtsense.core.senses import PDTB3
from gtsense.run import chunks, local
from gtsense.run.journal import PartialOutput
from tests.jobs import FAST, json_lines, predict_job

HEADER, FIRST, MASKED, LAST = (
    (Path(__file__).parents[1] / "faults/partly-masked.rels").read_text().splitlines(True)
)
OUT, BESIDE = Path("out.rels"), Path("out.rels.probabilities.jsonl")


@pytest.fixture(autouse=True)
def _input():
    Path("in.rels").write_text(HEADER + FIRST + MASKED + LAST)


def table(text):
    return [line.split("\t") for line in text.splitlines()]


@pytest.mark.parametrize("on_error", ["fail", "skip"])
def test_the_output_has_the_inputs_rows_and_columns_and_the_probabilities_lie_beside_it(on_error, gtsense):
    notices = gtsense("predict", "in.rels", OUT, *FAST, "--probabilities", "--on-error", on_error).stderr
    assert "Labelled 2 relations" in notices and "1 of 3 rows stay" in notices and str(BESIDE) in notices
    first, last = load("builtin:fast").predict(read_relations("in.rels"))
    labels = ["label", first.sense, "_", last.sense]
    given = table(Path("in.rels").read_text())
    assert table(OUT.read_text()) == [[*row[:-1], label] for row, label in zip(given, labels, strict=True)]
    lines = json_lines(BESIDE.read_text())
    assert [line["line"] for line in lines] == [2, 3, 4] and lines[1] == {"line": 3}
    assert (lines[2]["label"], lines[2]["probabilities"]) == (
        last.sense,
        pytest.approx(last.probabilities, abs=1e-4),
    )

    labelled = OUT.read_text()
    gtsense("predict", "in.rels", OUT, *FAST)
    assert OUT.read_text() == labelled and not BESIDE.exists()


def test_an_output_with_masked_rows_is_scored_compared_and_reported_with_one_notice(here):
    here("predict", "in.rels", OUT)
    shutil.copy(OUT, "gold.rels")
    for command in (("compare", "gold.rels", OUT, OUT), ("report", "gold.rels", OUT, "report.html")):
        assert here(*command).stderr.count("1 of 3 rows") == 1
    result = here("score", "gold.rels", OUT, "--json")
    scores = json.loads(result.stdout)["all"]
    assert (scores["relations"], scores["accuracy"], result.stderr.count("1 of 3 rows")) == (2, 1, 1)
    assert set(scores["senses"]) <= set(PDTB3.senses)


def test_a_wholly_masked_file_and_probabilities_for_a_pipe_are_refused(gtsense):
    result = gtsense("predict", "in.rels", "-", *FAST, "--probabilities", status=2)
    assert "Name a file as OUT" in result.stderr and not result.stdout
    Path("in.rels").write_text(HEADER + MASKED * 2)
    result = gtsense("predict", "in.rels", OUT, *FAST, "--probabilities", status=1)
    assert "process_underscore_2025.py" in result.stderr
    assert [path.name for path in Path().iterdir()] == ["in.rels"]


@pytest.mark.parametrize(("lost", "resumed"), [(0, 40), (9, 20)])
def test_the_probabilities_are_resumed_as_far_as_they_reached_the_disk(lost, resumed, monkeypatch):
    monkeypatch.setattr(chunks, "CHUNK_RECORDS", 20)
    Path("in.rels").write_text(HEADER + (FIRST + MASKED + LAST) * 15)
    write = PartialOutput.write
    local.run(predict_job("in.rels", "unbroken", probabilities=True), 1)

    def interrupted(partial, result):
        if partial.tally.read == 40:
            raise KeyboardInterrupt
        write(partial, result)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(PartialOutput, "write", interrupted)
        local.run(predict_job("in.rels", str(OUT), probabilities=True), 1)
    assert not OUT.exists() and not BESIDE.exists()
    with Path(".out.rels.partial/probabilities").open("a") as part:
        part.truncate(part.tell() - lost)
    outcome = local.run(predict_job("in.rels", str(OUT), probabilities=True), 1)
    assert (outcome.resumed, outcome.tally.masked, outcome.tally.done) == (resumed, 15, 30)
    assert OUT.read_bytes() == Path("unbroken").read_bytes()
    assert BESIDE.read_bytes() == Path("unbroken.probabilities.jsonl").read_bytes()
