"""Open the documents that `parse` reads: files of their own, or the rows of a table."""

import os
import sqlite3
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from gtsense.core.errors import GtsenseError, UsageError
from gtsense.core.libraries import MissingLibrary
from gtsense.io.columns import ColumnNames, Fault, field_of
from gtsense.io.files import PIPE, InputFile, InputPath, is_stream, open_bytes, open_input
from gtsense.io.folders import printable
from gtsense.io.formats import PLAIN_TEXT, Format, check_prose, check_sheet, format_of_texts
from gtsense.io.formats.packed import MAX_FILE_BYTES
from gtsense.io.formats.plain import check_plain
from gtsense.io.pairs import text_of
from gtsense.io.records import BadRecord, Reader, Record, Source
from gtsense.io.tables import with_columns
from gtsense.io.writing import Writer, cell_of

MAX_DOCUMENT_BYTES = 64 * 2**20
PIPED_NAME = "stdin"


class Text(NamedTuple):
    """A document to parse."""

    name: str
    text: str
    markdown: bool = False
    copied: Mapping[str, Any] = {}  # its row's other columns
    sentence_lines: bool = False  # each line is a sentence


class FilesReader(Reader):
    format = "text"


class TextInput(NamedTuple):
    """How to read documents. In what it opens, a record's content is a `Text`, or a `BadRecord` whose reason
    names its place."""

    names: ColumnNames
    encoding: str
    format: Format | None
    writer: Writer  # of the output, which may need to know the columns that are copied

    def format_of(self, file: InputPath) -> Format:
        return self.format or format_of_texts(file.shown)

    @contextmanager
    def open(
        self, files: Sequence[InputPath], check: Callable[[str, str], None] | None = None
    ) -> Iterator[Source]:
        """One table, or any number of documents' files. `check` may refuse a name and a text with a Fault."""
        first = files[0]
        if not first.name:
            check_sheet(first.shown, self.format_of(first), self.names)
        if len(files) > 1 or first.in_folder or not self.format_of(first).read_rows:
            yield self._files(files, check)
            return
        with self._table(first) as source:
            again = None if is_stream(first.path) else lambda: self._table(first)
            source = with_columns(source, self.writer, again)
            prefix = f"{first.name}/" if first.name else ""
            yield source._replace(all_records=_row_texts(source, prefix))

    @contextmanager
    def _open_file(self, file: InputPath) -> Iterator[InputFile]:
        with open_input(file.path, self.encoding, file.original) as opened:
            opened.noun, opened.limit = "document", MAX_DOCUMENT_BYTES
            yield opened

    @contextmanager
    def _table(self, file: InputPath) -> Iterator[Source]:
        read = self.format_of(file).read_rows
        assert read
        with self._open_file(file) as opened:
            yield read(opened, self.names)

    def _files(self, files: Sequence[InputPath], check: Callable[[str, str], None] | None) -> Source:
        if self.names.renamed:
            raise UsageError(
                f"--columns: {files[0].shown} is read as a document, which has none. Leave it out, or give --format."
            )
        position, taken = 0, {file.name for file in files}

        def records() -> Iterator[Record]:
            nonlocal position
            for file in files:
                try:
                    position += self._checked_size(file)
                    for text in self._texts(file, taken):
                        if check:
                            check(text.name, text.text)
                        yield 1, text
                except (UsageError, MissingLibrary):
                    raise
                except (GtsenseError, Fault) as error:
                    reason = f"{file.shown}: {error}" if isinstance(error, Fault) else str(error)
                    if not file.name:  # it was named alone, so there is no rest to go on with
                        raise GtsenseError(reason) from None
                    yield 1, BadRecord(printable(file.shown), reason)

        if not files[0].name and not is_stream(files[0].path):
            open_bytes(Path(files[0].path)).close()  # its absence shows before any work
        return Source(
            FilesReader(files[0].shown, self.encoding, self.names, columns=[]), records(), lambda: position
        )

    def _texts(self, file: InputPath, taken: set[str]) -> Iterator[Text]:
        """Documents that have names within their file get none that is `taken`."""
        format = self.format_of(file)
        read = (
            format.read_documents or PLAIN_TEXT.read_documents
        )  # a CoNLL folder's texts may have any suffix
        assert read
        stem = Path(Path(file.path).name.removesuffix(".gz")).stem
        own = file.name or (PIPED_NAME if file.path == PIPE else printable(stem))
        with self._open_file(file) as opened:
            if format is PLAIN_TEXT and not self.format:
                check_prose(opened)
            contents = list(read(opened))  # so that a bad file gives no document
        for number, content in enumerate(contents, 1):
            name = own
            if content.name or len(contents) > 1:
                name = f"{file.name}/" * bool(file.name) + (content.name or own)
                while name in taken:
                    name += f"-{number}"
                taken.add(name)
            yield Text(name, content.text, content.markdown, {}, content.sentence_lines)

    def check_sizes(self, files: Sequence[InputPath]) -> None:
        """Refuse now a document that is too large."""
        for file in files:
            if not self.format_of(file).read_rows:
                self._checked_size(file)

    def _checked_size(self, file: InputPath) -> int:
        size = os.path.getsize(file.path) if os.path.isfile(file.path) and not is_stream(file.path) else 0
        if size > (limit := MAX_FILE_BYTES if self.format_of(file).is_packed else MAX_DOCUMENT_BYTES):
            raise GtsenseError(
                f"{file.shown}: the document is over the limit of {limit >> 20} MB. Split it into several files."
            )
        return size


