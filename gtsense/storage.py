"""Files that appear whole or not at all, and the cache of things that can be made again."""

import hashlib
import os
import shutil
import tempfile
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path


def cache_root() -> Path:
    from platformdirs import user_cache_path

    return Path(os.environ.get("GTSENSE_CACHE") or user_cache_path("gtsense"))


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def cached_folder(name: str, build: Callable[[Path], object]) -> Path:
    """The cache's folder of that name, which `build` fills once, even if processes race or are killed."""
    folder = cache_root() / name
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
