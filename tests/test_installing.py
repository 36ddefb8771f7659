"""The light install, the constraints, and a served model's own environment."""

import json
import os
import re
import shutil
import subprocess
import sys
import tomllib
from importlib.metadata import version
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from gtsense.workflows.loading import choose
from tests.conftest import ROOT
from tests.jobs import EXAMPLES, FAST, json_lines
from tests.served import model_server, python_with_only
from tests.test_released import unpack

FULL, LIGHT = (tomllib.loads((it / "pyproject.toml").read_text())["project"] for it in (ROOT, ROOT / "light"))
CONSTRAINTS = ROOT / "constraints.txt"
GOLD = str(EXAMPLES / "relations.json")
INSTALL_ALL = "Install the whole of gtsense"

COMMANDS = """
import json, gtsense
from gtsense import *
from click.testing import CliRunner
from gtsense.cli import main

results = [CliRunner().invoke(main, it, catch_exceptions=False) for it in json.loads(sys.argv[1])]
said = [(it.exit_code, it.output) for it in results]
for call in (lambda: gtsense.train("sample"), lambda: gtsense.tune(), lambda: gtsense.load("models:/gtsense/1")):
    try:
        call()
    except gtsense.GtsenseError as error:
        said.append((1, str(error)))
print(json.dumps(said))
"""


def test_the_light_project_is_the_full_one_with_fewer_libraries():
    assert set(LIGHT["dependencies"]) < set(FULL["dependencies"])
    assert set(LIGHT["optional-dependencies"]["formats"]) < set(FULL["dependencies"])
    assert all(LIGHT[key] == FULL[key] for key in ("name", "version", "scripts"))
    assert FULL["requires-python"].partition(",")[0] == LIGHT["requires-python"]  # which has no upper bound


def test_the_constraints_pin_every_library_and_name_no_host():
    lines = (line.split("==") for line in CONSTRAINTS.read_text().splitlines() if line[0] != "#")
    pins = {canonicalize_name(name): pinned for name, pinned in lines}
    extras = (line for extra in FULL["optional-dependencies"].values() for line in extra)
    for needed in map(Requirement, [*FULL["dependencies"], *extras]):
        assert pins[canonicalize_name(needed.name)] in needed.specifier
    assert "://" not in CONSTRAINTS.read_text()


def test_the_command_and_the_docs_state_the_version_and_the_formats():
    result = python_with_only(LIGHT["dependencies"], "from gtsense.cli import main; main()", "--version")
    assert result.stdout.startswith(f"gtsense, version {FULL['version']}\n")
    assert all(
        f"    {line}\n" in (ROOT / "docs/development.md").read_text() for line in result.stdout.splitlines()
    )


def test_beside_a_store_the_light_libraries_do_the_four_jobs_and_the_rest_says_what_to_install(
    tmp_path, monkeypatch
):
    unpack("files.tar.xz", tmp_path)
    monkeypatch.setenv("GTSENSE_CACHE", str(tmp_path / "cache"))
    Path("mlflow.db").touch()
    Path("zh.txt").write_text("因为下雨了，所以我们留在家里。" * 6)
    working = [
        ["predict", GOLD, "out.json", *FAST],
        ["score", GOLD, "out.json"],
        ["report", GOLD, "out.json", "page.html"],
        ["parse", str(EXAMPLES / "essay.txt"), "out.csv", "--html", "essay.html", *FAST],
        ["parse", "zh.txt", "zh.jsonl", *FAST],
        ["parse", "zh.txt", "zh.jsonl", "--language", "zho", *FAST],
        *(
            ["predict", "relations.json", "out.json", "--model", f"bundles/{it}"]
            for it in ("lstm", "finetuned")
        ),
    ]
    others = [
        *([name] for name in ("featurize", "train", "tune", "ablate")),
        ["register", "builtin:fast"],
        ["export", "builtin:fast", "model"],
        ["report", GOLD, GOLD, "page.html", "--track"],
        ["predict", GOLD, "out.json", "--model", "models:/gtsense/1"],
    ]
    result = python_with_only(LIGHT["dependencies"], COMMANDS, json.dumps(working + others))
    assert result.returncode == 0, result.stderr
    said = json.loads(result.stdout.splitlines()[-1])
    assert [it for it in said[: len(working)] if it[0] or "no run was logged" in it[1]] == []
    assert [(status, INSTALL_ALL in text) for status, text in said[len(working) :]] == [(1, True)] * (
        len(others) + 3
    )


def test_the_light_install_names_the_extra_that_a_format_needs():
    files = ROOT / "tests/faults/files"
    # Word files need no extra today, since NLTK brings their library.
    names = ["library.pdf", "library.html", "library.xlsx", "cues.srt", "tokens.tok"]
    commands = [["parse", str(files / name), "out.csv", *FAST] for name in names]
    commands.append(["parse", str(files / "library.txt"), "out.xlsx", *FAST])
    for extra, expected in (([], (1, True)), (LIGHT["optional-dependencies"]["formats"], (0, False))):
        result = python_with_only(LIGHT["dependencies"] + extra, COMMANDS, json.dumps(commands))
        said = json.loads(result.stdout.splitlines()[-1])[: len(commands)]
        assert [(status, "light[formats]" in text) for status, text in said] == [expected] * len(commands)


