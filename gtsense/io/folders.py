"""What a folder holds: a CoNLL folder, a documents corpus, or loose files."""

import os
import re
from collections import Counter
from collections.abc import Iterator
from os import PathLike
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from gtsense.core.errors import GtsenseError
from gtsense.io.files import open_input, suffix_of
from gtsense.io.formats import DOCUMENT_FORMATS, format_of_texts
from gtsense.io.parses import PARSES_FILES
from gtsense.io.text_files import MARKDOWN, RECORD

CONLL_FILES, RAW = ("relations.json", "relations-no-senses.json"), "raw"
CORPUS_FILES, TEXTS = (
    ("relations.jsonl", "relations.csv", "relations.tsv", "relations.xlsx", "relations.ods"),
    "text",
)

_SUFFIXES = [suffix for format in DOCUMENT_FORMATS.values() for suffix in format.suffixes]
_DOCUMENT_SUFFIX = re.compile(rf"(?<=[^/])({'|'.join(map(re.escape, _SUFFIXES))})(\.gz)?\Z", re.IGNORECASE)
_HIDDEN = re.compile(r"(?:^|/)(?:\.|~\$)|/$")
_PLACES_ROWS = re.compile(r"(?i)arg[ _-]?1[ _-]?spans|^(?=.*\bdoc\b).*\barg[ _-]?1\b")  # a table's header
_OWN_PAGE = re.compile(rb"(?s)Content-Security-Policy.*: gtsense(?: report| study)?</title>")


class Listing(NamedTuple):
    names: dict[str, str]  # of the documents, by their paths in the folder, in order
    passed_over: int
    conll: bool

    @property
    def twins(self) -> list[str]:
        """The files whose paths differ from another's only in the suffix."""
        stems = {path: _DOCUMENT_SUFFIX.sub("", path) for path in self.names}
        counts = Counter(stems.values())
        return [path for path, stem in stems.items() if counts[stem] > 1]


def relations_file(path: str | PathLike[str]) -> Path:
    """The file of relations of a CoNLL folder or a documents corpus, or else the path itself."""
    if not (path := Path(path)).is_dir():
        return path
    if not (name := _relations_among({it.name for it in path.iterdir() if it.is_file()}, path)):
        raise GtsenseError(
            f"{path} is a folder without {' or '.join((*CONLL_FILES, *CORPUS_FILES[:2]))}. "
            "Name a file, a CoNLL folder or a documents corpus."
        )
    if not is_conll(path / name) and not texts_beside(path / name):
        raise GtsenseError(
            f"{path} has {name}, which needs {TEXTS}/ beside it with the documents' texts, and in a table the "
            "columns that `parse` wrote, in UTF-8. Mend that, or name the file itself to read its rows as text pairs."
        )
    return path / name


def _relations_among(names: set[str], folder: str | Path) -> str | None:
    wanted = (name + zipped for name in (*CONLL_FILES, *CORPUS_FILES) for zipped in ("", ".gz"))
    found = [name for name in wanted if name in names]
    if len(found) > 1 and not is_conll(Path(found[0])):
        raise GtsenseError(
            f"{folder} has {' and '.join(found)}, and either could be the corrected one. "
            "Name the file that you mean, or move the other away."
        )
    return found[0] if found else None


def is_conll(relations: Path) -> bool:
    """Whether this is a CoNLL folder's file of relations."""
    return relations.name.removesuffix(".gz") in CONLL_FILES


def texts_beside(relations: Path) -> Path | None:
    """The folder of texts, if this is a documents corpus's file of relations. A table needs `doc` or spans for that."""
    texts, name = relations.parent / TEXTS, relations.name.removesuffix(".gz")
    if name not in CORPUS_FILES or not texts.is_dir():
        return None
    if name == CORPUS_FILES[0]:
        return texts
    if not relations.is_file():
        return None
    if format_of_texts(name).is_workbook:  # its columns are checked when it is read
        return texts
    with open_input(relations, "utf-8") as file:
        return texts if any(map(_PLACES_ROWS.search, file.ahead())) else None


