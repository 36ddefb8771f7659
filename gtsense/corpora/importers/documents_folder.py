"""Write a documents corpus: the texts, and a row for each relation."""

from pathlib import Path
from typing import Any

from gtsense.corpora.importers.annotations import AnnotatedText, Annotation
from gtsense.io.files import BOM
from gtsense.io.folders import CORPUS_FILES, TEXTS
from gtsense.io.writing import spaced_json


def write_folder(folder: Path, documents: list[AnnotatedText]) -> None:
    (folder / TEXTS).mkdir(parents=True)
    with (folder / CORPUS_FILES[0]).open("wb") as rows:
        for document in documents:
            (folder / TEXTS / f"{document.name}.txt").write_bytes(document.text.encode())
            for annotation in document.annotations:
                rows.write(spaced_json(_row(document, annotation)) + b"\n")


def _row(document: AnnotatedText, annotation: Annotation) -> dict[str, Any]:
    mark = document.text.startswith(BOM)  # pipe files may count it, and a row's spans never do
    kind = "NoRel" if annotation.senses == ("NoRel",) else annotation.type  # GDTB types a few as Implicit
    row: dict[str, Any] = {"doc": document.name, "type": kind, "sense": annotation.senses}
    for field in ("arg1", "connective", "arg2"):
        extents = getattr(annotation, field)
        row[field] = " ".join(document.text[begin:end] for begin, end in extents)
        row[f"{field}_spans"] = [(begin - mark, end - mark) for begin, end in extents]
    if annotation.inserted and kind == "Implicit":
        row["inserted"] = annotation.inserted
    return row
