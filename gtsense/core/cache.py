"""Things that can be made again: each is checked when it is opened, and rebuilt if it is damaged."""

import hashlib
import logging
import os
import shutil
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from gtsense.core.errors import GtsenseError, doing

CHECKSUMS = "checksums.json"
SETTLED_SECONDS = 2

log = logging.getLogger(__name__)


def cache_root() -> Path:
    from platformdirs import user_cache_path

    return Path(os.environ.get("GTSENSE_CACHE") or user_cache_path("gtsense"))


def cached_folder(name: str, build: Callable[[Path], object], root: Path | None = None) -> Path:
    """The cache's folder of that name, which `build` fills once, even if processes race or are killed."""
    folder = (root or cache_root()) / name
    if not _fault(folder):
        return folder
    try:
        _mend(folder, name, build)
    except GtsenseError as error:
        if not folder.is_dir() or (folder / CHECKSUMS).exists():
            raise
        # An earlier release made it, and its source may be out of reach by now.
        log.warning(
            "Warning: %s is used unchecked. It has no checksums, and can't be made again: %s", folder, error
        )
    return folder


def _mend(folder: Path, name: str, build: Callable[[Path], object]) -> None:
    from filelock import FileLock

    with doing(f"fill the cache's folder {folder} (GTSENSE_CACHE names another cache)"):
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{folder}.lock"):
            if fault := _fault(folder):
                if folder.exists():
                    log.warning(
                        "The cache's %s is damaged or outdated (%s), so it is made again.", name, fault
                    )
                _build(folder, build)


def _build(folder: Path, build: Callable[[Path], object]) -> None:
    draft = Path(f"{folder}.draft")
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir()
    try:
        build(draft)
        files = (path for path in draft.rglob("*") if path.is_file())
        checksums = {path.relative_to(draft).as_posix(): fast_digest(path) for path in files}
        (draft / CHECKSUMS).write_bytes(msgspec.json.encode(checksums))
        shutil.rmtree(folder, ignore_errors=True)
        draft.rename(folder)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _fault(folder: Path) -> str:
    try:
        checksums = msgspec.json.decode((folder / CHECKSUMS).read_bytes(), type=dict[str, str])
        stamp, stamp_file = _stamp(folder, checksums), Path(f"{folder}.checked")
        if stamp and stamp_file.is_file() and stamp_file.read_bytes() == stamp:
            return ""
        for name, checksum in checksums.items():
            if fast_digest(folder / name) != checksum:
                return f"{name} does not match its checksum"
        with suppress(OSError):  # a cache may be read-only
            stamp_file.write_bytes(stamp)
        return ""
    except OSError as error:
        return f"{Path(error.filename or folder).name}: {error.strerror}"
    except (msgspec.DecodeError, UnicodeDecodeError):
        return f"{CHECKSUMS} is unreadable"


def _stamp(folder: Path, checksums: dict[str, str]) -> bytes:
    """Stays the same while files that were checked need no second reading, which takes half a second a gigabyte.

    Any write changes a file's ctime, and what a power cut loses comes with a new boot. A file that changed just
    now gets no stamp, as a second write within the clock's tick would not show.
    """
    files = [(folder / name).stat() for name in checksums]
    if any(time.time() - file.st_ctime < SETTLED_SECONDS for file in files):
        return b""
    boot = round(time.time() - time.monotonic())
    return msgspec.json.encode(
        [boot, checksums, [(file.st_ino, file.st_size, file.st_ctime_ns) for file in files]]
    )


def fast_digest(path: Path) -> str:
    """Several times as fast as SHA-256, which counts for an encoder's 450 MB."""
    import xxhash

    algorithm: Any = xxhash.xxh3_64
    with path.open("rb") as file:
        return hashlib.file_digest(file, algorithm).hexdigest()
