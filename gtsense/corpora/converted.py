"""A converted corpus on disk. Its record lists what was written, so that nothing else is ever replaced."""

from collections import defaultdict
from pathlib import Path

import msgspec
from msgspec import Struct, field

from gtsense.core.errors import GtsenseError
from gtsense.core.outputs import Kind, check_replaceable

RECORD = "conversion.json"
VERSION = 1
CONVERSION = Kind("conversion", rb"(?!)")  # a folder, which its record marks


class _RecordVersion(Struct):
    version: int


class Conversion(_RecordVersion):
    """What a conversion keeps and leaves out. The importers fill it in as they read."""

    scheme: str = ""
    files: list[str] = []
    kept: dict[str, int] = {}  # relations by part
    lines_left_out: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))  # by reason
    senses_left_out: dict[str, int] = field(default_factory=lambda: defaultdict(int))
    files_left_out: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    texts_changed: list[str] = []  # in their line ends or byte-order mark, to fit the offsets

    def text(self) -> str:
        parts = ", ".join(f"{part} {count:,}" for part, count in self.kept.items() if part)
        lines = [f"Relations kept: {sum(self.kept.values()):,}" + (f" ({parts})" if parts else "")]
        for title, counts in (
            ("Lines left out", {reason: len(places) for reason, places in self.lines_left_out.items()}),
            ("Senses left out of lines that have another", self.senses_left_out),
            ("Files left out", {reason: len(places) for reason, places in self.files_left_out.items()}),
        ):
            if counts or len(lines) == 1:
                lines.append(f"{title}: {sum(counts.values()):,}")
                lines += [f"{counts[why]:>8,}  {why}" for why in sorted(counts, key=lambda why: -counts[why])]
        if self.texts_changed:
            lines.append(
                f"Texts annotated with other line ends or byte-order mark: {len(self.texts_changed):,}"
            )
        return "\n".join(lines)


def read_record(folder: Path) -> Conversion | None:
    path = folder / RECORD
    try:
        version = msgspec.json.decode(path.read_bytes(), type=_RecordVersion).version
        if version > VERSION:
            raise GtsenseError(f"{path} has version {version}, and this gtsense reads {VERSION}. Upgrade it.")
        return msgspec.json.decode(path.read_bytes(), type=Conversion)
    except (FileNotFoundError, msgspec.DecodeError):  # another program's file may have that name
        return None


def declared_scheme(file: Path) -> str | None:
    """The scheme of the conversion that wrote this file, if one did."""
    file = file.absolute()
    for folder in file.parents[:2]:
        record = read_record(folder)
        if record and file.relative_to(folder).as_posix() in record.files:
            return record.scheme
    return None


def files_in(folder: Path) -> list[str]:
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if not path.is_dir())


def check_conversion_folder(target: Path, force: bool = False) -> None:
    """Refuse a folder with files of the user's own and, without `force`, a conversion that has been edited."""
    if not target.exists():
        return
    if not target.is_dir():
        raise GtsenseError(f"{target} is a file. Name a new or empty folder as OUT_DIR.")
    if Path.cwd().is_relative_to(target.resolve()):
        raise GtsenseError(f"{target} can't be replaced while you work in it. Name a new folder as OUT_DIR.")
    record = read_record(target)
    written = {RECORD, *record.files} if record else set()
    if others := [name for name in files_in(target) if name not in written]:
        raise GtsenseError(
            f"{target} holds files that no conversion wrote, such as {others[0]}. "
            "Name a new or empty folder as OUT_DIR."
        )
    check_replaceable(target, CONVERSION, force)
