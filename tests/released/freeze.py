"""Make, with a release's own commands, what its users have stored, and keep the outputs that it gave.

    PYTHONPATH=CHECKOUT python tests/released/freeze.py FOLDER tests/released/COMMIT

CHECKOUT is a clone at the released commit. It and FOLDER must have neutral paths, which the store records.
"""

import json
import os
import resource
import shutil
import sqlite3
import subprocess
import sys
import tarfile
import time
from contextlib import closing
from pathlib import Path

from tests.corpora.test_convert import document
from tests.jobs import EXAMPLES, write_conll
from tests.tiny import write_encoder

TINY = "lstm1=4,lstm2=5,lstm3=6,lstm4=7,lstm5=8,lstm6=9,dense1=8,dense2=6,max_features=300"
ENCODED = "layers=[1,2],epochs=4,transformer="
BUNDLES = {
    "none": ("--preset", "fast"),
    "lstm": ("--preset", "paper", "--set", f"{TINY},epochs=4,inquirer=lexicon.csv"),
    "frozen": ("--preset", "accurate", "--set", f"{ENCODED}encoder,int8=off"),
    "finetuned": ("--preset", "finetuned", "--set", f"{ENCODED}encoder,int8=off"),
    "hub": ("--preset", "accurate", "--set", f"{ENCODED}example/tiny@first"),
}
GTSENSE = [sys.executable, "-m", "gtsense"]


def gtsense(*arguments, **options):
    return subprocess.run([*GTSENSE, *map(str, arguments)], **{"check": True} | options)


def label(model, name, **options):
    for source in ("relations.json", "pairs.csv"):
        target = Path("outputs", f"{name}-{source}")
        gtsense("predict", source, target, "--model", model, "--probabilities", "--no-track", **options)


def kill_when(condition, *arguments, **options):
    with subprocess.Popen([*GTSENSE, *map(str, arguments)], **options) as process:
        while not condition():
            assert process.poll() is None
            time.sleep(0.02)
        process.kill()


def query(sql):
    with closing(sqlite3.connect("store/mlflow.db")) as database:
        return database.execute(sql).fetchall()


def bundles():
    scratch = os.environ | {"MLFLOW_TRACKING_URI": "sqlite:///scratch.db"}
    for name, flags in BUNDLES.items():
        environment = scratch | ({"GTSENSE_ENCODER": "encoder"} if name == "hub" else {})
        gtsense("train", *flags, "--output", f"bundles/{name}", "--no-test", env=environment)
        label(f"bundles/{name}", name, env=environment)
    checkpoints = Path(os.environ["GTSENSE_CACHE"], "checkpoints")
    kill_when(lambda: any(checkpoints.glob("v*.npz")), "train", *BUNDLES["finetuned"], env=scratch)
    shutil.copytree(checkpoints, "checkpoints", ignore=shutil.ignore_patterns(".*"))


def store():
    """A champion from a finished sweep, and a sweep killed in its third trial."""
    Path("store").mkdir()
    gtsense("tune", "--preset", "fast", "--set", "epochs=4", "--trials", 2, cwd="store")
    shutil.copy(next(Path("store").rglob("best.yaml")), "best.yaml")
    label(next(Path("store").rglob("data/bundle")), "champion")
    flags = ("--preset", "paper", "--set", f"{TINY},epochs=2", "--trials", 4, "--network", "explicit")
    flags += tuple(f"--set=search.{size}={{low: 3, high: 9}}" for size in ("lstm1", "dense1"))
    flags += tuple(f"--set=search.{size}=null" for size in ("dense2", *(f"lstm{n}" for n in range(2, 7))))
    third = "SELECT 1 FROM params WHERE key = 'trial' AND value = '3'"
    kill_when(lambda: query(third), "tune", *flags, "--name", "swept", cwd="store")
    [(sweep,)] = query("SELECT run_uuid FROM runs WHERE name = 'tune paper on sample'")
    return sweep


def interrupted_job():
    """The disk fills in the job's second chunk."""
    Path("job").mkdir()
    write_conll("job/in.json", 2400, bad=[7, 2300])
    flags = ("--model", "../bundles/none", "--on-error", "skip")
    gtsense("predict", "in.json", "../outputs/job.json", *flags, cwd="job")
    room = Path("outputs/job.json").stat().st_size - 1000

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    assert gtsense(
        "predict", "in.json", "out.json", *flags, cwd="job", preexec_fn=limit, check=False
    ).returncode


def conversion():
    for name in ("wsj_0201", "wsj_2201"):
        document(name)
    gtsense("convert", "--from", "pdtb", "gold", "converted", "--raw", "raw", "--split", "conll")


def archive(target, *names):
    def anonymous(member):
        return None if "__pycache__" in member.name else member.replace(uname="", gname="", deep=False)

    with tarfile.open(target, "w:xz") as tar:
        for name in names:
            tar.add(name, filter=anonymous)


def main(folder, target):
    from gtsense.corpora import load_corpus

    (folder / "outputs").mkdir(parents=True)
    os.chdir(folder)
    os.environ |= {"GTSENSE_CACHE": str(folder / "cache"), "LOGNAME": "user"}
    for name in ("relations.json", "pairs.csv"):
        shutil.copy(EXAMPLES / name, name)
    Path("lexicon.csv").write_text("Entry,Positiv,Negativ\nGOOD,Positiv,\nRAIN,,Negativ\nLATE,,Negativ\n")
    write_encoder(Path("encoder"))
    bundles()
    interrupted_job()
    conversion()
    facts = {"folder": str(folder), "sweep": store(), "converted": load_corpus("converted").digest}

    target.mkdir()
    (target / "facts.json").write_text(json.dumps(facts, indent=1) + "\n")
    shutil.copy("best.yaml", target)
    archive(target / "store.tar.xz", "store")
    kept = ("bundles", "encoder", "checkpoints", "job", "converted", "gold", "raw", "outputs")
    archive(target / "files.tar.xz", *kept, "relations.json", "pairs.csv")


if __name__ == "__main__":
    main(*(Path(name).absolute() for name in sys.argv[1:]))
