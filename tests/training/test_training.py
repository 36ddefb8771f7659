import dataclasses
import logging

import numpy as np
import pytest

from gtsense import load
from gtsense.corpora import load_corpus
from gtsense.model.features.groups import GROUPS
from gtsense.training.backend import keras, tf
from gtsense.training.batches import batches, split_rows
from gtsense.training.calibration import calibrate
from gtsense.training.featurize import featurize
from gtsense.training.fitting import fit_component
from gtsense.training.lstm import FusedBidirectional
from gtsense.training.progress import Diverged
from tests.tiny import tiny_settings, train_bundle


@pytest.fixture(scope="module")
def corpus():
    return load_corpus("sample")


@pytest.mark.parametrize("return_sequences", [True, False])
def test_the_fused_lstm_is_keras_own_on_unpadded_input(return_sequences):
    words = np.random.default_rng(0).normal(size=(2, 6, 3)).astype(np.float32)
    fused, plain = (
        kind(keras.layers.LSTM(4, return_sequences=return_sequences))
        for kind in (FusedBidirectional, keras.layers.Bidirectional)
    )
    padded = fused(words, np.array([6, 2], np.int32)).numpy()[1]
    plain.build(words.shape)
    plain.set_weights(fused.get_weights())
    assert np.allclose(padded[:2] if return_sequences else padded, plain(words[1:, :2])[0], atol=1e-5)


def test_the_fused_lstm_has_the_gradients_of_keras_own():
    words = tf.constant(np.random.default_rng(0).normal(size=(2, 6, 3)), tf.float32)
    fused, plain = (
        kind(keras.layers.LSTM(4, return_sequences=True))
        for kind in (FusedBidirectional, keras.layers.Bidirectional)
    )
    fused.build(words.shape)
    plain.build(words.shape)
    plain.set_weights(fused.get_weights())
    gradients = []
    for layer, lengths in ((fused, [np.array([6, 6], np.int32)]), (plain, [])):
        with tf.GradientTape() as tape:
            tape.watch(words)
            total = tf.reduce_sum(tf.sin(3 * layer(words, *lengths)))
        gradients.append(
            np.hstack([np.ravel(it) for it in tape.gradient(total, [words, *layer.trainable_weights])])
        )
    assert np.allclose(*gradients, atol=1e-4)


def test_features_are_reused_until_data_or_settings_change(corpus, tmp_path):
    lexicon = tmp_path / "gi.csv"
    lexicon.write_text("Entry,Positiv\nGOOD,Positiv\n")
    settings = tiny_settings("paper", inquirer=str(lexicon))
    assert not featurize(corpus, settings).reused
    assert featurize(corpus, settings.changed({"lstm1": 9, "learning_rate": 0.3})).reused
    for change in ({"clusters": 5}, {"seed": 1}, {"features.arg1_trigram": False}):
        assert not featurize(corpus, settings.changed(change)).reused
    assert not featurize(dataclasses.replace(corpus, digest="other"), settings).reused
    lexicon.write_text("Entry,Positiv\nFINE,Positiv\n")
    assert not featurize(corpus, settings).reused


def test_groups_that_lack_their_input_are_left_out_with_a_notice(corpus, caplog):
    with caplog.at_level(logging.INFO):
        features = featurize(corpus, tiny_settings("paper")).settings.non_explicit.features
    assert [group for group, on in features.items() if on] == ["arg2_trigram", "arg1_trigram", "word_pairs"]
    assert "no parses.json" in caplog.text and "no General Inquirer lexicon" in caplog.text


@pytest.mark.parametrize("preset", ["paper", "fast"])
def test_a_network_trains_with_every_group_off(corpus, preset, tmp_path):
    settings = tiny_settings(preset, **{f"features.{group}": False for group in GROUPS})
    predictions = list(load(train_bundle(corpus, settings, tmp_path)).predict(corpus.parts["dev"]))
    assert len(predictions) == len(corpus.parts["dev"]) and all(0 < it.confidence < 1 for it in predictions)


def test_training_learns_stops_early_and_keeps_its_best_epoch(corpus):
    settings = tiny_settings(
        "fast", epochs=60, patience=2, schedule="constant", learning_rate=0.1, feature_penalty=0
    )
    epochs = []
    fit = fit_component(featurize(corpus, settings), "non_explicit", settings, None, epochs.append)
    assert epochs[-1].metrics["train_loss"] < epochs[0].metrics["train_loss"] / 2
    assert fit.epochs == fit.best_epoch + 2 < 60
    assert fit.dev_loss == min(epoch.metrics["dev_loss"] for epoch in epochs)


def test_divergence_is_reported(corpus):
    settings = tiny_settings("fast", learning_rate=1e38, epochs=9)
    with pytest.raises(Diverged, match="learning_rate"):
        fit_component(featurize(corpus, settings), "explicit", settings, None)


def test_folds_keep_documents_whole_and_leave_dev_alone(corpus):
    split = featurize(corpus, tiny_settings("fast")).splits["explicit"]
    folds = [split_rows(split, (number, 3)) for number in range(3)]
    assert sorted(np.concatenate([held for _, held in folds])) == list(range(split.train_size))
    for train, held in folds:
        assert {split.relations[row].doc for row in train}.isdisjoint(
            split.relations[row].doc for row in held
        )


def test_batches_hold_every_row_once_with_little_padding():
    random = np.random.default_rng(0)
    lengths = [random.integers(1, 60, 4000) for _ in range(2)]
    groups = batches(np.arange(4000), 32, lengths, random)
    assert sorted(np.concatenate(groups)) == list(range(4000))
    assert all(
        sum(length[rows].max() * len(rows) for rows in groups) < 1.25 * length.sum() for length in lengths
    )


def test_calibration_finds_how_overconfident_a_network_is():
    random = np.random.default_rng(0)
    logits = random.normal(0, 2, (5000, 4))
    right = np.eye(4, dtype=bool)[(logits + random.gumbel(size=logits.shape)).argmax(axis=1)]
    assert calibrate(logits * 3, right)[0] == pytest.approx(3, rel=0.07)
