"""The shared task organisers' own files."""

import json

import pytest

from gtsense.corpora import load_corpus
from tests.tiny import tiny_settings, train_bundle


def test_english_goes_through_a_trained_model(shared, gtsense):
    trial = shared / "data" / "conll16-trial" / "en"
    gtsense("predict", trial / "relations-no-senses.json", "out.json", "--model", "builtin:fast")
    scores = json.loads(gtsense("score", trial / "relations.json", "out.json", "--json").stdout)
    assert scores["explicit"]["f1"] > 0.6


@pytest.mark.slow
def test_chinese_trains_with_its_parses_and_its_own_ten_senses(shared, gtsense, tmp_path):
    trial = shared / "data" / "conll16-trial" / "zh"
    bundle = train_bundle(load_corpus(str(trial)), tiny_settings("paper"), tmp_path)
    gtsense("predict", trial / "relations-no-senses.json", "out.json", "--model", bundle, "--probabilities")
    assert len(json.loads((tmp_path / "out.json").read_text().splitlines()[0])["Probabilities"]) == 10
    assert (
        json.loads(gtsense("score", trial / "relations.json", "out.json", "--json").stdout)["all"]["f1"] > 0.3
    )

    alone = gtsense("predict", "-", "-", "--model", bundle, input=(trial / "relations.json").read_text())
    assert "parses" in alone.stderr
    assert len(alone.stdout.splitlines()) == len((trial / "relations.json").read_text().splitlines())
