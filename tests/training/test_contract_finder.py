"""The rules that every model obeys, for the finder: with an encoder and without."""

import json
import os
import shutil
import subprocess
import sys

import numpy as np
import pytest
from msgspec.structs import replace

from gtsense import Relation, load
from gtsense.corpora import load_corpus
from gtsense.model.features.encoders.transformer import Transformer
from gtsense.model.finder.arguments import possible
from gtsense.text.passages import passages
from tests.tiny import tiny_settings, train_bundle, write_documents, write_encoder

CHANGES = {"epochs": 1, "finder.epochs": 6, "finder.batch_size": 1, "finder.learning_rate": 0.02}


@pytest.fixture(scope="module")
def documents(tmp_path_factory):
    return write_documents(tmp_path_factory.mktemp("documents"))


@pytest.fixture(scope="module")
def texts(documents):
    return [path.read_text() for path in sorted(documents.glob("dev/text/*.txt"))]


@pytest.fixture(
    scope="module",
    params=["accurate", *(pytest.param(it, marks=pytest.mark.slow) for it in ("fast", "finetuned"))],
)
def settings(request, tmp_path_factory):
    return tiny_settings(request.param, write_encoder(tmp_path_factory.mktemp("encoder") / "tiny"), **CHANGES)


@pytest.fixture(scope="module")
def trained(documents, settings, tmp_path_factory):
    """The bundle, and the training that made its finder."""
    from gtsense.training.finder.trainer import FinderTrainer

    learn, trainings = FinderTrainer.train_epoch, []
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(
            FinderTrainer, "train_epoch", lambda self, epoch: trainings.append(self) or learn(self, epoch)
        )
        return train_bundle(
            load_corpus(str(documents)), settings, tmp_path_factory.mktemp("trained")
        ), trainings[-1]


def rows(model, texts):
    return [[relation.row() for relation in document] for document in model.parse(texts)]


def test_even_a_tiny_finder_learns_connectives(trained, texts):
    found = {row["connective"].lower() for document in rows(load(trained[0]), texts) for row in document}
    assert {"because", "but"} <= found and not {"the", "a"} & found


def test_the_graphs_agree_with_the_trained_keras_networks(trained, texts):
    bundle, training = trained
    stored, (passage,) = load(bundle).parser().stored, passages(texts[0])
    encoded = stored.encoder.encode_words(stored.encoder.read_words(passage))
    anchors, cuts = np.array([0, 9, len(passage.forms) - 2]), np.ones(len(passage.forms), bool)
    outputs = []
    for finder in (stored.finder, training.finder()):
        tagged = finder.tag(passage, encoded)
        around, scores = finder.score_runs(tagged, anchors, anchors != 9, cuts)
        outputs.append((tagged.tags, scores[np.stack(possible(around, anchors != 9), axis=1)]))
    # The graphs hold their weights in 16 bits.
    assert np.abs(outputs[0][0] - outputs[1][0]).max() < 0.005
    assert np.abs(outputs[0][1] - outputs[1][1]).max() < 0.05


def test_padding_changes_no_word(trained):
    networks, features = trained[1].networks, np.random.default_rng(0).integers(9, size=(2, 12, 7))
    encoded = np.random.default_rng(0).normal(size=(2, 12, 32))
    padded = networks.tag(features, np.array([12, 5]), encoded)[0][1, :5]
    assert np.allclose(
        padded, networks.tag(features[1:, :5], np.array([5]), encoded[1:, :5])[0][0], atol=1e-4
    )


def test_a_document_parses_alike_alone_elsewhere_and_without_tensorflow(trained, texts, tmp_path):
    moved = shutil.copytree(trained[0], tmp_path / "another folder")
    script = (
        "import json, sys, gtsense\n"
        "print(json.dumps([it.row() for it in gtsense.load(sys.argv[1]).parse(sys.stdin.read())]))\n"
        "assert not {'tensorflow', 'keras', 'torch', 'mlflow'} & set(sys.modules)"
    )
    fresh = os.environ | {"GTSENSE_CACHE": str(tmp_path / "cache")}
    alone = subprocess.check_output(
        [sys.executable, "-c", script, moved], input=texts[-1], env=fresh, text=True
    )
    assert json.loads(alone) == json.loads(json.dumps(rows(load(trained[0]), texts)[-1])) != []


@pytest.mark.slow
def test_training_repeats_whatever_test_and_the_inserted_connectives_hold(
    trained, documents, settings, texts, tmp_path
):
    changed = shutil.copytree(documents, tmp_path / "changed")
    shutil.rmtree(changed / "test")
    path = changed / "train" / "relations.jsonl"
    path.write_text(path.read_text().replace('{"doc"', '{"inserted": "unless", "doc"'))
    again = train_bundle(load_corpus(str(changed)), settings, tmp_path)
    assert rows(load(again), texts) == rows(load(trained[0]), texts)


def test_shortcuts_spare_the_encoder_all_but_the_doubtful_relations(trained, texts, monkeypatch):
    model, read = load(trained[0]), []
    if not model.manifest.settings.shortcuts.one_pass:
        pytest.skip("needs an encoder")
    encode = Transformer.encode
    monkeypatch.setattr(
        Transformer,
        "encode",
        lambda self, inputs, parallel_map: read.extend(inputs) or encode(self, inputs, parallel_map),
    )

    def pairs_read(work, **shortcuts):
        changes = {f"shortcuts.{key}": value for key, value in shortcuts.items()}
        stored = model.classifier.manifest
        model.classifier.manifest = replace(stored, settings=stored.settings.changed(changes))
        read.clear()
        return len(list(work())), len(read)

    none, some, every = (pairs_read(lambda: model.parse(texts[-1]), reread=it) for it in (0, 0.4, 1 - 1e-7))
    assert none[1] == 0 < some[1] < every[1] and every[1] >= every[0] > 0
    relations = [Relation.from_text("We left", "it rained", it) for it in ("because", "whereinto", None)]
    assert [pairs_read(lambda: model.predict(relations), settled=it)[1] for it in (0.01, 0.6, 1 - 1e-7)] == [
        1,
        2,
        3,
    ]


def test_the_finder_holds_no_sentence(trained, documents):
    stored = b" ".join(path.read_bytes() for path in (trained[0] / "finder").iterdir())
    openings = [" ".join(path.read_text().split()[:3]).encode() for path in documents.glob("train/text/*")]
    assert openings and not [opening for opening in openings if opening in stored]
