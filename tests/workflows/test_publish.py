"""`gtsense register` and `gtsense export`."""

import compileall
import logging
import shutil
import sys
from dataclasses import replace
from pathlib import Path

import mlflow
import pandas as pd
import pytest
from click.testing import CliRunner

from gtsense import load
from gtsense.cli import main
from gtsense.corpora import load_corpus
from gtsense.model.bundle import bundle_digest, read_manifest
from gtsense.tracking.registry import champion_uri
from gtsense.workflows.loading import BUILTIN
from gtsense.workflows.promotion import decide
from tests.jobs import altered_bundle
from tests.served import served_alone
from tests.stores import new_store
from tests.test_released import LATER, released_labels, unpack

PAIR = {"arg1": "We stayed in", "connective": "because", "arg2": "it rained"}
TEXT = {"text": "We stayed in because it rained."}


@pytest.fixture
def run(monkeypatch):
    """The command in this process, which spares each test the import of MLflow."""
    notices = logging.getLogger("gtsense")
    for name in ("handlers", "propagate", "level"):
        monkeypatch.setattr(notices, name, getattr(notices, name))
    monkeypatch.setattr("signal.signal", lambda *_: None)
    monkeypatch.setattr(sys, "path", list(sys.path))  # MLflow puts a model's code first

    def run(*arguments, status=0):
        result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result.output

    return run


def answer(uri, row):
    return mlflow.pyfunc.load_model(uri).predict(pd.DataFrame([row])).iloc[0]


def test_a_registered_view_holds_wherever_the_model_is_loaded(run, tmp_path):
    client = new_store(tmp_path)
    said = run("register", "builtin:fast", "--senses", "conll-en", "--level", 1)
    assert "Registered models:/gtsense/1. It is now the champion: there was none." in said
    (logged,) = client.search_runs(["0"])
    assert (logged.info.status, logged.data.params["model"]) == ("FINISHED", "builtin:fast")

    uri, classes = "models:/gtsense@champion", load("builtin:fast", "conll-en", 1).senses
    assert tuple(answer(uri, PAIR).probabilities) == load().senses == load().parser().senses == classes
    assert answer(uri, TEXT).relations[0]["predicted_sense"] == "Contingency"
    assert load(senses="pdtb3").senses == load("builtin:fast", "pdtb3").senses
    assert load(level=2).senses == load("builtin:fast", "conll-en", 2).senses
    corpus = replace(load_corpus("sample"), name="real")
    assert "other senses" in decide(champion_uri(), "auto", corpus, (1.0, -1.0)).reason


def test_without_a_dev_set_only_a_sample_champion_is_displaced_unasked(run, tmp_path):
    new_store(tmp_path)
    run("register", altered_bundle("demo", data="sample"), "--name", "mine")
    assert "now the champion: models:/mine/1 was trained on the sample" in run(
        "register", "builtin:fast", "--name", "mine"
    )
    assert "no dev set on which to compare it with models:/mine/2" in run(
        "register", "builtin:fast", "--name", "mine"
    )
    assert champion_uri("mine") == "models:/mine/2"
    run("register", "models:/mine/3", "--name", "mine", "--promote", "always")
    assert bundle_digest(load("models:/mine@champion").folder) == bundle_digest(BUILTIN / "fast")
    assert (champion_uri("mine"), champion_uri()) == ("models:/mine/4", None)


@pytest.mark.parametrize(
    ("arguments", "status", "fault"),
    [
        (["builtin:fast", "--senses", "conll-zh"], 2, "can't give the senses conll-zh"),
        (["builtin:fast", "--language", "de"], 2, "reads only the language en"),
        (["builtin:fast", "--name", "a/b"], 2, "--name 'a/b'"),
        (["gone"], 1, "Unknown model 'gone'"),
    ],
)
def test_a_refusal_makes_no_store(run, arguments, status, fault):
    assert fault in run("register", *arguments, status=status)
    assert not list(Path().iterdir())


def test_a_damaged_bundle_gets_no_new_checksums(run):
    Path(altered_bundle("model"), "explicit/tables.npz").write_bytes(b"")
    assert "the bundle is damaged" in run("export", "model", "out", "--level", 1, status=1)


