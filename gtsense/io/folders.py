"""Which of a folder's files are documents, and what they are called."""

import os
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from gtsense.io import FOLDER_FILES
from gtsense.io.conll_raw import RAW
from gtsense.io.documents import RELATION_FILES, TEXTS
from gtsense.io.parses import PARSES_FILES

_TEXT_SUFFIX = re.compile(r"(?<=[^/])\.(txt|md)(\.gz)?\Z", re.IGNORECASE)


class Listing(NamedTuple):
    names: dict[str, str]  # of the documents, by their paths in the folder, in order
    passed_over: int
    conll: bool


def entries(folder: Path, within: str = "") -> Iterator[str]:
    """The paths of its files at any depth. A hidden folder, and what is no file, is one entry with a slash."""
    for entry in list(os.scandir(folder)):
        if entry.is_dir() and not entry.name.startswith(".") and not _loops(entry):
            yield from entries(Path(entry), f"{within}{entry.name}/")
        else:
            yield within + entry.name + ("" if entry.is_file() or not os.path.exists(entry) else "/")


def _loops(entry: os.DirEntry[str]) -> bool:
    return entry.is_symlink() and any(os.path.samefile(entry, it) for it in Path(entry).absolute().parents)


def list_documents(paths: list[str]) -> Listing:
    """Among all the paths in a folder: a CoNLL folder's raw/, a corpus's text/, or else every text file."""

    def has(folder: str, *files: str) -> bool:
        beside = any(path.removesuffix(".gz") in files for path in paths)
        return beside and any(path.startswith(f"{folder}/") for path in paths)

    conll = has(RAW, *PARSES_FILES, *FOLDER_FILES)
    top = f"{RAW}/" if conll else f"{TEXTS}/" if has(TEXTS, *RELATION_FILES) else ""
    inside = sorted(path.removeprefix(top) for path in paths if path.startswith(top))
    shown = (path for path in inside if not path.endswith("/") and "/." not in f"/{path}")
    names = name_files([path for path in shown if conll or _TEXT_SUFFIX.search(path)])
    return Listing({top + path: name for path, name in names.items()}, len(inside) - len(names), conll)


def name_files(paths: list[str]) -> dict[str, str]:
    """Each without its suffix, unless two would then have one name."""
    stems = [_TEXT_SUFFIX.sub("", path) for path in paths]
    counts = Counter([*stems, *set(paths)])
    return {
        path: printable(stem if counts[stem] == 1 else path) for path, stem in zip(paths, stems, strict=True)
    }


def printable(name: str) -> str:
    """A file's name may be any bytes."""
    return os.fsencode(name).decode(errors="backslashreplace")
