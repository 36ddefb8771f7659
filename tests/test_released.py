"""What users stored and wrote with releases 8d4bb0b and b17760b. `released/freeze.py` made the files."""

import json
import logging
import re
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import mlflow
import pandas as pd
import pytest

from gtsense import load, read_relations, tune
from gtsense.core.settings import load_preset
from gtsense.corpora import load_corpus
from gtsense.workflows.options import Options
from tests.jobs import json_lines
from tests.released.freeze import BUNDLES, JOBS, PARSERS
from tests.stores import children, new_store
from tests.tiny import train_bundle

FROZEN = Path(__file__).parent / "released" / "8d4bb0b"
LATER = FROZEN.with_name("b17760b")
LATER_FACTS = json.loads((LATER / "facts.json").read_text())
FACTS = json.loads((FROZEN / "facts.json").read_text())


FIELDS = ("type", "arg1", "connective", "arg2")

of_b17760b = pytest.mark.parametrize("release", [LATER], ids=["b17760b"])


def unpack(name, folder, release=FROZEN):
    with tarfile.open(release / name) as archive:
        archive.extractall(folder, filter="data")


@pytest.fixture
def release():
    return FROZEN


@pytest.fixture(autouse=True)
def _files(release, tmp_path, monkeypatch):
    unpack("files.tar.xz", tmp_path, release)
    monkeypatch.setenv("GTSENSE_CACHE", str(tmp_path / "cache"))


@pytest.fixture
def store(release, tmp_path):
    """The release's store, moved to the working folder."""
    unpack("store.tar.xz", tmp_path, release)
    for name in ("mlflow.db", "mlruns"):
        shutil.move(f"store/{name}", name)
    return mlflow.MlflowClient(f"sqlite:///{tmp_path}/mlflow.db")


def released_labels(name):
    lines = json_lines(Path(f"outputs/{name}-relations.json").read_text())
    rows = pd.read_csv(f"outputs/{name}-pairs.csv").itertuples()
    return {
        "relations.json": [(line["Sense"][0], line["Probabilities"]) for line in lines],
        "pairs.csv": [(row.predicted_sense, json.loads(row.probabilities)) for row in rows],
    }


def assert_same(predictions, released):
    for prediction, (sense, probabilities) in zip(predictions, released, strict=True):
        assert prediction.sense == sense
        assert prediction.probabilities == pytest.approx(probabilities, abs=0.001)


@pytest.mark.parametrize("name", BUNDLES)
def test_a_bundle_gives_the_same_labels_and_probabilities(name, monkeypatch):
    monkeypatch.setenv("GTSENSE_ENCODER", "encoder")
    model = load(f"bundles/{name}")
    for source, released in released_labels(name).items():
        assert_same(model.predict(read_relations(source)), released)
    assert (model.manifest.language, model.manifest.text) == (None, 1)


def test_the_champion_loads_in_gtsense_and_in_mlflow(store, monkeypatch):
    released = released_labels("champion")["pairs.csv"]
    assert_same(load("models:/gtsense@champion").predict(read_relations("pairs.csv")), released)
    monkeypatch.setattr(sys, "path", list(sys.path))  # MLflow puts the model's code first
    served = mlflow.pyfunc.load_model("models:/gtsense@champion").predict(pd.read_csv("pairs.csv", dtype=str))
    assert_same(served.itertuples(), released)


def test_the_killed_sweep_goes_on_and_the_finished_one_gives_its_result(store, gtsense):
    before = [(run.info.run_id, run.info.end_time) for run in children(store, FACTS["sweep"])][:2]
    assert "Registered models:/swept/1" in gtsense("tune", "--resume", FACTS["sweep"]).stdout
    runs = children(store, FACTS["sweep"])
    assert [(run.info.run_id, run.info.end_time) for run in runs[:2]] == before
    assert [run.info.run_name for run in runs[2:]] == [
        *("explicit 03 (interrupted)", "explicit 03", "explicit 04", "non_explicit 01 (defaults)")
    ]
    assert not store.search_runs(["0"], "attributes.status = 'RUNNING'")
    finished = store.get_model_version("gtsense", "1").run_id
    assert "Registered models:/gtsense/1" in gtsense("tune", "--resume", finished).stdout


def test_best_yaml_gives_the_settings_of_its_champion(store):
    assert load_preset(str(FROZEN / "best.yaml")) == load("models:/gtsense@champion").manifest.settings


def test_the_interrupted_job_goes_on(gtsense):
    command = ("predict", "in.json", "out.json", "--model", "../bundles/none", "--on-error", "skip")
    assert "Resuming after 2,000" in gtsense(*command, cwd="job").stderr
    for suffix in ("", ".rejects.jsonl"):
        assert Path(f"job/out.json{suffix}").read_bytes() == Path(f"outputs/job.json{suffix}").read_bytes()


def test_a_preset_that_trained_whole_layers_trains_adapters_and_starts_again(caplog):
    shutil.copytree("checkpoints", "cache/checkpoints")
    Path("stored.yaml").write_text(load("bundles/finetuned").manifest.settings.to_yaml())
    options = Options(preset="stored.yaml", set={"transformer": "encoder", "adapters.epochs": 1})
    with caplog.at_level(logging.INFO):
        bundle = train_bundle(*options.experiment(), Path("new"))
    assert "starts again" in caplog.text and "Going on from" not in caplog.text
    assert (bundle / "adapters.safetensors").is_file() and not (bundle / "non_explicit" / "encoder").exists()