def test_without_mlflow_the_default_model_takes_the_champions_place_with_a_warning():
    Path("mlflow.db").touch()
    result = python_with_only(
        LIGHT["dependencies"], "from gtsense.workflows.loading import choose; print(choose())"
    )
    assert (
        result.stdout == "builtin:accurate (the default)\n" and "not asked for its champion" in result.stderr
    )


@pytest.fixture
def outside(monkeypatch):
    """Run a program that doesn't see the checkout."""
    monkeypatch.delenv("PYTHONPATH", raising=False)

    def run(*command, status=0):
        result = subprocess.run(list(map(str, command)), capture_output=True, text=True)
        assert result.returncode == status and "Traceback" not in result.stderr, result.stderr
        return result

    return run


@pytest.mark.slow
def test_the_light_install_is_small_and_a_wheel_and_a_git_url_work_too(outside, tmp_path):
    for name in outside("git", "-C", ROOT, "ls-files", "-z").stdout.rstrip("\0").split("\0"):
        Path("clone", name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, Path("clone", name))
    git = ("git", "-C", "clone", "-c", "user.name=test", "-c", "user.email=test@example.org")
    for step in (["init"], ["add", "."], ["commit", "--no-verify", "-m", "All"]):
        outside(*git, *step)
    outside(sys.executable, "-m", "venv", "env")
    pip, command = "env/bin/pip", "env/bin/gtsense"

    def check():
        outside(command, "predict", GOLD, "out.json", *FAST)
        assert "Micro-average" in outside(command, "score", GOLD, "out.json").stdout
        outside(command, "report", GOLD, "out.json", "page.html")
        rows = json_lines(outside(command, "parse", EXAMPLES / "essay.txt", "-", *FAST).stdout)
        assert "because" in [row["connective"] for row in rows]
        assert INSTALL_ALL in outside(command, "train", status=1).stderr
        assert (
            "pip install pyarrow"
            in outside(command, "parse", EXAMPLES / "essay.txt", "out.parquet", *FAST, status=1).stderr
        )
        (package,) = Path("env").glob("lib/*/site-packages/gtsense")
        return {it.relative_to(package) for it in package.rglob("*") if "__pycache__" not in it.parts}

    outside(pip, "install", "-c", "clone/constraints.txt", "./clone/light")
    size = int(outside("du", "-sk", "env").stdout.split()[0]) * 1024
    print(f"The light install takes {size / 1e6:.0f} MB.")
    assert size <= 500e6
    outside(pip, "check")
    files = check()

    # The full project brings the same package. Its libraries are those that these tests run on.
    outside(pip, "wheel", "--no-deps", "./clone")
    url = f"git+{(tmp_path / 'clone').as_uri()}"
    for source in (*Path().glob("gtsense-*.whl"), url, f"{url}#subdirectory=light"):
        outside(pip, "install", "--no-deps", "--force-reinstall", source)
        assert check() == files
        assert ("tensorflow" in outside(pip, "show", "gtsense").stdout) != str(source).endswith("=light")


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("pyenv"), reason="MLflow's virtualenv manager needs pyenv")
def test_an_export_is_served_in_an_environment_of_its_own_requirements(gtsense, tmp_path):
    gtsense("export", "builtin:fast", "model")
    environment = {name: it for name, it in os.environ.items() if name != "PYTHONPATH"}
    with model_server(
        "model", "virtualenv", environment | {"MLFLOW_ENV_ROOT": str(tmp_path / "envs")}
    ) as post:
        (parsed,) = post({"text": "We stayed in because it rained."})[1]["predictions"]
        (label,) = post({"arg1": "We stayed in", "arg2": "because it rained"})[1]["predictions"]
    assert label["sense"] == parsed["relations"][0]["predicted_sense"] == "Contingency.Cause.Reason"
    (libraries,) = Path("envs").rglob("site-packages")
    assert (libraries / f"onnxruntime-{version('onnxruntime')}.dist-info").is_dir()
    assert not [*libraries.glob("*gtsense*"), *libraries.glob("tensorflow*")]


@pytest.mark.slow
def test_the_quickstart_is_short_and_leaves_the_built_in_model_as_the_default():
    for name in ("examples", "scripts"):
        shutil.copytree(ROOT / name, name)
    shutil.copy(ROOT / "MLproject", ".")
    shutil.copy(ROOT / "conda.yaml", ".")
    Path("scripts/setup.sh").write_text("")  # these tests' own environment stands in
    result = subprocess.run("scripts/quickstart.sh", capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert "] because [" in result.stdout and "Registered models:/demo/1" in result.stdout
    assert len(result.stdout.splitlines()) < 40 and not re.search(r"\.\d{5}", result.stdout)
    assert choose().name == "builtin:accurate"


def test_a_study_in_the_light_install_names_the_one_library_that_it_lacks():
    result = python_with_only(
        LIGHT["dependencies"], "from gtsense.cli import main; main()", "study", "a.csv", "b.csv"
    )
    assert result.returncode == 1 and "`pip install scipy`" in result.stderr
    assert LIGHT["entry-points"]["spacy_factories"] == FULL["entry-points"]["spacy_factories"]
