"""Real tracking stores for tests. MLflow takes seconds to create one, so an empty one is copied."""

import os
import shutil
import signal
import socket
import sqlite3
import subprocess
import sys
import tempfile
import time
import urllib.request
from contextlib import closing, contextmanager, suppress
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

import pytest
from mlflow import MlflowClient

from gtsense.core.settings import load_preset
from gtsense.workflows.options import Options

QUICK = ("--preset", "fast", "--set", "epochs=2")


def quick_settings(**changes):
    return load_preset("fast").changed({"epochs": 2} | changes)


def quick_flags(changes=(), **flags):
    """For the settings of `quick_settings`, on the sample."""
    return {"preset": "fast", "set": {"epochs": 2} | dict(changes)} | flags


def quick_options(changes=(), **flags):
    return Options.of(quick_flags(changes, **flags))


@cache
def _empty_store():
    folder = tempfile.TemporaryDirectory()
    MlflowClient(f"sqlite:///{folder.name}/mlflow.db").search_registered_models()
    return folder


def new_store(folder):
    """Put an empty default store in the folder, and return a client of it."""
    path = shutil.copy(Path(_empty_store().name, "mlflow.db"), folder)
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("UPDATE experiments SET artifact_location = ?", [str(folder / "mlruns" / "0")])
    return MlflowClient(f"sqlite:///{path}")


@contextmanager
def inside(folder):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        yield


def children(client, run_id):
    experiment = client.get_run(run_id).info.experiment_id
    condition = f"tags.mlflow.parentRunId = '{run_id}'"
    return client.search_runs([experiment], condition, order_by=["attributes.start_time ASC"])


def artifacts(client, run_id, path=None):
    """The paths of a run's files."""
    found = client.list_artifacts(run_id, path)
    return [
        name for one in found for name in (artifacts(client, run_id, one.path) if one.is_dir else [one.path])
    ]


def wait_for(condition, process):
    """Poll until the condition gives a value, while the process that should bring it about is alive."""
    for _ in range(6000):
        if value := condition():
            return value
        assert process.poll() is None, "the process ended first"
        time.sleep(0.05)
    raise TimeoutError


@contextmanager
def server(folder):
    """Serve the folder's store on loopback, and yield the address."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    address = f"http://127.0.0.1:{port}"
    command = [sys.executable, "-m", "mlflow", "server", "--host", "127.0.0.1", "--port", str(port)]
    command += ["--workers", "1", "--backend-store-uri", f"sqlite:///{folder}/mlflow.db"]
    light = os.environ | {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false", "MLFLOW_DISABLE_TELEMETRY": "true"}
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}

    def answers():
        with suppress(OSError), urllib.request.urlopen(f"{address}/health"):
            return True

    with subprocess.Popen(command, cwd=folder, env=light, start_new_session=True, **quiet) as process:
        try:
            wait_for(answers, process)
            yield address
        finally:
            os.killpg(process.pid, signal.SIGKILL)


@contextmanager
def mock_server(answer):
    """A server on loopback. `answer(method, path)` gives the status, the headers and the body."""

    class Handler(BaseHTTPRequestHandler):
        def respond(self):
            self.rfile.read(int(self.headers.get("Content-Length", 0)))
            status, headers, body = answer(self.command, self.path)
            self.send_response(status)
            for name, value in ({"Content-Length": len(body)} | headers).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(b"" if self.command == "HEAD" else body)

        do_GET = do_HEAD = do_POST = respond

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as mock:
        Thread(target=mock.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{mock.server_port}"
        finally:
            mock.shutdown()
