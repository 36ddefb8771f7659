import subprocess
import sys

import pytest

from tests.conftest import ROOT

pytestmark = pytest.mark.slow


def run(script, *arguments):
    command = [sys.executable, ROOT / "scripts" / script, *arguments]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return result


def test_the_experiments_make_every_table_and_reuse_their_runs(tmp_path):
    arguments = ("results", "--preset", "fast", "--set", "epochs=2", "--trials", "3")
    run("experiments.py", *arguments)
    tables = (tmp_path / "results" / "tables.md").read_text()
    assert all(title in tables for title in ("Table 1", "Table 2", "Table 3", "Table 4", "connective lookup"))
    assert (tmp_path / "results" / "convergence-non_explicit.png").read_bytes().startswith(b"\x89PNG")
    assert run("experiments.py", *arguments).stderr.count("Reusing the finished run") == 3
    assert (tmp_path / "results" / "tables.md").read_text() == tables


def test_the_benchmark_prints_a_ratio():
    result = run("benchmark.py", ROOT / "examples" / "relations.json", "--only", "fast", "--shrink", "1500")
    assert "times its time" in result.stdout


def test_evaluation_reports_scores_thresholds_and_stability():
    report = run("evaluate.py", "builtin:fast", "--data", "sample", "--stability").stdout
    assert "| dev | 0." in report and "| 100% |" in report and "| curly quotes | 100.0% |" in report


def test_a_studys_corrected_intervals_cover_the_rates_of_gdtbs_genres(shared):
    arguments = ("--data", shared / "data/gdtb-documents", "--parts", "dev", "test", "--trials", "10")
    last = run("simulate_study.py", *arguments).stdout.splitlines()[-1].split("|")
    assert float(last[3]) > 0.93 and float(last[4]) < 0.5
