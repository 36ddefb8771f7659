"""Faults that a user can mend. Each message gives the place, the cause and the remedy."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager


class GtsenseError(Exception):
    """Bad data, a bad model or a failed job: the command line prints it and exits with 1."""


class UsageError(GtsenseError):
    """A bad flag or setting: the command line prints it and exits with 2."""


class FileError(GtsenseError, OSError):
    """The operating system refused something."""


def counted(count: int, noun: str) -> str:
    """For a message: `1 row`, `2,000 rows`."""
    return f"{count:,} {noun}{'s' * (count != 1)}"


@contextmanager
def doing(work: str) -> Iterator[None]:
    """Give the system's errors the work at hand, such as `write FILE`: a full disk's names no file."""
    try:
        yield
    except (FileError, BrokenPipeError):
        raise
    except OSError as error:
        named = isinstance(error.filename, str) and ".gtsense-" not in error.filename  # not a scratch file
        place = f" ({error.filename})" if named and error.filename not in work else ""
        full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
        remedy = "Make room" if full else "Check the path, its rights and the room on its disk"
        raise FileError(
            f"Can't {work}: {error.strerror or error}{place}. {remedy}, then run again."
        ) from error


@contextmanager
def errors_of(files: str) -> Iterator[None]:
    """Put the files' names before the message of an error in their data."""
    try:
        yield
    except UsageError:
        raise
    except GtsenseError as error:
        raise GtsenseError(f"{files}: {error}") from None
