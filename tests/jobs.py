"""Inputs, models and background processes for the tests of prediction."""

import json
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import msgspec
import pytest

from gtsense.model.bundle import read_manifest, write_manifest
from gtsense.workflows.loading import BUILTIN
from gtsense.workflows.predict import Predict, PredictOptions

EXAMPLES = Path(__file__).parent.parent / "examples"
FAST = ("--model", "builtin:fast")
EARLIER = '{"predicted_sense": "of an earlier job"}\n'
CLAUSES = ("the tide turned", "we moored", "it rained", "nobody came", "prices fell", "she left", "I slept")
CONNECTIVES = ("because", "", "but", "after", "", "if")


def conll_line(number):
    def span(text, start):
        return {"RawText": text, "TokenList": list(range(start, start + len(text.split())))}

    relation = {
        "DocID": "log",
        "ID": number,
        "Arg1": span(CLAUSES[number % 7], 0),
        "Connective": span(CONNECTIVES[number % 6], 4),
        "Arg2": span(CLAUSES[number // 7 % 7], 5),
    }
    return json.dumps(relation) + "\n"


def write_conll(path, count, bad=()):
    """Relations with the IDs 1 to count. Those on the `bad` lines are cut short."""
    lines = (conll_line(n)[:30] + "\n" if n in bad else conll_line(n) for n in range(1, count + 1))
    Path(path).write_text("".join(lines))
    return Path(path)


def json_lines(text):
    return [json.loads(line) for line in text.splitlines()]


def altered_bundle(folder, settings=(), **fields):
    """The fast model under another manifest."""
    shutil.copytree(BUILTIN / "fast", folder)
    manifest = read_manifest(Path(folder))
    changed = manifest.settings.changed(dict(settings))
    write_manifest(Path(folder), msgspec.structs.replace(manifest, settings=changed, **fields))
    return folder


def predict_job(source, target, model="builtin:fast", skip=False, **flags):
    options = PredictOptions(
        str(source), str(target), str(model), on_error="skip" if skip else "fail", **flags
    )
    return options.job(Predict(options))


def write_parses(path, documents):
    Path(path).write_text(json.dumps({name: {"sentences": []} for name in documents}))


@contextmanager
def started(*arguments, **options):
    command = [sys.executable, "-m", "gtsense", "predict", *map(str, arguments)]
    with subprocess.Popen(command, **{"stderr": subprocess.PIPE, "text": True} | options) as process:
        try:
            yield process
        finally:
            process.kill()


def until(condition):
    for _ in range(12_000):
        if value := condition():
            return value
        time.sleep(0.01)
    raise TimeoutError


def register_fast(folder):
    """Make the fast model the champion of a new store. Returns the store's URI and a copy of the model."""
    import mlflow

    from gtsense.tracking.pyfunc import log_model
    from tests.stores import inside, new_store

    client = new_store(folder)
    with inside(folder), pytest.MonkeyPatch.context() as patch:
        patch.setenv("MLFLOW_TRACKING_URI", client.tracking_uri)
        with mlflow.start_run():
            version = mlflow.register_model(log_model(BUILTIN / "fast"), "gtsense").version
        client.set_registered_model_alias("gtsense", "champion", version)
        copy = mlflow.artifacts.download_artifacts("models:/gtsense@champion", dst_path=str(folder / "copy"))
    return client.tracking_uri, Path(copy)
