"""Say what to install when the light install meets a job that needs the full one."""

from collections.abc import Iterator
from contextlib import contextmanager

from gtsense.errors import GtsenseError


class MissingLibrary(GtsenseError, ModuleNotFoundError):
    """A library is not installed."""


@contextmanager
def naming_missing_libraries() -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        library = (error.name or "gtsense").partition(".")[0]
        if isinstance(error, MissingLibrary) or library == "gtsense":
            raise
        raise MissingLibrary(
            f"This needs the library {library}, which is not installed. "
            "Install the whole of gtsense, with `pip install .` in its checkout.",
            name=error.name,
        ) from error
