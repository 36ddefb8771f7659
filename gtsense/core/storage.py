"""Files that appear whole or not at all, scratch folders that no kill leaves for long, and digests."""

import glob
import hashlib
import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

import msgspec

from gtsense.core.errors import UsageError, doing


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def without_folder(model: str) -> str:
    """A model's name as it is logged: of a local path only the last part, as the rest may be private."""
    return Path(model).name if Path(model).expanduser().is_dir() else model


def digest_of(*values: object) -> str:
    return hashlib.sha256(msgspec.json.encode(values)).hexdigest()[:32]


@cache
def code_digest(*patterns: str) -> str:
    """A digest of the package's source files that match the globs, or else all."""
    package, patterns = Path(__file__).parents[1], patterns or ("**/*.py",)
    return digest_of([file_digest(path) for pattern in patterns for path in sorted(package.glob(pattern))])


@contextmanager
def scratch_folder(parent: Path | None = None) -> Iterator[Path]:
    """A temporary folder for the block. Any that killed processes left in the same place are removed first."""
    from filelock import FileLock

    parent = parent or Path(tempfile.gettempdir())
    # `work` is made only under the lock, and the system drops a lock when its process dies.
    for work in glob.glob(".gtsense-*.scratch/work", root_dir=parent):
        with suppress(OSError):
            with FileLock((parent / work).with_name("lock"), blocking=False):
                pass  # Windows can't delete the lock while it is held
            shutil.rmtree((parent / work).parent)
    folder = Path(tempfile.mkdtemp(".scratch", ".gtsense-", parent))
    try:
        with FileLock(folder / "lock"):
            (folder / "work").mkdir()
            yield folder / "work"
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def outside_scratch(path: Path) -> Path:
    """The folder that holds the outermost scratch folder around this path."""
    return next(folder for folder in reversed(path.parents) if folder.suffix == ".scratch").parent


def check_file(path: Path, flag: str) -> None:
    """Check before long work that its output file can be written."""
    if not path.absolute().parent.is_dir():
        raise UsageError(f"{flag}: the folder {path.parent} doesn't exist. Create it first.")
    if path.is_dir() or (path.exists() and not os.access(path, os.W_OK)):
        raise UsageError(f"{flag}: {path} is a folder, or can't be written. Name another file.")
    check_writable(path)


def check_folder(path: Path, check_contents: Callable[[Path], None]) -> None:
    """Check before long work that its output folder can be written or replaced."""
    if os.path.ismount(path) or Path.cwd().is_relative_to(path.resolve()):
        raise UsageError(f"{path} is in use, and can't be replaced. Name a folder inside it.")
    check_contents(path)
    check_writable(path)


def check_writable(path: Path) -> None:
    """Write a test file in the nearest folder that exists: rights say nothing of a read-only or full disk."""
    with doing(f"write {path}"):
        nearest = next(folder for folder in path.resolve().parents if folder.exists())
        with scratch_folder(nearest) as scratch:
            (scratch / "trial").write_bytes(bytes(4096))


@contextmanager
def whole_file(path: Path) -> Iterator[Path]:
    """Yield a draft to write, which replaces `path` only if the block ends well."""
    with doing(f"write {path}"), scratch_folder(path.absolute().parent) as scratch:
        yield scratch / path.name
        (scratch / path.name).replace(path)


@contextmanager
def whole_folder(target: Path, check: Callable[[Path], None]) -> Iterator[Path]:
    """As `whole_file`. `check` refuses a target that may not be replaced: before the work, and again after."""
    place = target.resolve()
    earlier = place.with_name(f".{place.name}.gtsense-earlier")

    def settle() -> None:
        if earlier.exists():  # a failure or a kill may have come between the two moves
            shutil.rmtree(earlier) if place.exists() else earlier.rename(place)

    with doing(f"write {target}"):
        settle()
        check(target)
        place.parent.mkdir(parents=True, exist_ok=True)
        with scratch_folder(place.parent) as scratch:
            (scratch / "new").mkdir()
            yield scratch / "new"
            check(target)
            try:
                if place.exists():
                    place.rename(earlier)
                (scratch / "new").rename(place)
            finally:
                settle()
