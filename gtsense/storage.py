"""Files that appear whole or not at all, and the cache of things that can be made again."""

import hashlib
import os
import shutil
import tempfile
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import msgspec

from gtsense.errors import UsageError


def cache_root() -> Path:
    from platformdirs import user_cache_path

    return Path(os.environ.get("GTSENSE_CACHE") or user_cache_path("gtsense"))


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def digest_of(*values: object) -> str:
    return hashlib.sha256(msgspec.json.encode(values)).hexdigest()[:32]


@cache
def code_digest(*patterns: str) -> str:
    """Over the package's source files that match the globs, or else all."""
    package, patterns = Path(__file__).parent, patterns or ("**/*.py",)
    return digest_of([file_digest(path) for pattern in patterns for path in sorted(package.glob(pattern))])


def cached_folder(name: str, build: Callable[[Path], object], root: Path | None = None) -> Path:
    """The cache's folder of that name, which `build` fills once, even if processes race or are killed."""
    folder = (root or cache_root()) / name
    if folder.is_dir():
        return folder
    from filelock import FileLock

    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{folder}.lock"):
        if not folder.is_dir():
            draft = Path(f"{folder}.draft")
            shutil.rmtree(draft, ignore_errors=True)
            draft.mkdir()
            build(draft)
            draft.rename(folder)
    return folder


def check_file(path: Path, flag: str) -> None:
    """Refuse now a file that is to be written after long work."""
    if not path.absolute().parent.is_dir():
        raise UsageError(f"{flag}: the folder {path.parent} doesn't exist. Create it first.")
    if path.is_dir() or not all(
        os.access(it, os.W_OK) for it in (path, path.absolute().parent) if it.exists()
    ):
        raise UsageError(f"{flag}: {path} is a folder, or can't be written. Name another file.")


@contextmanager
def whole_file(path: Path) -> Iterator[Path]:
    """Yield a draft to write, which replaces `path` only if the block ends well."""
    draft = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}.draft")
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def whole_folder(target: Path, check: Callable[[Path], None]) -> Iterator[Path]:
    """As `whole_file`. `check` refuses a target that may not be replaced: before the work, and again after."""
    check(target)
    place = target.resolve()
    place.parent.mkdir(parents=True, exist_ok=True)
    scratch = Path(tempfile.mkdtemp(prefix=f".{place.name}.", suffix=".draft", dir=place.parent))
    draft, earlier = scratch / "new", scratch / "earlier"
    try:
        draft.mkdir()
        yield draft
        check(target)
        if place.exists():
            place.rename(earlier)
        draft.rename(place)
    finally:
        if earlier.exists() and not place.exists():
            earlier.rename(place)
        shutil.rmtree(scratch, ignore_errors=True)
