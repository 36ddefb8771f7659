"""The input of `gtsense parse`: a file, a folder or a table, as documents."""

import logging
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from glob import glob
from pathlib import Path
from typing import Any, NamedTuple

from gtsense.core.errors import GtsenseError, UsageError
from gtsense.io import FOLDER_FILES
from gtsense.io.conll_raw import RAW
from gtsense.io.conversion import Shape
from gtsense.io.documents import RELATION_FILES, texts_of
from gtsense.io.folders import Listing, entries, list_documents, name_files, printable
from gtsense.io.found_rows import SUFFIXES, format_in_name
from gtsense.io.naming import TEXT_FIELDS, Named, Spec
from gtsense.io.parses import PARSES_FILES, Parses, parses_in
from gtsense.io.plain import (
    BINARY,
    MAX_DOCUMENT_BYTES,
    NOT_TEXT,
    Refused,
    Text,
    check_size,
    read_text,
    suffix_of,
)
from gtsense.io.protocol import Record
from gtsense.io.records import Fault
from gtsense.io.text import open_bytes, open_text
from gtsense.io.text_rows import TextRows
from gtsense.run.places import PIPE, format_of_output, is_stream

log = logging.getLogger(__name__)

PLAIN, TABLES = ("text", "markdown"), tuple(SUFFIXES)
NOT_PLAIN = (".pdf", ".doc", ".docx", ".odt", ".rtf", ".pages", ".epub")
PIPED_NAME = "stdin"


class Opened(NamedTuple):
    files: list[Path]
    format: str
    columns: list[str]  # to be copied, if OUT is a table
    texts: Iterator[Record]  # each a `Text`, or `Refused`
    position: Callable[[], int]
    types: Any = None  # of the columns, as an Arrow schema


