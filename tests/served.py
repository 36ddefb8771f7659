"""Stored models and the light install, with no more libraries than they ask for."""

import json
import os
import signal
import socket
import subprocess
import sys
import urllib.error
import urllib.request
from contextlib import contextmanager, suppress
from functools import cache
from importlib.metadata import packages_distributions, requires
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.stores import wait_for

_providers = cache(packages_distributions)

SERVE = """
import json
sys.path.insert(0, sys.argv[1] + "/code")  # or MLflow's plugins would import the installed one
import mlflow.pyfunc, pandas
model = mlflow.pyfunc.load_model(sys.argv[1])
assert sys.modules["gtsense"].__file__.startswith(sys.argv[1])
print(json.dumps([model.predict(pandas.DataFrame([row])).iloc[0].to_dict() for row in json.loads(sys.argv[2])]))
"""


def python_with_only(requirements, script, *arguments):
    """Run a script that can import only what installing the requirements brings."""
    brought, waiting = {"gtsense"}, list(requirements)
    while waiting:
        needed = Requirement(waiting.pop())
        name = canonicalize_name(needed.name)
        if name not in brought and (not needed.marker or needed.marker.evaluate({"extra": ""})):
            brought.add(name)
            waiting += requires(name) or []
    hidden = [it for it, names in _providers().items() if brought.isdisjoint(map(canonicalize_name, names))]
    script = f"import sys; sys.modules.update(dict.fromkeys({hidden}))\n{script}"
    return subprocess.run(
        [sys.executable, "-Bc", script, *map(str, arguments)], capture_output=True, text=True
    )


def served_alone(folder, *rows):
    """The model's answer to each row, on its own code and requirements."""
    requirements = Path(folder, "requirements.txt").read_text().splitlines()
    result = python_with_only(requirements, SERVE, Path(folder).absolute(), json.dumps(rows))
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


@contextmanager
def model_server(model, manager, environment):
    """`mlflow models serve` on loopback. Yields a function that posts records, and gives the status and the answer."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [Path(sys.executable).with_name("mlflow"), "models", "serve", "-m", model]
    command += ["--env-manager", manager, "--host", "127.0.0.1", "--port", str(port)]

    def answers():
        with suppress(OSError), urllib.request.urlopen(f"http://127.0.0.1:{port}/ping"):
            return True

    def post(*records, body=None, **params):
        body = body or json.dumps({"dataframe_records": records, "params": params}).encode()
        headers = {"Content-Type": "application/json"}
        request = urllib.request.Request(f"http://127.0.0.1:{port}/invocations", body, headers)
        try:
            with urllib.request.urlopen(request) as answer:
                return answer.status, json.load(answer)
        except urllib.error.HTTPError as error:
            return error.code, json.load(error)

    with subprocess.Popen(command, env=environment, start_new_session=True) as server:
        try:
            wait_for(answers, server)
            yield post
        finally:
            os.killpg(server.pid, signal.SIGKILL)
