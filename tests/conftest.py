import logging
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("seeded")

# A suite started in the background ignores SIGINT, and so would the jobs that tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)

ROOT = Path(__file__).parent.parent


@pytest.fixture(scope="session", autouse=True)
def _own_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GTSENSE_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
        for name in ("GTSENSE_MODEL", "MLFLOW_TRACKING_URI", "MLFLOW_RUN_ID", "MLFLOW_EXPERIMENT_ID"):
            patch.delenv(name, raising=False)
        yield


@pytest.fixture(autouse=True)
def _own_working_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def shared():
    """The folder of real corpora and scorer cases beside the checkout."""
    folder = ROOT.parent / "shared"
    if not folder.is_dir():
        pytest.skip("needs ../shared")
    return folder


@pytest.fixture(scope="session")
def chromium():
    return shutil.which("chromium") or pytest.skip("needs Chromium on the PATH")


@pytest.fixture(scope="session")
def gtsense():
    """Run the real command in a new process and check its exit status."""

    def run(*arguments, status=0, **options):
        command = [sys.executable, "-m", "gtsense", *map(str, arguments)]
        result = subprocess.run(command, capture_output=True, text=True, timeout=600, **options)
        assert result.returncode == status, result.stderr
        assert "Traceback" not in result.stderr
        return result

    return run


@pytest.fixture
def here(monkeypatch):
    """A command in this process, with builtin:fast."""
    from gtsense.cli import main

    notices = logging.getLogger("gtsense")
    for name in ("handlers", "propagate", "level"):
        monkeypatch.setattr(notices, name, getattr(notices, name))
    monkeypatch.setattr("gtsense.cli.options.ONE_THREAD", {})
    monkeypatch.setenv("GTSENSE_MODEL", "builtin:fast")

    def run(*words, status=0):
        result = CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return run
