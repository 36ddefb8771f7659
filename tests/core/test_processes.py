"""What child processes guarantee, whatever they are given to do."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from gtsense.core.errors import GtsenseError
from gtsense.core.processes import ITEMS_A_WORKER, Child, Died, map_in_workers
from tests.children import children_named, die_while_answering, square, threads

PRELUDE = f"""
import logging, os, signal, sys
sys.path.append({str(Path(__file__).parents[2])!r})
from gtsense.core.processes import Child, map_in_workers
from tests import children
"""


def run_script(code, *, in_file=True):
    """Returns only when no child holds the script's standard error any more."""
    Path("scripts").mkdir()
    Path("scripts/script.py").write_text(PRELUDE + code)
    command = [sys.executable, *(["scripts/script.py"] if in_file else ["-c", PRELUDE + code])]
    return subprocess.run(command, capture_output=True, text=True, timeout=120, start_new_session=True)


def test_workers_keep_the_order_read_little_ahead_and_pass_on_faults():
    unread = iter([*range(20), -1])
    results = map_in_workers(square, unread, 2)
    for number in range(20):
        assert next(results) == number**2
        assert 21 - unread.__length_hint__() <= number + 1 + 2 * ITEMS_A_WORKER
    with pytest.raises(GtsenseError, match="-1 is negative"):
        next(results)
    assert not children_named("gtsense-worker")


def test_closing_the_results_ends_the_workers_and_leaves_the_environment_alone():
    environment, results = dict(os.environ), map_in_workers(square, range(100), 2)
    next(results)
    assert len(children_named("gtsense-worker")) == 2
    results.close()
    assert not children_named("gtsense-worker") and dict(os.environ) == environment


def test_a_worker_killed_halfway_through_its_answer_is_reported():
    with pytest.raises(Died, match=r"A worker died \(Killed") as death:
        list(map_in_workers(die_while_answering, range(8), 2))
    assert death.value.status == -signal.SIGKILL


def test_a_child_that_died_while_idle_is_reported():
    child = Child("gtsense-idle", abs)
    assert child.call(-1) == 1
    children_named("gtsense-idle")[0].kill()
    with pytest.raises(Died):
        child.call(bytes(2**22))


def test_workers_have_one_thread(monkeypatch):
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "2")
    assert list(map_in_workers(threads, [0], 1)) == [({1}, "false")]


def test_busy_and_idle_children_end_in_silence_with_a_killed_parent():
    result = run_script("""
idle, busy = Child("idle", abs), Child("busy", children.work_for_ever)
idle.call(1)
busy.call(callback=lambda: os.kill(os.getpid(), signal.SIGKILL))
""")
    assert (result.returncode, result.stdout, result.stderr) == (-signal.SIGKILL, "", "")


def test_ctrl_c_is_left_to_the_parent():
    result = run_script("""
signal.signal(signal.SIGINT, lambda *_: print("interrupted"))
child = Child("child", abs)
child.call(1)
os.killpg(0, signal.SIGINT)
print(child.call(-2))
""")
    assert (result.stdout, result.stderr) == ("interrupted\n2\n", "")


def test_prints_and_notices_go_to_standard_error():
    result = run_script("""
logging.getLogger("gtsense").setLevel(logging.INFO)
Child("child", children.chatter).call()
""")
    assert (result.stdout, result.stderr) == ("", "stray\nfrom C\na notice\n")


def test_a_file_in_the_working_folder_shadows_no_module():
    for module in ("loky", "pickle", "signal", "multiprocessing", "gtsense"):
        Path(f"{module}.py").write_text("raise SystemExit('shadowed')")
    result = run_script("print(*map_in_workers(children.square, range(4), 2))")
    assert (result.stdout, result.stderr) == ("0 1 4 9\n", "")


@pytest.mark.parametrize("in_file", [True, False], ids=["script", "notebook"])
def test_the_main_program_needs_no_guard_and_runs_once(in_file):
    code = "print('once', flush=True)\nprint(*map_in_workers(children.square, range(4), 2))"
    result = run_script(code, in_file=in_file)
    assert (result.returncode, result.stdout, result.stderr) == (0, "once\n0 1 4 9\n", "")