class Documents:
    """IN, read as OUT needs it: a table needs the columns in advance, and the shared task's format parses."""

    def __init__(
        self,
        source: str,
        target: str,
        encoding: str = "utf-8",
        format: str | None = None,
        columns: Spec = None,
    ) -> None:
        if format not in (None, *PLAIN, *TABLES):
            raise UsageError(f"{format!r} is not a format of texts. Choose from {', '.join(PLAIN + TABLES)}.")
        self.source, self.encoding, self.format = source, encoding, format
        self.named = Named.of(columns, TEXT_FIELDS)
        self.output, self._json = format_of_output(target) or "jsonl", suffix_of(target) == ".json"
        conll = self._json and Path(source, RAW).is_dir()
        self.parses = Parses(path) if conll and (path := parses_in(Path(source))) else None
        self.names: dict[str, str] = {}  # of the documents that are files, by their paths

    def files(self, check: bool) -> list[Path]:
        """All that belongs to IN. With `check`, a bad document is refused now if that takes no reading."""
        if is_stream(self.source):
            return []
        if folder := self._folder(self.source):
            texts = [folder / path for path in list_documents(list(entries(folder))).names]
            others = [folder / name for name in (*FOLDER_FILES, *PARSES_FILES, *RELATION_FILES)]
        else:
            texts, others = [], [Path(self.source), *map(Path, glob(self.source))]  # as Spark reads it
            if check and self._format(self.source) in PLAIN:
                texts = others[:1]
        for file in texts if check else ():
            check_size(file)
        return texts + others

    def select(self, root: str, files: list[str], folder: bool, hidden: int) -> list[str]:
        """Choose and name among the files that Spark found, which are then opened one by one."""
        within = root.removesuffix("/") + "/"
        paths = [file.removeprefix(within) for file in files]
        if folder:
            self._take(root, within, list_documents(paths), hidden)
            return list(self.names)
        if len(paths) > 1:
            paths = [path for path in paths if "/." not in f"/{path}"]
            self.names = {within + path: name for path, name in name_files(paths).items()}
        return [within + path for path in paths]

    def _take(self, folder: str, within: str, listing: Listing, hidden: int = 0) -> None:
        if self.format in TABLES:
            raise UsageError(
                f"--format {self.format}: {folder} is a folder, of which only text files are read."
            )
        if listing.conll and self._json and not self.parses:
            raise GtsenseError(
                f"The shared task's format needs the tokens of {folder}'s parses.json, at a plain path. "
                "Put it there, or name a .jsonl file as OUT."
            )
        if count := listing.passed_over + hidden:
            log.info("Passed over %s in %s: hidden, or neither .txt nor .md.", counted(count, "file"), folder)
        if not listing.names:
            raise GtsenseError(
                f"{folder} holds no .txt or .md file. Save the documents as text, or name a table."
            )
        self.names = {within + path: name for path, name in listing.names.items()}

    @contextmanager
    def open(self, path: str, alias: str | None = None) -> Iterator[Opened]:
        if folder := self._folder(path):
            self._take(str(folder), f"{folder}/", list_documents(list(entries(folder))))
            yield self._plain(self.names)
            return
        stream, format, name = is_stream(path), self._format(path), self.names.get(alias or path)
        if not stream:
            open_bytes(Path(path)).close()  # its absence is not a bad document
        if format in PLAIN:
            own = PIPED_NAME if path == PIPE else printable(Path(Path(path).name.removesuffix(".gz")).stem)
            yield self._plain({path: name or own}, alias, alone=name is None)
            return
        with self._rows(path, alias, format, name) as (rows, position):
            table = self.output != "jsonl"
            columns, types = rows.first_columns() if table else [], rows.types
            if table and format == "jsonl" and not stream:  # any row may bring another key
                with self._rows(path, alias, format, name) as (again, _):
                    copied = (text.columns for _, text in again.texts() if isinstance(text, Text))
                    columns, types = Shape.of_json(copied, self.output)
            texts = rows.texts(columns if table else None)
            yield Opened([] if stream else [Path(path)], format, columns, texts, position, types)

    @contextmanager
    def _rows(
        self, path: str, alias: str | None, format: str, name: str | None
    ) -> Iterator[tuple[TextRows, Callable[[], int]]]:
        with open_text(path, self.encoding, MAX_DOCUMENT_BYTES) as text:
            text.name, text.named = alias or text.name, self.named
            yield TextRows(text, format, f"{name}/" if name else ""), text.position

    def _plain(self, names: dict[str, str], alias: str | None = None, alone: bool = False) -> Opened:
        if self.named.columns:
            raise UsageError(
                f"--columns: {self.source} is read as plain text, which has none. Leave it out, or give --format."
            )
        sizes = {it: os.path.getsize(it) for it in names if not is_stream(it) and os.access(it, os.R_OK)}
        position = 0

        def texts() -> Iterator[Record]:
            nonlocal position
            for path, name in names.items():
                position += sizes.get(path, 0)
                text = self._text(path, name, alias or path)
                if alone and isinstance(text, Refused):
                    raise GtsenseError(text.reason)  # there is no rest to go on with
                yield 1, text

        return Opened(list(map(Path, sizes)), "text", [], texts(), lambda: position)

    def _text(self, path: str, name: str, shown: str) -> Text | Refused:
        try:
            text = read_text(path, self.encoding)
            if self.parses:
                self.parses.check_text(name, text)
        except UsageError:
            raise
        except GtsenseError as error:
            return Refused(printable(shown), str(error).replace(path, shown))
        except Fault as fault:
            return Refused(printable(shown), f"{shown}: {fault}")
        return Text(name, text, self.format == "markdown" if self.format else suffix_of(path) == ".md", {})

    def _folder(self, path: str) -> Path | None:
        """A corpus's file of relations stands for its folder."""
        if path != PIPE and os.path.isdir(path):
            return Path(path)
        return Path(path).parent if not self.format and texts_of(Path(path)) else None

    def _format(self, path: str) -> str:
        suffix = suffix_of(path)
        if self.format:
            return self.format
        if suffix in NOT_PLAIN:
            raise GtsenseError(f"{path}: {BINARY.format(f'a {suffix} file')}")
        if suffix in NOT_TEXT:
            raise GtsenseError(
                f"{path}: {suffix} files can't be read. Save a table as CSV or JSON Lines, and a document as text."
            )
        return format_in_name(path) or "text"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
