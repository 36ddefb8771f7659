"""Each private part of a library that we lean on. A failure here says that an upgrade has changed one."""

import re
from pathlib import Path

import numpy as np
import pytest

from gtsense.tracking import internals
from tests.conftest import ROOT


def test_keras_adam_keeps_its_moments_where_the_fused_one_looks():
    from gtsense.training.adam import FusedAdam
    from gtsense.training.backend import keras, tf

    results = []
    for optimizer in (FusedAdam(0.1), keras.optimizers.Adam(0.1)):
        weights = [keras.Variable(np.float32([1, -2])), keras.Variable(np.float32([3]))]
        for _ in range(3):
            optimizer.apply([tf.sin(weight.value) for weight in weights], weights)
        results.append(np.hstack([variable.numpy() for variable in (*weights, *optimizer.variables)]))
    assert results[0] == pytest.approx(results[1], abs=1e-4)


def test_numpy_tells_whether_the_processor_has_bfloat16():
    from gtsense.training import processor

    assert "AVX512BF16" in processor.__cpu_features__
    if Path("/proc/cpuinfo").exists():
        assert processor.has_bfloat16() == ("avx512_bf16" in Path("/proc/cpuinfo").read_text())


def test_mlflow_deletes_artifacts(tmp_path):
    for name in ("kept", "dropped"):
        (tmp_path / name).mkdir()
    internals.delete_artifacts(str(tmp_path), "dropped")
    assert [path.name for path in tmp_path.iterdir()] == ["kept"]


def test_mlflows_private_modules_are_imported_in_one_file():
    """`test_project.py` and `test_store_faults.py` cover its patched command and its tables."""
    private = re.compile(r"(from|import) mlflow\.(utils|store|projects\.|tracking\._)")
    users = [path.name for path in (ROOT / "gtsense").rglob("*.py") if private.search(path.read_text())]
    assert users == ["internals.py"]
