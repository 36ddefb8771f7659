"""A second task, as unlike `predict` as can be: a tree of text files in, a CSV row a word out."""

from collections import Counter
from contextlib import contextmanager
from pathlib import Path

from gtsense.core.errors import GtsenseError
from gtsense.run.job import Input, Rows, Source, Wording


class ListWords:
    wording = Wording("list", "document", "listed", "words")
    record_cost, character_cost = 1e-6, 0.05  # a chunk ends after 20 characters

    def __init__(self, model):
        self.model = Path(model).absolute()

    @contextmanager
    def open(self, path, alias=None):
        files = sorted(Path(path).rglob("*.txt")) if Path(path).is_dir() else [Path(path)]
        records = ((1, f"{file.stem}:{file.read_text()}") for file in files)
        yield Source(Input(alias or path, files, "text", b"doc,word\n", None), records, lambda: 0)

    def prepare(self, inputs):
        pass

    def fingerprint(self, input, skip):
        return {"the stop words": (self.model / "stop").read_text()}

    def decode(self, input, record):
        name, _, text = record[1].partition(":")
        if "\0" in text:
            raise GtsenseError(f"{name} is not text.")
        return name, text.split()

    def quote(self, input, record):
        return record[1]

    def process(self, input, decoded):
        stop = (self.model / "stop").read_text().split()
        rows = [(name, word) for name, words in decoded for word in words if word not in stop]
        if any(Path(f"fail at {name}").exists() for name, _ in decoded):
            raise GtsenseError("Told to fail.")
        output = "".join(f"{name},{word}\n" for name, word in rows)
        return Rows(output.encode(), Counter(word for _, word in rows))

    def pick(self, names):
        return [name for name in names if name.endswith((".txt", "/"))]

    def select(self, root, files, folder):
        return files

    def shipment(self):
        return {"model": self.model}

    def receive(self, shipment):
        self.model = shipment / "model"


def write_documents():
    """Write `in/` and `model/`, and return the rows of the 20 documents there, of which one is bad."""
    for folder in ("model", "in/deep"):
        Path(folder).mkdir(parents=True)
    Path("model/stop").write_text("the")
    Path("in/notes.pdf").write_text("passed over")
    for number in range(20):
        Path(f"in/deep/{number:02}.txt").write_text("\0" if number == 5 else "the tide " * (number % 4))
    return [f"{number:02},tide\n" for number in range(20) if number != 5 for _ in range(number % 4)]