def _naming_fields(names: ColumnNames) -> list[str]:
    """The first of these that has a value names a document."""
    return sorted(("doc", "id"), key=lambda field: field not in dict(names.renamed))


def copied_columns(reader: Reader, columns: Sequence[str]) -> tuple[str, ...]:
    """All but the text and the name. `doc` is always text, so a typed column that it comes from is copied too."""
    fields = reader.names.read_as(columns)
    naming = next((field for field in _naming_fields(reader.names) if field in fields), None)
    return tuple(
        column
        for column, field in zip(columns, fields, strict=True)
        if field != "text" and (field != naming or (reader.is_typed and field_of(column) != "doc"))
    )


def _row_texts(source: Source, prefix: str) -> Iterator[Record]:
    """A row without a name is known by its number, in which empty rows count as they do in a spreadsheet."""
    reader, has_names = source.reader, False
    layouts: dict[tuple[str, ...], tuple[str, list[str], tuple[str, ...]]] = {}

    def text(content: Any, row_number: int) -> Text:
        nonlocal has_names
        row = reader.row(content)
        if (columns := tuple(row)) not in layouts:
            found = reader.names.find(columns)
            naming = [found[field] for field in _naming_fields(reader.names) if field in found]
            layouts.clear()
            layouts[columns] = found["text"], naming, copied_columns(reader, columns)
        text_column, naming, copied = layouts[columns]
        check_plain(words := text_of("text", row[text_column], reader.is_typed), reader.encoding)
        has_names = has_names or bool(naming)
        name = next(filter(None, (cell_of(row[it]).strip() for it in naming)), "")
        name = name or f"{prefix}{'row-' * has_names}{row_number}"
        while not seen.execute("INSERT OR IGNORE INTO names VALUES (?)", [name]).rowcount:
            name += f"-row-{row_number}"
        return Text(name, words, False, reader.part(row, copied))

    with closing(sqlite3.connect("")) as seen:  # on disk once it is large, so that memory stays flat
        seen.execute("CREATE TABLE names (name TEXT PRIMARY KEY) WITHOUT ROWID")
        for count, record in enumerate(source.all_records, 1):
            if record[1] is not None:
                try:
                    yield record[0], reader.decode(record, text, record[0] if reader.unit == "row" else count)
                except GtsenseError as error:
                    remedy = " If the file is no table, give --format text." * (
                        not layouts and not reader.columns
                    )
                    yield record[0], BadRecord(reader.quote(record[1]), f"{error}{remedy}")
