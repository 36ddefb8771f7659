"""Say what to install when the light install meets a job that needs the full one."""

from collections.abc import Iterator
from contextlib import contextmanager

from gtsense.errors import GtsenseError

_FULL_INSTALL = "Install the whole of gtsense, with `pip install .` in its checkout."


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
        remedy = "For Parquet, run `pip install pyarrow`." if library == "pyarrow" else _FULL_INSTALL
        message = f"This needs the library {library}, which is not installed. {remedy}"
        raise MissingLibrary(message, name=error.name) from error
