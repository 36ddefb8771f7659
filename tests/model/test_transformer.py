import json
import os
import shutil
import subprocess
import sys

import ml_dtypes
import numpy as np
import pytest
from safetensors.numpy import save_file

from gtsense import GtsenseError, Relation, load
from gtsense.core.settings import NetworkSettings, Settings
from gtsense.corpora import load_corpus
from gtsense.model.features.encoders.transformer import Transformer
from gtsense.model.features.resources import Resources
from gtsense.model.features.text.v1 import normalise
from gtsense.model.features.transformer import weights
from gtsense.model.features.transformer.weights import EncoderFiles
from gtsense.model.model import Model
from gtsense.training.featurize import featurize
from tests.conftest import ROOT
from tests.tiny import tiny_settings, train_bundle, write_encoder

TEXTS = [normalise(Relation.from_text("The tap dripped.", "We slept badly.", word)) for word in (None, "so")]


@pytest.fixture
def encoder(tmp_path, monkeypatch):
    monkeypatch.setenv("GTSENSE_CACHE", str(tmp_path / "cache"))
    return write_encoder(tmp_path / "tiny")


def transformer(folder, int8=False, layers=(1, 3)):
    settings = NetworkSettings(layers=layers, int8=int8)
    return Transformer(settings, Resources(), pretrained=EncoderFiles.in_folder(folder))


def states(folder, **settings):
    encoder = transformer(folder, **settings)
    return encoder.encode(encoder.read(TEXTS))


def test_the_slot_is_the_connective_or_a_mask_and_a_users_mask_stays_text(encoder):
    tokenizer = transformer(encoder).tokenizer
    (masked, slot), (plain, last) = transformer(encoder).read(TEXTS)
    assert (masked[slot], plain[last - 2 : last + 1]) == (4, tokenizer.subwords(" so"))
    assert 4 not in tokenizer.subwords("a <mask> b")


def test_int8_stays_close_to_float32(encoder):
    exact, rough = (states(encoder, int8=int8) for int8 in (False, True))
    assert 0 < np.abs(exact - rough).mean() < 0.05 * exact.std()


def test_the_graph_is_built_once_by_racing_processes_after_a_killed_one(encoder, tmp_path):
    draft = tmp_path / "cache" / "encoders" / f"{transformer(encoder).key}.draft"
    draft.mkdir(parents=True)
    (draft / "encoder.onnx").write_text("half")
    script = (
        "import logging, pathlib, sys; logging.basicConfig(level='INFO')\n"
        "from tests.model.test_transformer import *\n"
        "print(states(pathlib.Path(sys.argv[1])).tolist())"
    )
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, "cwd": ROOT}
    racers = [subprocess.Popen([sys.executable, "-c", script, encoder], **pipes) for _ in range(2)]
    outputs, logs = zip(*(racer.communicate() for racer in racers), strict=True)
    assert "".join(logs).count("Building") == 1
    assert [*map(json.loads, outputs)] == [states(encoder).tolist()] * 2


def test_no_network_and_no_cache_names_the_ways_out(gtsense, tmp_path):
    offline = {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path), "GTSENSE_CACHE": str(tmp_path)}
    result = gtsense(
        "predict", ROOT / "examples/relations.json", "out.json", status=1, env=os.environ | offline
    )
    assert "unreachable" in result.stderr and "builtin:fast" in result.stderr and "--encoder" in result.stderr
    assert not (tmp_path / "out.json").exists()


def test_a_folder_with_other_weights_is_refused(encoder, monkeypatch):
    monkeypatch.setenv("GTSENSE_ENCODER", str(encoder))
    with pytest.raises(GtsenseError, match="does not hold FacebookAI/roberta-base"):
        load("builtin:accurate").classifier.prepare()


def test_the_variable_stands_in_for_the_presets_encoder_and_never_for_the_users(
    encoder, tmp_path, monkeypatch
):
    corpus, mine = load_corpus("sample"), write_encoder(tmp_path / "mine", seed=1)
    monkeypatch.setenv("GTSENSE_ENCODER", str(encoder))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    assert featurize(corpus, tiny_settings("accurate", Settings().transformer)).pretrained.folder == encoder
    assert featurize(corpus, tiny_settings("accurate", mine)).pretrained.folder == mine
    with pytest.raises(GtsenseError, match="example/mine at revision main is not cached"):
        featurize(corpus, tiny_settings("accurate", "example/mine"))
    with pytest.raises(GtsenseError, match="example/mine at revision first is not cached"):
        EncoderFiles(EncoderFiles.in_folder(mine).digest, name="example/mine@first").locate()


def test_the_encoder_and_the_cache_can_be_given_as_arguments(encoder, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("GTSENSE_ENCODER", str(encoder))
        bundle = train_bundle(
            load_corpus("sample"), tiny_settings("accurate", Settings().transformer), tmp_path
        )
    [built] = Model(bundle, encoder=encoder, cache=tmp_path / "other").classifier.prepare()
    assert built.is_relative_to(tmp_path / "other")


def test_a_tokenizers_own_padding_and_truncation_are_switched_off(encoder, tmp_path):
    other = shutil.copytree(encoder, tmp_path / "other")
    padding = {
        "strategy": {"Fixed": 99},
        "pad_id": 1,
        "pad_type_id": 0,
        "pad_token": "<pad>",
        "direction": "Right",
    }
    switches = {"padding": padding, "truncation": {"max_length": 4, "strategy": "LongestFirst", "stride": 0}}
    (other / "tokenizer.json").write_text(
        json.dumps(json.loads((other / "tokenizer.json").read_text()) | switches)
    )
    assert transformer(other).read(TEXTS) == transformer(encoder).read(TEXTS)


def test_weights_in_bfloat16_are_read(encoder, tmp_path):
    other = shutil.copytree(encoder, tmp_path / "other")
    halved = {name: array.astype(ml_dtypes.bfloat16) for name, array in weights.read_weights(encoder).items()}
    save_file(halved, other / "model.safetensors")
    script = "import sys; from pathlib import Path; from gtsense.model.features.transformer.weights import read_weights"
    subprocess.run([sys.executable, "-c", f"{script}; read_weights(Path(sys.argv[1]))", other], check=True)
    assert 0 < np.abs(states(other) - states(encoder)).max() < 0.1


def test_layers_beyond_the_encoder_are_refused(encoder):
    with pytest.raises(GtsenseError, match="layers 1 to 3"):
        states(encoder, layers=(8,))


@pytest.mark.slow
def test_the_graph_matches_the_reference_values_of_roberta_base(shared):
    from tokenizers import Tokenizer

    cases = json.loads((shared / "data" / "roberta-base-reference.json").read_text())["cases"]
    folder = weights.pinned(Settings().transformer)[1].locate()
    expected = np.array([case["hidden"]["8"] + case["hidden"]["12"] for case in cases])
    graph = transformer(folder, layers=(8, 12))
    whole = Tokenizer.from_file(str(folder / "tokenizer.json")).compile()
    for case in cases:
        assert list(whole.encode(case["text"]).ids) == case["ids"]
        assert "<mask>" in case["text"] or graph.tokenizer.subwords(case["text"]) == case["ids"][1:-1]
    assert np.abs(graph.encode([(case["ids"], case["position"]) for case in cases]) - expected).max() < 1e-3