def text_files(texts: Path) -> list[Path]:
    """A corpus's texts. A Markdown file counts unless a .txt file has its name."""
    found = (file for suffix in (MARKDOWN, ".txt") for file in texts.rglob(f"*{suffix}") if file.is_file())
    return sorted({file.with_suffix(""): file for file in found}.values())


def paths_in(folder: Path, within: str = "") -> Iterator[str]:
    """The paths of its files at any depth. A hidden folder, and what is no file, is one path with a slash."""
    for entry in list(os.scandir(folder)):
        if entry.is_dir() and not entry.name.startswith(".") and not _loops(entry):
            yield from paths_in(Path(entry), f"{within}{entry.name}/")
        else:
            yield within + entry.name + ("" if entry.is_file() or not os.path.exists(entry) else "/")


def _loops(entry: os.DirEntry[str]) -> bool:
    return entry.is_symlink() and any(os.path.samefile(entry, it) for it in Path(entry).absolute().parents)


def list_relations(folder: str, paths: list[str], named: bool) -> list[str]:
    """The files of relations among a folder's paths, or among those that a glob `named`."""
    own = None if named else _relations_among(set(paths), folder)
    if own and (is_conll(Path(own)) or any(it.startswith(f"{TEXTS}/") for it in paths)):
        return [own]
    names = {path: PurePosixPath(path).name for path in paths if named or "/" not in path}
    return sorted(path for path, name in names.items() if name[0] not in "_." and name not in PARSES_FILES)


def list_documents(paths: list[str]) -> Listing:
    """Among all the paths in a folder: a CoNLL folder's raw/, a corpus's text/, or else every document."""

    def has(folder: str, *files: str) -> bool:
        beside = any(path.removesuffix(".gz") in files for path in paths)
        return beside and any(path.startswith(f"{folder}/") for path in paths)

    conll = has(RAW, *PARSES_FILES, *CONLL_FILES)
    top = f"{RAW}/" if conll else f"{TEXTS}/" if has(TEXTS, *CORPUS_FILES) else ""
    inside = sorted(path.removeprefix(top) for path in paths if path.startswith(top))
    shown = _visible(inside)
    names = name_files([path for path in shown if conll or _DOCUMENT_SUFFIX.search(path)])
    return Listing({top + path: name for path, name in names.items()}, len(inside) - len(names), conll)


def _visible(paths: list[str]) -> list[str]:
    """Without hidden files, Word's lock files, what a browser saves beside a page, and folders of `--texts`."""
    beside_pages = {f"{path.rpartition('.')[0]}_files" for path in paths if path.endswith((".html", ".htm"))}
    of_texts = {path.removesuffix(f"/{RECORD}") for path in paths if path.endswith(f"/{RECORD}")}
    folders = beside_pages | of_texts
    return [
        path
        for path in paths
        if not _HIDDEN.search(path) and not (folders and folders & set(map(str, PurePosixPath(path).parents)))
    ]


def is_own_page(path: str) -> bool:
    """Whether gtsense wrote this file as a reading page, a report or a study."""
    if suffix_of(path) not in (".html", ".htm") or not (os.path.isfile(path) and os.access(path, os.R_OK)):
        return False
    with open(path, "rb") as file:
        return bool(_OWN_PAGE.search(file.read(4096)))


def name_files(paths: list[str]) -> dict[str, str]:
    """Each without its suffix, unless two would then have one name."""
    stems = [_DOCUMENT_SUFFIX.sub("", path) for path in paths]
    counts = Counter([*stems, *set(paths)])
    return {
        path: printable(stem if counts[stem] == 1 else path) for path, stem in zip(paths, stems, strict=True)
    }


def printable(name: str) -> str:
    """A file's name may be any bytes."""
    return os.fsencode(name).decode(errors="backslashreplace")
