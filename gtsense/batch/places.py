"""The files around a job: what IN and OUT are, and where parses and rejects lie."""

import logging
import os
import re
import stat
from pathlib import Path

from gtsense.batch.job import PIPE, Job
from gtsense.errors import GtsenseError, UsageError
from gtsense.formats import FOLDER_FILES, input_file
from gtsense.formats.parses import PARSES_FILES, parses_in

log = logging.getLogger(__name__)


def is_stream(name: str) -> bool:
    """Whether this is a pipe or a device, which can be neither read twice nor replaced."""
    # /dev/stdout may lead to a plain file, but one that the shell holds open.
    if name == PIPE or re.match(r"/dev/(std|fd/)|/proc/\w+/fd/", os.path.abspath(name)):
        return True
    return os.path.exists(name) and not (os.path.isfile(name) or os.path.isdir(name))


def rejects_file(output: str) -> Path:
    return Path(f"{output}.rejects.jsonl")


def parses_file(job: Job, relations: Path | None) -> Path | None:
    """The parses that were named, or else those beside the relations."""
    if job.parses is None:
        return parses_in(relations.parent) if relations else None
    return (parses_in(job.parses) or job.parses / PARSES_FILES[0]) if job.parses.is_dir() else job.parses


def note_missing_parses() -> None:
    log.info(
        "This model can use parses and has none here, so it labels without them, a little less well. "
        "For CoNLL input, put parses.json beside it or name one with --parses."
    )


def check_places(job: Job) -> None:
    """Refuse, before any work, an OUT that can't be written or whose writing would destroy an input."""
    relations = input_file(job.input)
    inputs: list[Path | int] = [0 if job.input == PIPE else relations]
    if os.path.isdir(job.input):
        inputs += [Path(job.input, name) for name in FOLDER_FILES]
    if parses := parses_file(job, None if job.input == PIPE else relations):
        inputs.append(parses)
    taken = {_identity(place) for place in inputs} - {None}
    if _identity(1 if job.output == PIPE else Path(job.output)) in taken:
        raise UsageError(
            f"OUT ({job.output}) is the same file as an input, which it would destroy. Name another."
        )
    if is_stream(job.output):
        return
    if _identity(rejects_file(job.output)) in taken:
        raise UsageError(
            f"{rejects_file(job.output)} is an input, and this OUT's file of rejects. Name another OUT."
        )
    target = Path(os.path.realpath(job.output))
    if target.is_dir() or job.output.endswith(os.sep):
        raise UsageError(
            f"OUT ({job.output}) is a folder. Name a file, such as {Path(job.output, 'output.json')}."
        )
    if not target.parent.is_dir():
        raise GtsenseError(
            f"{job.output}: the folder {target.parent} does not exist. Create it, or name another OUT."
        )
    if not all(os.access(path, os.W_OK) for path in (target.parent, target) if path.exists()):
        raise GtsenseError(
            f"{job.output} can't be written. Check its rights and its folder's, or name another OUT."
        )


def _identity(place: Path | int) -> tuple[int, int] | None:
    """What a plain file has in common with every link to it."""
    try:
        status = os.stat(place)
    except OSError:
        return None
    return (status.st_dev, status.st_ino) if stat.S_ISREG(status.st_mode) else None
