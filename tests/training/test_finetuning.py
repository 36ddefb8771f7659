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

from gtsense import GtsenseError, load, read_relations
from gtsense.core.cache import cache_root
from gtsense.corpora import load_corpus
from gtsense.model.features.encoders.transformer import Transformer
from gtsense.model.features.resources import Resources
from gtsense.training.featurize import featurize
from gtsense.training.fitting import build_trainer
from gtsense.workflows.options import Options
from gtsense.workflows.train import train
from gtsense.workflows.tune import tune
from tests.conftest import ROOT
from tests.stores import new_store
from tests.tiny import tiny_changes, tiny_settings, write_documents, write_encoder


@pytest.fixture(scope="module")
def corpus():
    return load_corpus("sample")


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    return write_encoder(tmp_path_factory.mktemp("encoder") / "tiny")


def test_the_merged_graph_gives_the_states_of_the_trained_keras_layers(corpus, encoder, tmp_path):
    settings = tiny_settings("finetuned", encoder, int8=False, layers=[2, 3])
    settings = settings.changed({"adapters.frozen_layers": 1, "adapters.learning_rate": 0.05})
    dataset = featurize(corpus, settings.changed({"adapters.rank": 0}))
    trainer = build_trainer(dataset, "adapters", settings)
    trainer.train_epoch(1)
    trainer.export(tmp_path, 1.0)
    adapters = tmp_path / "adapters.safetensors"

    before, after = (dataclasses.replace(dataset.pretrained, adapters=it) for it in (None, adapters))
    plain, merged = before.read()[1], after.read()[1]
    changed = {name for name in plain if not np.array_equal(plain[name], merged[name])}
    assert {name[:15] for name in changed} == {"encoder.layer.1", "encoder.layer.2"}

    batch = next(it for it in trainer.batches(1, np.random.default_rng(0)) if it.task == "explicit")
    trained = trainer.encode("explicit", trainer.inputs(batch, None)).numpy()[:, 0]
    frozen, adapted = (
        Transformer(settings.explicit, Resources(), pretrained=it).encode([one for _, one in batch.examples])
        for it in (before, after)
    )
    assert (
        np.abs(adapted - trained).mean() < 0.02 < 0.2 < np.abs(frozen - trained).mean()
    )  # Keras has 16 bits


def test_adapters_need_a_transformer(corpus):
    with pytest.raises(GtsenseError, match="encoder=transformer"):
        featurize(corpus, tiny_settings("fast", **{"adapters.rank": 4}))


@pytest.mark.slow
def test_it_goes_on_after_a_kill_as_if_unbroken(encoder, caplog, tmp_path, monkeypatch):
    documents = write_documents(tmp_path / "documents")
    script = (
        "import os, sys\n"
        "from gtsense.corpora import load_corpus\n"
        "from gtsense.training import fitting\n"
        "from gtsense.training.featurize import featurize\n"
        "from tests.tiny import tiny_settings\n"
        "fitting.report_epoch = lambda *_: os.kill(os.getpid(), 9)\n"
        "featurize(load_corpus(sys.argv[2]), tiny_settings('finetuned', sys.argv[1], **{'adapters.epochs': 2}))"
    )
    killed = subprocess.run([sys.executable, "-c", script, encoder, documents], cwd=ROOT)
    assert killed.returncode == -signal.SIGKILL
    inputs = load_corpus(str(documents)), tiny_settings("finetuned", encoder, **{"adapters.epochs": 2})
    with caplog.at_level(logging.INFO):
        resumed = featurize(*inputs)
        assert not list((cache_root() / "checkpoints").iterdir())
        monkeypatch.setenv("GTSENSE_CACHE", str(tmp_path / "cache"))
        unbroken = featurize(*inputs)
    assert caplog.text.count("checkpoint after epoch 1") == 1
    assert resumed.pretrained.key == unbroken.pretrained.key


@pytest.mark.slow
def test_a_late_failure_does_not_cost_the_adapters_and_the_run_has_their_curve(encoder, tmp_path, caplog):
    store = new_store(tmp_path)
    options = Options(preset="finetuned", set=tiny_changes(encoder) | {"epochs": 1}, seed=7)
    with caplog.at_level(logging.INFO):
        with pytest.MonkeyPatch.context() as patch, pytest.raises(GtsenseError, match="store the model"):
            patch.setattr(mlflow, "register_model", lambda *_, **__: Path("nowhere/file").touch())
            train(options)
        run = store.get_run(train(options).run_id)
    assert caplog.text.count("Training the encoder's adapters") == 1
    assert "adapters/dev_loss" in run.data.metrics


def test_a_sweep_registers_its_trained_weights_for_mlflow_to_load(encoder, tmp_path, monkeypatch):
    new_store(tmp_path)
    flags = {
        "preset": "finetuned",
        "set": tiny_changes(encoder) | {"epochs": 1},
        "output": tmp_path / "bundle",
    }
    swept = tune(flags | {"trials": 2, "network": "non_explicit"})
    trials = swept.searches["non_explicit"].trials
    assert len({trial.point["encoder_penalty"] for trial in trials if trial.trained}) == 2

    monkeypatch.setattr(sys, "path", list(sys.path))  # MLflow puts the model's code first
    monkeypatch.setenv("GTSENSE_CACHE", str(tmp_path / "cache"))
    pairs = ROOT / "examples" / "pairs.csv"
    served = mlflow.pyfunc.load_model(swept.released.model).predict(pd.read_csv(pairs, dtype=str))
    expected = load(tmp_path / "bundle").predict(read_relations(pairs))
    assert list(served.confidence) == pytest.approx([prediction.confidence for prediction in expected])