def test_a_model_starts_from_a_bundle_with_fine_tuned_layers_and_keeps_them(monkeypatch):
    monkeypatch.setenv("GTSENSE_ENCODER", "encoder")
    options = Options(preset="", from_="bundles/finetuned", set={"epochs": 1})
    model = load(train_bundle(*options.experiment(), Path("new"), starting_point=options.starting_point))
    stored = load("bundles/finetuned").manifest.components
    assert model.manifest.components["non_explicit"].encoder == stored["non_explicit"].encoder
    assert len([*model.predict(read_relations("pairs.csv"))]) == len(pd.read_csv("pairs.csv"))


def test_a_conversion_has_the_same_digest_and_can_be_replaced(gtsense):
    assert load_corpus("converted").digest == FACTS["converted"]
    gtsense("convert", "--from", "pdtb", "gold", "converted", "--raw", "raw", "--split", "conll")
    assert load_corpus("converted").digest == FACTS["converted"]


@of_b17760b
@pytest.mark.parametrize("name", PARSERS)
def test_a_bundle_with_a_finder_gives_the_same_labels_and_relations(name):
    model, (corpus, text, _) = load(f"bundles/{name}"), PARSERS[name]
    pairs = pd.read_csv(f"outputs/{name}-pairs.csv", dtype=str, keep_default_na=False)
    released = zip(pairs.predicted_sense, map(json.loads, pairs.probabilities), strict=True)
    # That release took an empty connective to mean none, so those rows are now searched and may differ.
    both = zip(model.predict(pairs), released, pairs.get("connective", pairs.arg1), strict=True)
    assert_same(*zip(*((new, old) for new, old, filled in both if filled), strict=True))

    released = json_lines(Path(f"outputs/{name}-parsed.jsonl").read_text(encoding="utf-8"))
    found = list(model.parse(Path(text).read_text(encoding="utf-8")))
    assert released and model.manifest.language == ("sv" if corpus == "swedish" else "en")
    for relation, row in zip(found, released, strict=True):
        assert (relation.sense, relation.confidence) == (
            row["predicted_sense"],
            pytest.approx(row["confidence"], abs=0.001),
        )
        assert [getattr(relation, it) for it in FIELDS] == [row[it] for it in FIELDS]


@of_b17760b
def test_a_registered_export_with_a_default_view_loads_and_still_gives_that_view_on_request(
    store, monkeypatch
):
    released = released_labels("viewed")["relations.json"]
    for name in ("models:/viewed@champion", "store/exported", "bundles/viewed"):
        assert_same(load(name, senses="conll-en").predict(read_relations("relations.json")), released)
    monkeypatch.setattr(sys, "path", list(sys.path))  # MLflow puts the model's code first
    served = mlflow.pyfunc.load_model("models:/viewed@champion")
    pair = pd.DataFrame({"arg1": ["We stayed in"], "arg2": ["because it rained"]})
    (expected,) = load("bundles/viewed").predict(pair)
    assert served.predict(pair, params={"find_connectives": True}).sense[0] == expected.sense
    assert served.predict(pd.DataFrame({"text": [Path("essay.txt").read_text()]})).relations[0]


@of_b17760b
def test_a_killed_sweep_goes_on_in_the_language_that_it_began_with(store):
    """Its corpus is Swedish, which that release read as English."""
    shutil.move("store/swedish.csv", "swedish.csv")
    before = [run.info.end_time for run in children(store, LATER_FACTS["sweep"])][:2]
    result = tune(resume=LATER_FACTS["sweep"])
    assert (result.uri, result.model.manifest.language) == ("models:/swept/1", "en")
    assert [run.info.end_time for run in children(store, result.run_id)][:2] == before
    assert not store.search_runs(["0"], "attributes.status = 'RUNNING'")

    finished = tune(resume=store.get_model_version("gtsense", "1").run_id)
    assert finished.uri == "models:/gtsense/1" and finished.verdicts["explicit"]
    released = released_labels("champion")["relations.json"]
    assert_same(finished.model.predict(read_relations("relations.json")), released)


@of_b17760b
@pytest.mark.parametrize(("command", "source"), JOBS.items())
def test_an_interrupted_job_ends_with_the_output_of_an_unbroken_one(command, source, here, monkeypatch):
    monkeypatch.chdir("job")
    flags = ("--model", "../bundles/surface", "--workers", 1)
    assert Path(f".{command}.csv.partial").is_dir()
    notices = here(command, source, f"{command}.csv", *flags).stderr
    assert (
        re.search("Resuming|[Ss]tart(s|ing) over", notices) and not Path(f".{command}.csv.partial").exists()
    )
    here(command, source, "unbroken.csv", *flags)
    assert Path(f"{command}.csv").read_bytes() == Path("unbroken.csv").read_bytes()
    new, old = (
        pd.read_csv(f"{folder}/{command}.csv").dropna(subset="connective") for folder in (".", "../outputs")
    )
    assert list(new) == [*old, *["arg1_role", "arg2_role"] * (command == "parse")]
    assert len(old) and list(new.predicted_sense) == list(old.predicted_sense)


@of_b17760b
@pytest.mark.parametrize("corpus", ["documents", "study"])
def test_a_documents_corpus_and_a_corrected_table_have_the_same_digest(corpus):
    assert load_corpus(corpus).digest == LATER_FACTS[corpus]


@pytest.mark.parametrize(
    ("release", "parts"),
    [
        pytest.param(FROZEN, "keras_file labelling commands", id="8d4bb0b"),
        pytest.param(LATER, "labelling parsing commands serving", id="b17760b"),
        pytest.param(FROZEN, "training", id="8d4bb0b, training", marks=pytest.mark.slow),
        pytest.param(LATER, "training", id="b17760b, training", marks=pytest.mark.slow),
    ],
)
def test_a_program_of_the_release_still_runs(release, parts, tmp_path):
    new_store(tmp_path)
    command = [sys.executable, release / "program.py", *parts.split()]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
