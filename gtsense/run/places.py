"""IN and OUT: what they are, and whether OUT can be written."""

import os
import stat
from pathlib import Path
from typing import IO

from gtsense.core.errors import GtsenseError, UsageError, doing
from gtsense.core.outputs import BESIDE, RELATIONS, check_replaceable
from gtsense.core.storage import check_file
from gtsense.io.files import PIPE, is_stream


def rejects_file(output: str) -> Path:
    return Path(f"{output}.rejects.jsonl")


def probabilities_file(output: str) -> Path:
    return Path(f"{output}.probabilities.jsonl")


def check_places(source: str, output: str, inputs: list[Path], force: bool = False) -> None:
    """Refuse, before any work, an OUT that can't be written, or whose writing would destroy a user's file."""
    taken = {_identity(0 if source == PIPE else Path(source)), *map(_identity, inputs)} - {None}
    if _identity(1 if output == PIPE else Path(output)) in taken:
        raise UsageError(
            f"OUT ({output}) is the same file as an input, which it would destroy. Name another."
        )
    if is_stream(output):
        return
    for content, beside in (("rejects", rejects_file(output)), ("probabilities", probabilities_file(output))):
        if _identity(beside) in taken:
            raise UsageError(f"{beside} is an input, and this OUT's file of {content}. Name another OUT.")
        check_replaceable(beside, BESIDE, force)
    target = Path(os.path.realpath(output))
    if target.is_dir() or output.endswith(os.sep):
        raise UsageError(f"OUT ({output}) is a folder. Name a file, such as {Path(output, 'output.json')}.")
    if not target.parent.is_dir():
        raise GtsenseError(
            f"{output}: the folder {target.parent} does not exist. Create it, or name another OUT."
        )
    if not all(os.access(path, os.W_OK) for path in (target.parent, target) if path.exists()):
        raise GtsenseError(
            f"{output} can't be written. Check its rights and its folder's, or name another OUT."
        )
    check_replaceable(Path(output), RELATIONS, force)


def check_extras(extras: dict[str, str], source: str, output: str, inputs: list[Path]) -> None:
    """The same for the files that are written after OUT, by their flags."""
    places = [Path(source), Path(output), rejects_file(output)]
    pipes = [number for number, name in enumerate((source, output)) if name == PIPE]
    taken = {*map(_identity, pipes), *map(_identity, places + inputs)} - {None}
    names = set(map(os.path.realpath, places))
    for flag, name in extras.items():
        if is_stream(name):
            raise UsageError(f"{flag}: {name} is a pipe or a device. Name a file.")
        target = os.path.realpath(name)
        if target in names or _identity(Path(name)) in taken:
            raise UsageError(
                f"{flag}: {name} is an input or another output, which it would destroy. Name another."
            )
        check_file(Path(target), flag)
        names.add(target)


def _identity(place: Path | int) -> tuple[int, int] | None:
    """What a plain file has in common with every link to it."""
    try:
        status = os.stat(place)
    except OSError:
        return None
    return (status.st_dev, status.st_ino) if stat.S_ISREG(status.st_mode) else None


def write_all(file: IO[bytes], content: bytes, name: str) -> None:
    """Outputs are unbuffered, so that a closed pipe or a full disk leaves nothing to fail again on closing."""
    unwritten = memoryview(content)
    with doing(f"write {name}"):
        while unwritten:
            unwritten = unwritten[file.write(unwritten) :]
