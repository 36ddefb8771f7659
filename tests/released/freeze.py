"""Make, with a release's own commands, what its users have stored, and keep the outputs that it gave.

    PYTHONPATH=CHECKOUT python tests/released/freeze.py FOLDER tests/released/COMMIT

CHECKOUT is a clone at the released commit, and `tests` below is its own. It and FOLDER must have neutral paths,
and the clone no remote, since the store records those.
"""

import csv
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
from itertools import product
from pathlib import Path

from tests.jobs import CLAUSES, CONNECTIVES, EXAMPLES, write_conll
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
FINDER = "finder.embedding=8,finder.width=16,finder.depth=1,finder.argument_lstm=8,finder.epochs=12"
SMALL = f"{FINDER},finder.learning_rate=0.02,finder.batch_size=2,epochs=4,max_features=300"
PARSERS = {  # each bundle's corpus, a text of its language, and how it was trained
    "surface": ("documents", "essay.txt", ("--preset", "fast", "--set", SMALL)),
    "shortcuts": ("documents", "essay.txt", ("--preset", "accurate", "--set", f"{SMALL},{ENCODED}encoder,int8=off")),
    "swedish": ("swedish", "swedish/text/0.txt", (
        "--preset", "multilingual", "--connective-table", "sv.toml", "--set", f"{SMALL},{ENCODED}encoder,int8=off"
    )),
}  # fmt: skip
JOBS = {"predict": "pairs.csv", "parse": "texts.csv"}
SWEDISH = (
    "vi stannade hemma",
    "det regnade hela dagen",
    "tåget var försenat",
    "hon läste en bok",
    "jag är trött",
)
SWEDISH_TABLE = """format = 1
language = "sv"

[connectives]
"eftersom, därför att" = { english = "because", links = 10, senses = { Reason = 10 } }
"innan" = { english = "before", links = 8, senses = { Precedence = 10 } }
"antingen … eller" = { english = "or", links = 4, senses = { Disjunction = 10 } }
"""
SWEDISH_LINKS = {
    "eftersom": "Contingency.Cause.Reason",
    "innan": "Temporal.Asynchronous.Precedence",
    "": "Expansion.Conjunction",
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
    fill_disk("outputs/job.json", "predict", "in.json", "out.json", *flags)


def fill_disk(whole_output, *arguments):
    room = Path(whole_output).stat().st_size - 1000

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    assert gtsense(*arguments, cwd="job", preexec_fn=limit, check=False).returncode


def conversion():
    from tests.test_convert import document

    for name in ("wsj_0201", "wsj_2201"):
        document(name)
    gtsense("convert", "--from", "pdtb", "gold", "converted", "--raw", "raw", "--split", "conll")


def archive(target, *names):
    def anonymous(member):
        return None if "__pycache__" in member.name else member.replace(uname="", gname="", deep=False)

    with tarfile.open(target, "w:xz") as tar:
        for name in names:
            tar.add(name, filter=anonymous)


def freeze_8d4bb0b(target):
    from gtsense.corpora import load_corpus

    Path("lexicon.csv").write_text("Entry,Positiv,Negativ\nGOOD,Positiv,\nRAIN,,Negativ\nLATE,,Negativ\n")
    bundles()
    interrupted_job()
    conversion()
    facts = {"sweep": store(), "converted": load_corpus("converted").digest}
    shutil.copy("best.yaml", target)
    return facts, ("bundles", "checkpoints", "job", "converted", "gold", "raw")


def write_table(path, rows, encoding="utf-8", **dialect):
    with open(path, "w", encoding=encoding, newline="") as file:
        csv.writer(file, **dialect).writerows(rows)


def swedish_corpus():
    """As documents, and as a table of pairs. Neither names its language."""
    Path("swedish/text").mkdir(parents=True)
    Path("sv.toml").write_text(SWEDISH_TABLE, encoding="utf-8")
    rows = []
    for doc, first in enumerate(SWEDISH):
        text = ""
        for second, (link, sense) in product([it for it in SWEDISH if it != first], SWEDISH_LINKS.items()):
            row = {"doc": str(doc), "type": "Explicit" if link else "Implicit", "sense": sense}
            pieces = {
                "arg1": (first.capitalize(), " " if link else ". "),
                "connective": (link, " " if link else ""),
                "arg2": (second if link else second.capitalize(), ".\n\n"),
            }
            for field, (words, after) in pieces.items():
                row |= {field: words, f"{field}_spans": [[len(text), len(text + words)]] if words else []}
                text += words + after
            rows.append(row)
        Path(f"swedish/text/{doc}.txt").write_text(text, encoding="utf-8")
    Path("swedish/relations.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    fields = ["arg1", "connective", "arg2", "sense"]
    write_table("swedish.csv", [fields, *([row[field] for field in fields] for row in rows)])


def parsers():
    """Bundles with a finder. `viewed` has a default view, as the built-in models have."""
    from gtsense.bundle import read_manifest, write_manifest
    from msgspec.structs import replace

    scratch = os.environ | {"MLFLOW_TRACKING_URI": "sqlite:///scratch.db"}
    for name, (corpus, text, flags) in PARSERS.items():
        bundle = f"bundles/{name}"
        gtsense("train", "--data", corpus, *flags, "--output", bundle, "--no-test", env=scratch)
        gtsense("parse", text, f"outputs/{name}-parsed.jsonl", "--model", bundle, "--probabilities")
        pairs = "swedish.csv" if corpus == "swedish" else "pairs.csv"
        gtsense("predict", pairs, f"outputs/{name}-pairs.csv", "--model", bundle, "--probabilities")
    viewed = shutil.copytree("bundles/surface", Path("bundles/viewed"))
    write_manifest(viewed, replace(read_manifest(viewed), view="conll-en"))
    label(viewed, "viewed")


def corrected_table():
    """`parse` wrote it, and a spreadsheet saved it with one row fewer and one sense changed."""
    shutil.copytree("documents/dev/text", "study/text")
    gtsense("parse", "study/text", "study/relations.csv", "--model", "builtin:fast")
    with open("study/relations.csv", encoding="utf-8-sig", newline="") as file:
        header, _, *rows = csv.reader(file)
    rows[0][header.index("predicted_sense")] = "Comparison.Similarity"
    write_table("study/relations.csv", [header, *rows], "utf-8-sig", delimiter=";")


def interrupted_jobs():
    """The disk fills in each job's last chunk."""
    Path("job").mkdir()
    pairs = [(n, CLAUSES[n % 7], CONNECTIVES[n % 6], CLAUSES[n // 7 % 7]) for n in range(2400)]
    write_table("job/pairs.csv", [("id", "arg1", "connective", "arg2"), *pairs])
    texts = (
        (n, f"{one.capitalize()} {link or 'and'} {two}." if n % 20 == 0 else "")
        for n, one, link, two in pairs
    )
    write_table("job/texts.csv", [("id", "text"), *texts])
    for command, source in JOBS.items():
        flags = ("--model", "../bundles/surface", "--workers", 1)
        gtsense(command, source, f"../outputs/{command}.csv", *flags, cwd="job")
        fill_disk(f"outputs/{command}.csv", command, source, f"{command}.csv", *flags)


def later_store():
    """A finished sweep, a registered export, and a sweep of Swedish, read as English, killed in its third trial."""
    Path("store").mkdir()
    shutil.copy("swedish.csv", "store")
    flags = ("--preset", "fast", "--set", "epochs=4,max_features=300", "--network", "explicit")
    gtsense("tune", *flags, "--trials", 2, cwd="store")
    label(next(Path("store").rglob("data/bundle")), "champion")
    gtsense("export", "../bundles/viewed", "exported", cwd="store")
    gtsense("register", "exported", "--name", "viewed", cwd="store")
    third = "SELECT 1 FROM params WHERE key = 'trial' AND value = '3'"
    flags += ("--data", "swedish.csv", "--trials", 4, "--name", "swept")
    kill_when(lambda: query(third), "tune", *flags, cwd="store")
    [(sweep,)] = query("SELECT run_uuid FROM runs WHERE name LIKE 'tune fast on swedish%'")
    return sweep


def freeze_b17760b(_):
    from gtsense.corpora import load_corpus
    from tests.tiny import write_documents

    shutil.copy(EXAMPLES / "essay.txt", "essay.txt")
    write_documents(Path("documents"))
    swedish_corpus()
    parsers()
    corrected_table()
    interrupted_jobs()
    facts = {name: load_corpus(name).digest for name in ("documents", "study")} | {"sweep": later_store()}
    return facts, ("bundles", "job", "documents", "study", "swedish", "swedish.csv", "sv.toml", "essay.txt")


def main(folder, target):
    (folder / "outputs").mkdir(parents=True)
    target.mkdir(exist_ok=True)
    os.chdir(folder)
    os.environ |= {"GTSENSE_CACHE": str(folder / "cache"), "LOGNAME": "user"}
    for name in ("relations.json", "pairs.csv"):
        shutil.copy(EXAMPLES / name, name)
    write_encoder(Path("encoder"))
    facts, kept = {"8d4bb0b": freeze_8d4bb0b, "b17760b": freeze_b17760b}[target.name](target)
    (target / "facts.json").write_text(json.dumps({"folder": str(folder)} | facts, indent=1) + "\n")
    archive(target / "store.tar.xz", "store")
    archive(target / "files.tar.xz", *kept, "encoder", "outputs", "relations.json", "pairs.csv")


if __name__ == "__main__":
    main(*(Path(name).absolute() for name in sys.argv[1:]))