def test_an_export_needs_no_store_takes_nothing_else_and_replaces_only_an_export(run):
    for name in (
        "uv.lock",
        "pyproject.toml",
        f"{altered_bundle('model', language='mul', languages=['de', 'en'])}/notes.txt",
    ):
        Path(name).write_text("mine")
    run("export", "model", "my export")
    run("export", "my export", "my export", "--language", "deu")
    assert load("my export").language == "de"
    assert sorted(map(str, Path().iterdir())) == ["model", "my export", "pyproject.toml", "uv.lock"]
    assert not [*Path("my export").rglob("notes.txt"), *Path("my export").rglob("uv.lock")]
    assert not Path("my export/data/bundle").is_symlink()

    for target in ("model", "uv.lock"):
        assert "holds something other" in run("export", "builtin:fast", target, status=1)
    for name in ("notes.txt", "code/mine.py", "data/bundle/notes.txt"):
        Path("my export", name).write_text("mine")
        assert "holds something other" in run("export", "builtin:fast", "my export", status=1)
        Path("my export", name).unlink()
    assert "is in use" in run("export", "builtin:fast", ".", status=2)


def test_an_export_is_replaced_after_it_was_loaded_but_only_by_force_after_an_edit(run):
    run("export", "builtin:fast", "out")
    compileall.compile_file("out/code/gtsense/__init__.py", quiet=1)  # as loading it does
    run("export", "builtin:fast", "out")
    Path("out/requirements.txt").write_text("mine")
    assert "has changed" in run("export", "builtin:fast", "out", status=2)
    run("export", "builtin:fast", "out", "--force")
    assert "onnxruntime" in Path("out/requirements.txt").read_text()


def test_an_export_holds_a_users_table_and_takes_every_text_to_be_in_its_language(run, tmp_path):
    unpack("files.tar.xz", tmp_path, LATER)
    table = Path("sv.toml").read_text(encoding="utf-8").replace("eftersom, ", "eftersom, emedan, ")
    Path("mine.toml").write_text(table, encoding="utf-8")
    pair = {"arg1": "Jag är trött", "arg2": "emedan det regnade"}
    (before,), (expected,) = (
        load("bundles/swedish", connective_table=it).predict([pair]) for it in (None, "mine.toml")
    )
    run("export", "bundles/swedish", "out", "--connective-table", "mine.toml")
    Path("mine.toml").unlink()
    assert answer("out", pair).probabilities == expected.probabilities != before.probabilities
    assert load("out").manifest.chosen.language == "sv"
    assert "Name the same one" in run(
        "export", "out", "other", "--connective-table", "sv.toml", "--language", "de", status=2
    )


@pytest.fixture
def released(tmp_path, monkeypatch):
    unpack("files.tar.xz", tmp_path)
    monkeypatch.setenv("GTSENSE_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")


def assert_served_as_released(folder, name):
    row = pd.read_csv("pairs.csv", dtype=str).iloc[0].dropna().to_dict()
    (served,) = served_alone(folder, row)
    assert served["probabilities"] == pytest.approx(released_labels(name)["pairs.csv"][0][1], abs=0.001)


def test_with_its_encoder_a_released_bundle_serves_without_a_network(run, released, monkeypatch):
    (name,) = (it.name for it in Path("bundles").iterdir() if read_manifest(it).needs_hub)
    with monkeypatch.context() as patch:
        patch.setenv("GTSENSE_ENCODER", "encoder")
        assert "downloads its encoder" in run("export", f"bundles/{name}", "out")
        assert "huggingface-hub" in Path("out/requirements.txt").read_text()
        said = run("export", f"bundles/{name}", "out", "--with-encoder")
    assert "takes no `text` column" in said and "downloads" not in said
    assert "text" not in mlflow.models.get_model_info("out").signature.inputs.input_names()
    shutil.rmtree("encoder")
    assert_served_as_released("out", name)


@pytest.mark.slow
def test_a_model_of_the_papers_system_names_its_groups_libraries(run, released):
    run("export", "bundles/lstm", "out")
    assert_served_as_released("out", "lstm")
