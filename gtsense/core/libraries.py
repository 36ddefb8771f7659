"""Say what to install when the light install meets a job that needs the full one."""

from collections.abc import Iterator
from contextlib import contextmanager

from gtsense.core.errors import GtsenseError

ENOUGH_ALONE = ("pandas", "pyarrow", "scipy")  # for DataFrames, Parquet and `study`
# The libraries of the light install's extra `formats`, as they are imported.
FORMATS_EXTRA = (
    "conllu",
    "defusedxml",
    "lxml",
    "pypdfium2",
    "pysubs2",
    "python_calamine",
    "trafilatura",
    "xlsxwriter",
)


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
        remedy = "Install the whole of gtsense, with `pip install .` in its checkout."
        if library in ENOUGH_ALONE:
            remedy = f"Install it with `pip install {library}`."
        elif library in FORMATS_EXTRA:
            remedy = (
                "Install the extra `formats`, with `pip install './light[formats]'` in gtsense's checkout."
            )
        raise MissingLibrary(
            f"This needs the library {library}, which is not installed. {remedy}", name=error.name
        ) from error
