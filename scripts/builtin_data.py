"""The documents corpora that the built-in models learn from, each in a folder of its name."""

import hashlib
import json
import shutil
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

import causal_news
from labelling.batches import Passage
from labelling.corpora import dev_documents, parts_of, write_corpus
from tqdm import tqdm

import gtsense
from gtsense.core.cache import cached_folder
from gtsense.core.senses import PDTB3
from gtsense.core.storage import digest_of, file_digest
from gtsense.model.bundle import bundle_digest
from gtsense.model.model import Model

LABELS = Path(__file__).parents[1] / "corpus"
OPEN_TEXT = "open-text"
ENGLISH_PARTS = ("everyday", "hard-cases", OPEN_TEXT)
OURS = "model-labelled"  # the name of those parts as one corpus
OTHER_LANGUAGES = ("de", "es", "fr", "it", "nl", "pl", "pt", "ru", "tr", "zh")
SECOND_SENSE = 0.5  # a teacher's second sense is kept if it is this likely, beside its first
TEACHERS_DEV = 50  # one text in so many


def in_share(doc: str, share: float) -> bool:
    """A document's name alone decides, so a smaller share lies within a larger one."""
    return hashlib.sha256(f"share {doc}".encode()).digest()[0] < 256 * share


@dataclass
class Sources:
    """`folder` has gdtb-documents/, open-text/ and causal-news/. The corpora are written once, to the cache."""

    folder: Path

    @cached_property
    def _labels(self) -> dict[str, list[Passage]]:
        return parts_of(LABELS)

    def _cached(self, name: str, write: partial[None], *inputs: object) -> Path:
        return cached_folder(f"corpora/{digest_of(name, *inputs)}", lambda it: write(it / name)) / name

    def english(self, share: float = 1.0) -> list[Path]:
        """GDTB, our own corpus with that share of its open text, and the causal news."""
        (source,) = (self.folder / "causal-news").glob("*.csv")
        code = file_digest(Path(causal_news.__file__))
        news = self._cached(
            "causal-news", partial(causal_news.write_corpus, source), file_digest(source), code
        )
        return [self.folder / "gdtb-documents", self._ours(OURS, ENGLISH_PARTS, share), news]

    def other_languages(self) -> list[Path]:
        return [self._ours(part, (part,)) for part in OTHER_LANGUAGES]

    def _ours(self, name: str, parts: tuple[str, ...], share: float = 1.0) -> Path:
        """Several parts as one corpus, since one guide was followed in all of them."""
        held_out = {doc for part in parts for doc in dev_documents(self._labels[part])}
        passages = [
            it for part in parts for it in self._labels[part] if part != OPEN_TEXT or in_share(it.doc, share)
        ]
        train, dev = ([it for it in passages if (it.doc in held_out) == side] for side in (False, True))

        def write(out: Path) -> None:
            write_corpus(out / "train", train, self.folder / OPEN_TEXT)
            write_corpus(out / "dev", dev, self.folder / OPEN_TEXT)

        return self._cached(name, partial(write), train, dev)

    def taught(self, teacher: Path, share: float) -> Path:
        """That share of the open text outside our dev part, as a model parses it."""
        model, texts = gtsense.load(teacher, senses=PDTB3.name, language="en"), self.folder / OPEN_TEXT
        docs = sorted(it.relative_to(texts).with_suffix("").as_posix() for it in texts.glob("*/*.txt"))
        held_out = dev_documents(self._labels[OPEN_TEXT])
        docs = [it for it in docs if it not in held_out and in_share(it, share)]

        def write(out: Path) -> None:
            for number, doc in enumerate(tqdm(docs, "The teacher parses", unit="text", disable=None)):
                part = out / ("train" if number % TEACHERS_DEV else "dev")
                (part / "text" / doc).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(texts / f"{doc}.txt", part / "text" / f"{doc}.txt")
                with (part / "relations.jsonl").open("a", encoding="utf-8") as rows:
                    rows.write(_parsed(model, doc, texts / f"{doc}.txt"))

        return self._cached("taught", partial(write), bundle_digest(teacher), docs)


def _parsed(model: Model, doc: str, path: Path) -> str:
    """A text's rows. Each text's are cached, so that a killed build goes on."""

    def write(folder: Path) -> None:
        rows = []
        for found in model.parse(path.read_bytes().decode()):
            chances = found.prediction.probabilities
            ranked = sorted(chances, key=chances.__getitem__, reverse=True)[:2]
            senses = [it for it in ranked if chances[it] >= SECOND_SENSE * found.confidence]
            fields = {
                name: it for name, it in found.row().items() if name.startswith(("type", "arg", "conn"))
            }
            rows.append(json.dumps({"doc": doc, "sense": senses} | fields) + "\n")
        (folder / "rows.jsonl").write_text("".join(rows), "utf-8")

    key = digest_of(bundle_digest(model.folder), doc, file_digest(path))
    return (cached_folder(f"taught/{key}", write) / "rows.jsonl").read_text("utf-8")
