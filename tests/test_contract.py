"""The seven rules that every model obeys, over every preset."""

import dataclasses
import json
import os
import random
import shutil
import subprocess
import sys
import zipfile

import numpy as np
import pytest
from msgspec.structs import replace

from gtsense import Relation, load, read_relations
from gtsense.corpora import load_corpus
from gtsense.features.examples import Examples, Surface, Tables
from gtsense.features.resources import Resources
from gtsense.features.text import normalise
from gtsense.settings import NETWORKS, PRESETS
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
def bundle(corpus, settings, tmp_path_factory):
    return train_bundle(corpus, settings, tmp_path_factory.mktemp("trained"))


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


def keras_probabilities(bundle, name, relations):
    """From the `.keras` network, and for a trained transformer from the Keras encoder too."""
    from gtsense.features.sequences import pad
    from gtsense.features.transformer import weights
    from gtsense.features.transformer.encoder import EncoderFiles, Transformer
    from gtsense.features.transformer.graph import Readout
    from gtsense.training import network  # noqa: F401  (registers its layer)
    from gtsense.training.backend import keras
    from gtsense.training.encoders import LstmEncoder
    from gtsense.training.roberta import Roberta

    manifest = load(bundle).manifest
    own, resources, rows = manifest.settings.network(name), Resources.load(bundle), np.arange(len(relations))
    texts = [normalise(relation) for relation in relations]
    tables = Tables.load(bundle / name / "tables.npz")
    inputs = Surface(Examples.extract(texts, own, resources), tables, own).batch(rows)
    if own.encoder == "lstm":
        inputs |= LstmEncoder(relations, resources.vocabulary, own).batch(rows)
    elif own.encoder == "transformer":
        folder, readout = bundle / manifest.encoders[name].folder, Readout.of(own)
        transformer = Transformer(EncoderFiles.in_folder(folder), readout)
        inputs["states"] = transformer(texts)
        if own.trained_layers:
            subwords, slots = zip(*map(transformer.tokenizer, texts), strict=True)
            roberta = Roberta(weights.read_weights(folder), weights.read_config(folder), readout, 0)
            inputs["states"] = roberta(pad(subwords, 1)[0], np.array(slots, np.int32)).numpy()
    return keras.saving.load_model(bundle / name / "network.keras")(inputs).numpy()


def test_the_bundle_agrees_with_keras_elsewhere_and_without_tensorflow(bundle, tmp_path):
    moved = shutil.copytree(bundle, tmp_path / "another folder")
    script = (
        "import json, sys, gtsense\n"
        "predictions = gtsense.load(sys.argv[1]).predict(gtsense.read_relations(sys.argv[2]))\n"
        "print(json.dumps([[*prediction.probabilities.values()] for prediction in predictions]))\n"
        "assert not {'tensorflow', 'keras', 'torch', 'mlflow'} & set(sys.modules)"
    )
    fresh = os.environ | {"GTSENSE_CACHE": str(tmp_path / "cache")}
    exported = np.array(
        json.loads(subprocess.check_output([sys.executable, "-c", script, moved, EXAMPLES], env=fresh))
    )
    relations = list(read_relations(EXAMPLES))
    for name in NETWORKS:
        rows = [row for row, relation in enumerate(relations) if relation.explicit == (name == "explicit")]
        expected = keras_probabilities(bundle, name, [relations[row] for row in rows])
        assert np.abs(exported[rows] - expected).max() < 1e-4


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
