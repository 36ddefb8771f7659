"""Jobs that are killed, lose a worker, fill the disk or meet another job."""

import logging
import os
import resource
import shutil
import signal
from pathlib import Path

import pytest

from gtsense import GtsenseError
from gtsense.run import local
from tests.children import children_named
from tests.jobs import EARLIER, FAST, altered_bundle, json_lines, predict_job, started, until, write_conll

OUT, REJECTS, PARTIAL = Path("out.json"), Path("out.json.rejects.jsonl"), Path(".out.json.partial")
SKIP = ("--on-error", "skip")
COMMAND = ("in.json", OUT, *FAST, *SKIP, "--workers", 2)


def run(model, output=OUT, workers=None, **flags):
    return local.run(predict_job("in.json", output, model, skip=True, **flags), workers)


@pytest.fixture(scope="module")
def fast():
    return "builtin:fast"


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory, fast):
    """A folder with an input large enough for workers, labelled by one process."""
    folder = tmp_path_factory.mktemp("unbroken")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        write_conll("in.json", 30_000, bad=[7, 29_000])
        run(fast, workers=1)
    return folder


@pytest.fixture
def midway(unbroken):
    """A real job, paused after some chunks, and its workers."""
    shutil.copy(unbroken / "in.json", ".")
    OUT.write_text(EARLIER)
    journal = PARTIAL / "journal"
    with started(*COMMAND, start_new_session=True) as job:
        until(lambda: journal.exists() and journal.read_bytes().count(b"\n") > 2)
        job.send_signal(signal.SIGSTOP)
        workers = children_named("gtsense-worker", job.pid)
        assert len(workers) == 2
        yield job, workers


def assert_as_unbroken(unbroken):
    assert all(path.read_bytes() == (unbroken / path).read_bytes() for path in (OUT, REJECTS))
    assert not PARTIAL.exists()


def test_a_killed_job_takes_its_workers_along_and_resumes_to_the_same_bytes(midway, unbroken, gtsense):
    job, _ = midway
    job.kill()
    assert job.communicate(timeout=120)[1] == "Model: builtin:fast\n"  # ends when no worker holds the pipe
    assert OUT.read_text() == EARLIER
    assert "Resuming after" in gtsense("predict", *COMMAND).stderr
    assert_as_unbroken(unbroken)


def test_a_dead_worker_ends_the_job_with_a_message(midway):
    job, workers = midway
    workers[0].kill()
    job.send_signal(signal.SIGCONT)
    notices = job.communicate(timeout=120)[1]
    assert job.returncode == 1 and "A worker died" in notices and "Traceback" not in notices
    assert OUT.read_text() == EARLIER and PARTIAL.exists() and not workers[1].is_running()


def test_ctrl_c_says_what_is_kept(midway):
    job, _ = midway
    os.killpg(job.pid, signal.SIGINT)
    job.send_signal(signal.SIGCONT)
    notices = job.communicate(timeout=120)[1]
    assert job.returncode and "relations are safe" in notices and "Traceback" not in notices
    assert OUT.read_text() == EARLIER


def test_a_second_job_on_one_output_is_turned_away(midway, unbroken, gtsense):
    job, _ = midway
    other = write_conll("other.json", 3)
    assert "Another job is writing out.json" in gtsense("predict", other, OUT, *FAST, status=1).stderr
    job.send_signal(signal.SIGCONT)
    assert job.wait(120) == 0
    assert_as_unbroken(unbroken)


@pytest.fixture(scope="module")
def full_disk(tmp_path_factory, gtsense):
    """A folder where a job ran out of room in its third chunk, and what the job said."""
    folder = tmp_path_factory.mktemp("full")
    write_conll(folder / "in.json", 6000, bad=[7])
    (folder / OUT).write_text(EARLIER)

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (800_000, 800_000))

    return folder, gtsense("predict", *COMMAND, cwd=folder, preexec_fn=limit, status=1).stderr


@pytest.fixture
def stopped(full_disk, caplog, monkeypatch):
    shutil.copytree(full_disk[0], ".", dirs_exist_ok=True)
    monkeypatch.setattr(logging.getLogger("gtsense"), "propagate", True)
    caplog.set_level(logging.INFO, "gtsense")


def test_a_full_disk_spares_the_earlier_output(full_disk):
    folder, notices = full_disk
    assert "Can't write out.json" in notices and "4,000 relations are safe" in notices
    assert (folder / OUT).read_text() == EARLIER


@pytest.mark.parametrize(
    ("part", "damage", "kept"),
    [
        ("output", lambda content: content, 4000),
        ("output", lambda content: content[:400_000].ljust(len(content), b"\0"), 2000),
        ("journal", lambda content: content[:-1], 2000),
        ("journal", lambda content: content[:10], 0),
        ("rejects", lambda content: b"", 0),
    ],
)
def test_only_chunks_that_reached_the_disk_are_kept(stopped, fast, part, damage, kept):
    (PARTIAL / part).write_bytes(damage((PARTIAL / part).read_bytes()))
    outcome = run(fast)
    assert (outcome.resumed, outcome.tally.read) == (kept, 6000)
    run(fast, "unbroken.json")
    assert OUT.read_bytes() == Path("unbroken.json").read_bytes()
    assert REJECTS.read_bytes() == Path("unbroken.json.rejects.jsonl").read_bytes()


def test_a_job_resumes_even_if_its_chunks_now_have_another_size(stopped, fast, monkeypatch):
    monkeypatch.setattr("gtsense.run.chunks.CHUNK_RECORDS", 700)
    assert run(fast).resumed == 4000
    run(fast, "unbroken.json")
    assert OUT.read_bytes() == Path("unbroken.json").read_bytes()


@pytest.mark.parametrize("change", ["the input", "the model", "the flags"])
def test_a_changed_job_starts_over_and_says_why(stopped, fast, caplog, change):
    if change == "the input":  # in a way that neither its size nor its date shows
        source, before = Path("in.json"), os.stat("in.json")
        source.write_text(source.read_text().replace('"ID": 5999', '"ID": 9999'))
        os.utime(source, ns=(before.st_atime_ns, before.st_mtime_ns))
    model = altered_bundle("model", data="other") if change == "the model" else fast
    outcome = run(model, probabilities=change == "the flags")
    assert f"Starting over: {change} changed" in caplog.text
    assert outcome.resumed == 0 and OUT.read_text().count("\n") == 5999


def test_the_journal_keeps_the_fields_of_format_1(stopped):
    heading, entry, _ = json_lines((PARTIAL / "journal").read_text())
    assert list(heading["job"]) == ["the input", "the parses", "the model", "the flags", "gtsense's version"]
    assert (heading["format"], heading["job"]["the flags"]) == (
        1,
        "('utf-8', 'conll', False, True, 'conll-en', None)",
    )
    assert list(entry) == ["output", "rejects", "checksum", "tally"]
    assert list(entry["tally"])[:2] == ["senses", "rejected"]  # further counts have defaults


def test_a_newer_journal_is_refused_and_left_alone(stopped, fast):
    (PARTIAL / "journal").write_text('{"format": 2, "job": 7}\n')
    with pytest.raises(GtsenseError, match="format 2, which is newer"):
        run(fast)
    assert (PARTIAL / "output").stat().st_size
