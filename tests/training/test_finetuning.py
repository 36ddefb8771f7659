"""The `finetuned` preset, with a tiny encoder."""

import dataclasses
import logging
import signal
import subprocess
import sys
from pathlib import Path

import mlflow
import numpy as np
import pandas as pd
import pytest
from msgspec.structs import replace

from gtsense import GtsenseError, load, read_relations
from gtsense.core.cache import cache_root
from gtsense.corpora import load_corpus
from gtsense.model.features.transformer.weights import read_weights
from gtsense.training.dataset import featurize
from gtsense.training.fitting import fit_component
from gtsense.workflows.options import Options
from gtsense.workflows.train import train
from gtsense.workflows.tune import tune
from tests.conftest import ROOT
from tests.stores import new_store
from tests.tiny import tiny_changes, tiny_settings, train_bundle, write_encoder


@pytest.fixture(scope="module")
def corpus():
    return load_corpus("sample")


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    return write_encoder(tmp_path_factory.mktemp("encoder") / "tiny")


def test_it_changes_only_the_chosen_layers_and_needs_no_inserted_connectives(corpus, encoder, tmp_path):
    parts = {name: [replace(it, inserted="") for it in part] for name, part in corpus.parts.items()}
    settings = tiny_settings("finetuned", encoder, **{"non_explicit.trained_layers": 1})
    bundle = train_bundle(dataclasses.replace(corpus, parts=parts, digest="bare"), settings, tmp_path)
    before, after = read_weights(encoder), read_weights(bundle / "non_explicit" / "encoder")
    changed = {name.rsplit(".", 1)[0][:15] for name in after if not np.array_equal(before[name], after[name])}
    assert changed == {"encoder.layer.2", "lm_head.dense", "lm_head.layer_n"}


@pytest.mark.slow
def test_it_goes_on_after_a_kill_as_if_unbroken(corpus, encoder, caplog):
    script = (
        "import os, sys\n"
        "from gtsense.corpora import load_corpus\n"
        "from gtsense.training.dataset import featurize\n"
        "from gtsense.training.fitting import fit_component\n"
        "from tests.tiny import tiny_changes, tiny_settings\n"
        "settings = tiny_settings('finetuned', sys.argv[1], epochs=3)\n"
        "dataset = featurize(load_corpus('sample'), settings)\n"
        "fit_component(dataset, 'non_explicit', settings, None, lambda epoch: os.kill(os.getpid(), 9))"
    )
    assert subprocess.run([sys.executable, "-c", script, encoder], cwd=ROOT).returncode == -signal.SIGKILL
    settings = tiny_settings("finetuned", encoder, epochs=3)
    dataset, resumed, unbroken = featurize(corpus, settings), [], []
    with caplog.at_level(logging.INFO):
        fit_component(dataset, "non_explicit", settings, None, resumed.append)
        fit_component(dataset, "non_explicit", settings, None, unbroken.append)
    assert caplog.text.count("checkpoint after epoch 1") == 1
    assert resumed == unbroken


@pytest.mark.slow
def test_a_late_failure_costs_neither_network_an_epoch(corpus, encoder, tmp_path, caplog):
    new_store(tmp_path)
    options = Options(preset="finetuned", set=tiny_changes(encoder) | {"trained_layers": 1, "epochs": 1})
    with pytest.MonkeyPatch.context() as patch, pytest.raises(GtsenseError, match="store the model"):
        patch.setattr(mlflow, "register_model", lambda *_, **__: Path("nowhere/file").touch())
        train(options)
    with caplog.at_level(logging.INFO):
        train(options)
    assert caplog.text.count("checkpoint after epoch 1") == 2
    assert not list((cache_root() / "checkpoints").iterdir())


def test_a_sweep_registers_its_trained_weights_for_mlflow_to_load(encoder, tmp_path, monkeypatch):
    new_store(tmp_path)
    flags = {
        "preset": "finetuned",
        "set": tiny_changes(encoder) | {"epochs": 1},
        "output": tmp_path / "bundle",
    }
    swept = tune(flags | {"trials": 2, "network": "non_explicit"})
    trials = swept.searches["non_explicit"].trials
    assert len({trial.point["encoder_rate"] for trial in trials if trial.trained}) == 2

    monkeypatch.setattr(sys, "path", list(sys.path))  # MLflow puts the model's code first
    monkeypatch.setenv("GTSENSE_CACHE", str(tmp_path / "cache"))
    pairs = ROOT / "examples" / "pairs.csv"
    served = mlflow.pyfunc.load_model(swept.released.model).predict(pd.read_csv(pairs, dtype=str))
    expected = load(tmp_path / "bundle").predict(read_relations(pairs))
    assert list(served.confidence) == pytest.approx([prediction.confidence for prediction in expected])
