"""A second task, as unlike `predict` as can be: a tree of text files in, a CSV row a word out."""

from collections import Counter
from contextlib import contextmanager
from pathlib import Path

from gtsense.core.errors import GtsenseError
from gtsense.io.columns import OWN_NAMES
from gtsense.io.files import InputPath
from gtsense.io.formats.delimited import DelimitedWriter
from gtsense.io.records import Source
from gtsense.io.texts import FilesReader
from gtsense.io.writing import Layout, Row
from gtsense.model.model import Model
from gtsense.run.job import Plan, Processed, Terms, Work
from tests.jobs import altered_bundle


class ListWords:
    """Its stop words are a file in the model's folder."""

    terms = Terms("list", "document", "listed")

    def choose_files(self, folder, paths, named):
        return [InputPath(f"{folder}/{path}") for path in sorted(paths) if path.endswith(".txt")]

    @contextmanager
    def open(self, files):
        records = ((1, f"{Path(it.path).stem}:{Path(it.path).read_text()}") for it in files)
        yield Source(FilesReader(files[0].shown, "utf-8", OWN_NAMES), records, lambda: 0)

    def load_model(self, reader):
        return Model(Path("model").absolute())

    def prepare(self, model):
        return []

    def begin(self, model, source, files):
        writer = DelimitedWriter(Layout(("doc", "word")))
        plan = Plan(source.reader, writer, len, 1e-6, 0.05)  # a chunk ends after 20 characters
        return Work(plan, source.records, source.position)

    def fingerprint(self, model, plan, files, skip):
        return {"the stop words": (model.folder / "stop").read_text()}

    def decode(self, plan, record):
        name, _, text = record[1].partition(":")
        if "\0" in text:
            raise GtsenseError(f"{name} is not text.")
        return name, text.split()

    def process(self, model, plan, decoded):
        stop = (model.folder / "stop").read_text().split()
        rows = [(name, word) for name, words in decoded for word in words if word not in stop]
        if any(Path(f"fail at {name}").exists() for name, _ in decoded):
            raise GtsenseError("Told to fail.")
        return Processed(list(map(Row, rows)), Counter(word for _, word in rows))


def write_documents():
    """Write `in/` and `model/`, and return the rows of the 20 documents there, of which one is bad."""
    altered_bundle("model")
    Path("in/deep").mkdir(parents=True)
    Path("model/stop").write_text("the")
    Path("in/notes.csv").write_text("passed over")
    for number in range(20):
        Path(f"in/deep/{number:02}.txt").write_text("\0" if number == 5 else "the tide " * (number % 4))
    return [f"{number:02},tide\n" for number in range(20) if number != 5 for _ in range(number % 4)]
