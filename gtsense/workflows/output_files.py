"""Write a page or a small table whole, and record it as output that a later command may replace."""

import gzip
from collections.abc import Iterable
from itertools import chain
from pathlib import Path

from gtsense.core.errors import GtsenseError, UsageError
from gtsense.core.outputs import Kind, record_output
from gtsense.core.storage import whole_file
from gtsense.io.formats import table_writer
from gtsense.io.writing import DoesNotFit, Layout, Row


def write_output(name: str, kind: Kind, pieces: Iterable[bytes]) -> None:
    with whole_file(Path(name).resolve()) as draft:
        zipped = name.lower().endswith(".gz")
        with gzip.GzipFile(draft, "wb", mtime=0) if zipped else draft.open("wb") as file:
            file.writelines(pieces)
    record_output(Path(name), kind)


def check_table_name(name: str, kind: Kind) -> None:
    """Raise if the name asks for a format that holds only relations."""
    if not table_writer(name, Layout(())).takes_any_fields:
        raise UsageError(
            f"{name}: a {kind.name} can't have that format. Name a .jsonl, .csv, .tsv or .xlsx file."
        )


def write_table(name: str, kind: Kind, layout: Layout, rows: Iterable[Row]) -> None:
    writer = table_writer(name, layout)
    pieces = chain([writer.header()], (writer.chunk([row]) for row in rows))
    if writer.is_appendable:
        write_output(name, kind, pieces)
        return
    with whole_file(Path(name).resolve()) as draft:
        with (chunks := Path(f"{draft}.chunks")).open("wb") as file:
            file.writelines(pieces)
        try:
            with draft.open("wb") as file:
                writer.assemble(chunks, file)
        except DoesNotFit as excess:
            raise GtsenseError(excess.keep(name)) from None
    record_output(Path(name), kind)
