import pytest

from gtsense.core.errors import GtsenseError, UsageError
from gtsense.core.settings import PRESETS, load_preset, parse_changes


@pytest.mark.parametrize("name", [path.stem for path in PRESETS.glob("*.yaml")])
def test_settings_survive_a_preset_file(tmp_path, name):
    (tmp_path / "mine.yaml").write_text(load_preset(name).to_yaml())
    assert load_preset("mine.yaml") == load_preset(name)


def test_a_key_changes_both_networks_unless_it_names_one():
    texts = ["epochs=3, explicit.learning_rate=1e-3", "layers=[4, 8],non_explicit.features.word_pairs=off"]
    settings = load_preset("paper").changed(parse_changes(texts))
    explicit, other = settings.explicit, settings.non_explicit
    assert (explicit.epochs, other.epochs, other.layers) == (3, 3, (4, 8))
    assert (explicit.learning_rate, other.learning_rate) == (0.001, 0.1549)
    assert not other.features["word_pairs"] and other.features["tag_pairs"]


def test_a_users_preset_extends_a_packaged_one(tmp_path):
    text = "\ufeffextends: paper\r\nexplicit: {epochs: 1}\r\nepochs: 2\r\nsearch: {lstm1: null}\r\n"
    (tmp_path / "mine.yaml").write_text(text)
    settings = load_preset("mine.yaml")
    assert (settings.explicit.epochs, settings.non_explicit.epochs, settings.explicit.lstm1) == (1, 2, 259)
    assert "lstm1" not in settings.explicit.search and "lstm2" in settings.explicit.search


@pytest.mark.parametrize(
    "text, message",
    [
        ("epoch=3", "Unknown setting 'epoch'"),
        ("epochs=0", "epochs"),
        ("dropout1=1.5", "dropout1"),
        ("x", "KEY=VALUE"),
    ],
)
def test_a_bad_setting_is_named(text, message):
    with pytest.raises(UsageError, match=message):
        load_preset("fast").changed(parse_changes([text]))


@pytest.mark.parametrize("text, message", [("format: 2", "Upgrade gtsense"), ("- a", "not a preset file")])
def test_a_preset_file_that_cannot_be_read_is_refused(tmp_path, text, message):
    (tmp_path / "mine.yaml").write_text(text)
    with pytest.raises(GtsenseError, match=message):
        load_preset("mine.yaml")
