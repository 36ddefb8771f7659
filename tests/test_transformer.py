import json
import os
import subprocess
import sys

import numpy as np
import pytest

from gtsense import GtsenseError, Relation, load
from gtsense.features.text import normalise
from gtsense.features.transformer import weights
from gtsense.features.transformer.encoder import EncoderFiles, Transformer
from gtsense.features.transformer.graph import Readout
from gtsense.settings import Settings
from tests.conftest import ROOT
from tests.tiny import write_encoder

TEXTS = [normalise(Relation.from_text("The tap dripped.", "We slept badly.", word)) for word in (None, "so")]


@pytest.fixture
def encoder(tmp_path, monkeypatch):
    monkeypatch.setenv("GTSENSE_CACHE", str(tmp_path / "cache"))
    return write_encoder(tmp_path / "tiny")


def transformer(folder, int8=False):
    return Transformer(EncoderFiles.in_folder(folder), Readout((1, 3), int8=int8))


def test_the_slot_is_the_connective_or_a_mask_and_a_users_mask_stays_text(encoder):
    tokenizer = transformer(encoder).tokenizer
    (masked, slot), (plain, last) = map(tokenizer, TEXTS)
    assert (masked[slot], plain[last - 2 : last + 1]) == (4, tokenizer.subwords(" so"))
    assert 4 not in tokenizer.subwords("a <mask> b")


def test_int8_stays_close_to_float32(encoder):
    exact, rough = (transformer(encoder, int8)(TEXTS) for int8 in (False, True))
    assert 0 < np.abs(exact - rough).mean() < 0.05 * exact.std()


def test_the_graph_is_built_once_by_racing_processes_after_a_killed_one(encoder, tmp_path):
    draft = tmp_path / "cache" / "encoders" / f"{transformer(encoder).key}.draft"
    draft.mkdir(parents=True)
    (draft / "encoder.onnx").write_text("half")
    script = (
        "import logging, pathlib, sys; logging.basicConfig(level='INFO')\n"
        "from tests.test_transformer import *\n"
        "print(transformer(pathlib.Path(sys.argv[1]))(TEXTS).tolist())"
    )
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, "cwd": ROOT}
    racers = [subprocess.Popen([sys.executable, "-c", script, encoder], **pipes) for _ in range(2)]
    outputs, logs = zip(*(racer.communicate() for racer in racers), strict=True)
    assert "".join(logs).count("Building") == 1
    assert [*map(json.loads, outputs)] == [transformer(encoder)(TEXTS).tolist()] * 2


def test_no_network_and_no_cache_names_the_ways_out(gtsense, tmp_path):
    offline = {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path), "GTSENSE_CACHE": str(tmp_path)}
    result = gtsense(
        "predict", ROOT / "examples/relations.json", "out.json", status=1, env=os.environ | offline
    )
    assert "builtin:fast" in result.stderr and "--encoder" in result.stderr
    assert not (tmp_path / "out.json").exists()


def test_a_folder_with_other_weights_is_refused(encoder, monkeypatch):
    monkeypatch.setenv("GTSENSE_ENCODER", str(encoder))
    with pytest.raises(GtsenseError, match="does not hold FacebookAI/roberta-base"):
        load("builtin:accurate").prepare()


def test_layers_beyond_the_encoder_are_refused(encoder):
    with pytest.raises(GtsenseError, match="layers 1 to 3"):
        Transformer(EncoderFiles.in_folder(encoder), Readout((8,)))(TEXTS)


@pytest.mark.slow
def test_both_encoders_match_the_reference_values_of_roberta_base(shared):
    from tokenizers import Tokenizer

    from gtsense.features.sequences import pad
    from gtsense.training.roberta import Roberta

    cases = json.loads((shared / "data" / "roberta-base-reference.json").read_text())["cases"]
    folder, readout = weights.hub_folder(Settings().transformer), Readout((8, 12))
    expected = np.array([case["hidden"]["8"] + case["hidden"]["12"] for case in cases])
    graph = Transformer(EncoderFiles.in_folder(folder), readout)
    whole = Tokenizer.from_file(str(folder / "tokenizer.json")).compile()
    for case in cases:
        assert list(whole.encode(case["text"]).ids) == case["ids"]
        assert "<mask>" in case["text"] or graph.tokenizer.subwords(case["text"]) == case["ids"][1:-1]
    assert np.abs(graph.states([(case["ids"], case["position"]) for case in cases]) - expected).max() < 1e-3
    roberta = Roberta(weights.read_weights(folder), weights.read_config(folder), readout, 0)
    slots = np.array([case["position"] for case in cases], np.int32)
    assert np.abs(roberta(pad([case["ids"] for case in cases], 1)[0], slots).numpy() - expected).max() < 1e-3
