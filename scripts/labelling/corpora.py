"""Join the labels in corpus/ with their texts, as documents corpora that `--data` takes."""

import hashlib
import json
from collections.abc import Iterator
from pathlib import Path

from click import ClickException

from labelling.batches import Passage, open_text, read_batch

DEV_EVERY = 10  # documents
SECOND_LABELLING = "second-labelling"  # of some batches of open text; it is in no corpus


def parts_of(labels: Path) -> dict[str, list[Passage]]:
    """The passages of each folder of batches: open-text, everyday, hard-cases, and one for each language."""
    folders = sorted(path for path in labels.iterdir() if path.is_dir() and path.name != SECOND_LABELLING)
    return {
        folder.name: [passage for batch in sorted(folder.glob("*.jsonl")) for passage in read_batch(batch)]
        for folder in folders
    }


def dev_documents(passages: list[Passage]) -> set[str]:
    """Every tenth, in an order that their names alone decide. A document's passages stay together."""
    docs = sorted(
        {passage.doc for passage in passages}, key=lambda doc: hashlib.sha256(doc.encode()).digest()
    )
    return set(docs[DEV_EVERY // 2 :: DEV_EVERY])


def _text(passage: Passage, texts: Path) -> str:
    if not passage.sha256:
        return passage.text
    text, digest = open_text(texts, passage.doc)
    if digest != passage.sha256:
        raise ClickException(
            f"{texts / passage.doc}.txt is not the text that was labelled: its SHA-256 is {digest}, not "
            f"{passage.sha256}. Get it again, with its line ends unchanged."
        )
    return text


def _rows(name: str, passage: Passage, text: str) -> Iterator[dict[str, object]]:
    start = passage.span[0]
    for relation in passage.relations:
        row: dict[str, object] = {"doc": name, "type": relation.type, "sense": relation.sense}
        for field in ("arg1", "connective", "arg2"):
            spans = getattr(relation, field)
            row[field] = " ".join(text[begin:end] for begin, end in spans)
            row[f"{field}_spans"] = [(begin - start, end - start) for begin, end in spans]
        yield row


def write_corpus(folder: Path, passages: list[Passage], texts: Path) -> None:
    """Each passage becomes a document. One of open text is named after its file and its offset there.

    A passage without relations would pass for unlabelled, so it becomes the last paragraph of another.
    """
    (folder / "text").mkdir(parents=True)
    labelled, bare = [it for it in passages if it.relations], [it for it in passages if not it.relations]
    with (folder / "relations.jsonl").open("w", encoding="utf-8", newline="\n") as rows:
        for number, passage in enumerate(labelled):
            name, text = passage.doc + f"-at-{passage.span[0]}" * bool(passage.sha256), _text(passage, texts)
            file = folder / "text" / f"{name}.txt"
            if file.exists():
                raise ClickException(f"Two passages are named {name}. Rename one.")
            file.parent.mkdir(exist_ok=True)
            joined = (passage, *bare[number :: len(labelled)])
            file.write_bytes("\n\n".join(_text(it, texts)[slice(*it.span)] for it in joined).encode())
            rows.writelines(json.dumps(row, ensure_ascii=False) + "\n" for row in _rows(name, passage, text))


def write_corpora(labels: Path, texts: Path, out: Path) -> None:
    for part, passages in parts_of(labels).items():
        dev = dev_documents(passages)
        write_corpus(out / part / "train", [it for it in passages if it.doc not in dev], texts)
        if dev:
            write_corpus(out / part / "dev", [it for it in passages if it.doc in dev], texts)
