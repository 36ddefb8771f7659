"""The seven rules that every model obeys, over every preset."""

import dataclasses
import json
import os
import pickle
import random
import shutil
import subprocess
import sys
import zipfile

import numpy as np
import pytest
from msgspec.structs import replace
from scipy.special import softmax

from gtsense import Relation, load, read_relations
from gtsense.core.settings import PRESETS
from gtsense.corpora import load_corpus
from gtsense.model.bundle import read_manifest
from gtsense.model.features.graphs import open_graph
from gtsense.training.featurize import featurize
from tests.conftest import ROOT
from tests.tiny import tiny_settings, train_bundle, write_encoder

EXAMPLES = ROOT / "examples" / "relations.json"


@pytest.fixture(scope="module")
def corpus():
    sample = load_corpus("sample")
    first, second, *rest = sample.parts["train"]
    train = [replace(first, senses=("Comparison",)), replace(second, senses=("Contingency.Cause",)), *rest]
    return dataclasses.replace(sample, parts=sample.parts | {"train": train}, digest="with partial senses")


@pytest.fixture(scope="module", params=sorted(path.stem for path in PRESETS.glob("*.yaml")))
def settings(request, tmp_path_factory):
    return tiny_settings(request.param, write_encoder(tmp_path_factory.mktemp("encoder") / "tiny"))


@pytest.fixture(scope="module")
def trained(corpus, settings, tmp_path_factory):
    """The bundle, and each Keras network's dev relations and probabilities as it was exported."""
    from gtsense.training.senses import SenseTrainer

    export, networks = SenseTrainer.export, {}

    def watched(training, folder, temperature):
        export(training, folder, temperature)
        relations = featurize(corpus, settings).splits[folder.name].relations
        expected = softmax(training.dev_logits() / temperature, axis=1)
        networks[folder.name] = [relations[row] for row in training.dev], expected

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(SenseTrainer, "export", watched)
        bundle = train_bundle(corpus, settings, tmp_path_factory.mktemp("trained"))
    if "gate" in networks:
        quick, (relations, full) = networks.pop("gate")[1], networks["explicit"]
        settled = quick.max(axis=1, keepdims=True) >= settings.shortcuts.settled
        assert 0 < settled.mean() < 1
        temperature = read_manifest(bundle).components["gate"].temperature
        networks["explicit"] = (
            relations,
            softmax(np.log(np.where(settled, quick, full)) / temperature, axis=1),
        )
    return bundle, [*networks.values()]


@pytest.fixture(scope="module")
def bundle(trained):
    return trained[0]


def probabilities(model, relations):
    return np.array([[*prediction.probabilities.values()] for prediction in model.predict(relations)])


def test_no_answer_leaks_into_a_prediction(bundle, tmp_path):
    lines = [json.loads(line) for line in EXAMPLES.read_text().splitlines()]
    assert any(line["Connective"]["RawText"] and not line["Connective"]["TokenList"] for line in lines)
    for line in lines:
        line.update(Sense=["Expansion.Exception"], Type="AltLex", ID=line["ID"] + 500, Linkers=["arg1_3"])
        if not line["Connective"]["TokenList"]:
            line["Connective"]["RawText"] = "unless"
    (tmp_path / "changed.json").write_text("".join(json.dumps(line) + "\n" for line in lines))
    model = load(bundle)
    changed = probabilities(model, read_relations(tmp_path / "changed.json"))
    assert np.array_equal(changed, probabilities(model, read_relations(EXAMPLES)))


def test_a_prediction_does_not_depend_on_its_neighbours(bundle, corpus):
    odd = [("", "", None), ("", "?", "but"), ("word " * 500, "other " * 500, None), ("雨", "\ud800", "因为")]
    relations = corpus.parts["dev"] + [Relation.from_text(*texts) for texts in odd]
    random.Random(0).shuffle(relations)
    model = load(bundle)
    alone = np.vstack([probabilities(model, [relation]) for relation in relations])
    assert np.abs(probabilities(model, relations) - alone).max() < 1e-4
    assert np.allclose(alone.sum(axis=1), 1, atol=1e-4)


def test_the_bundle_agrees_with_the_trained_keras_networks_elsewhere_and_without_tensorflow(
    trained, tmp_path
):
    bundle, networks = trained
    moved = shutil.copytree(bundle, tmp_path / "another folder")
    script = (
        "import json, pickle, sys, gtsense\n"
        "predictions = gtsense.load(sys.argv[1]).predict(pickle.load(sys.stdin.buffer))\n"
        "print(json.dumps([[*prediction.probabilities.values()] for prediction in predictions]))\n"
        "assert not {'tensorflow', 'keras', 'torch', 'mlflow'} & set(sys.modules)"
    )
    fresh = os.environ | {"GTSENSE_CACHE": str(tmp_path / "cache")}
    dev = pickle.dumps([relation for relations, _ in networks for relation in relations])
    exported = json.loads(
        subprocess.check_output([sys.executable, "-c", script, moved], input=dev, env=fresh)
    )
    assert len(networks) == 2
    assert np.abs(exported - np.vstack([expected for _, expected in networks])).max() < 1e-4


def test_the_stored_keras_network_agrees_with_the_exported_graph(bundle):
    from gtsense.training.backend import keras

    network, random = keras.saving.load_model(bundle / "explicit" / "network.keras"), np.random.default_rng(0)
    inputs = {
        name: random.uniform(1, 3, [size or 3 for size in tensor.shape]).astype(tensor.dtype)
        for name, tensor in network.input.items()
    }
    graph = {name: inputs[name] for name in ("features", "values", "prior")}
    if "states" in inputs:
        graph["encoded"] = inputs["states"]
    elif "arg1" in inputs:
        graph["encoded"] = keras.Model(network.input, network.get_layer("encoded").input)(inputs).numpy()
    (exported,) = open_graph(bundle / "explicit" / "network.onnx").run(None, graph)
    assert np.abs(exported - network(inputs).numpy()).max() < 1e-4


def test_training_repeats_whatever_the_test_part_holds(bundle, corpus, settings, tmp_path, monkeypatch):
    monkeypatch.setenv("GTSENSE_CACHE", str(tmp_path / "cache"))
    other = [replace(Relation.from_text("Quite unseen", "words here"), senses=("EntRel",))]
    again = train_bundle(
        dataclasses.replace(corpus, parts=corpus.parts | {"test": other}), settings, tmp_path
    )
    dev = corpus.parts["dev"]
    assert np.array_equal(probabilities(load(again), dev), probabilities(load(bundle), dev))


def test_the_output_passes_the_validator(bundle, gtsense):
    gtsense("predict", EXAMPLES, "out.json", "--model", bundle, "--probabilities")
    gtsense("validate", "out.json")
    assert "Comparison" not in load(bundle).senses


def test_the_bundle_holds_no_sentence_no_path_and_no_pickle(bundle, corpus, settings):
    contents = []
    for path in filter(lambda path: path.is_file(), bundle.rglob("*")):
        contents.append(path.read_bytes())
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                contents += map(archive.read, archive.namelist())
        if path.suffix == ".npz":
            assert all(array.dtype != object for array in np.load(path).values())
    words = b" ".join(contents).replace(b"\n", b" ")
    openings = {" ".join(relation.arg1.text.split()[:5]) for relation in corpus.parts["train"]}
    assert not [text for text in openings if text.count(" ") == 4 and text.encode() in words]
    assert os.path.dirname(settings.transformer).encode() not in words
