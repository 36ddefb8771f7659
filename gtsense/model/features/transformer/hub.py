"""Files from the Hugging Face hub."""

import hashlib
import logging
from collections.abc import Sequence
from errno import EACCES, EDQUOT, EFBIG, ENOSPC, EROFS
from pathlib import Path

from gtsense.core.errors import GtsenseError
from gtsense.core.storage import file_digest

FOLDER_VARIABLE = "GTSENSE_ENCODER"

log = logging.getLogger(__name__)


def hub_folder(encoder: str, files: Sequence[str]) -> Path:
    """The folder of `NAME@REVISION`. Files that the hub's cache lacks, or has damaged, are downloaded."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    name, _, revision = encoder.partition("@")
    try:
        cached = {file: try_to_load_from_cache(name, file, revision=revision) for file in files}
        damaged = [file for file, path in cached.items() if isinstance(path, str) and not _intact(Path(path))]
        if damaged:
            log.warning(
                "The cached %s of %s is damaged, so it is fetched again.", " and ".join(damaged), name
            )
        elif all(isinstance(path, str) for path in cached.values()):
            return Path(str(cached[files[0]])).parent
        size = sum(
            hf_hub_download(name, file, revision=revision, dry_run=True).file_size or 0 for file in files
        )
        log.info("Downloading the encoder %s (%.0f MB) from the Hugging Face hub, once.", name, size / 1e6)
        paths = [
            hf_hub_download(name, file, revision=revision, force_download=file in damaged) for file in files
        ]
        return Path(paths[0]).parent
    except Exception as error:  # the hub's client lets its HTTP library's own errors through
        raise GtsenseError(
            f"The encoder {name} at revision {revision} is not cached, and {_obstacle(error)}. "
            f"Or put its {', '.join(files)} in a folder and name it with --encoder or {FOLDER_VARIABLE}, "
            "or use --model builtin:fast, which needs no download."
        ) from error


def _intact(path: Path) -> bool:
    """Check a file against the name of the one that it links to: a large file's SHA-256, or git's digest.

    That one may link on into the cache's Xet store, whose names are no such digests. Where the system has no
    links, the cache keeps no digest.
    """
    digest = path.readlink().name if path.is_symlink() else ""
    if len(digest) not in (40, 64) or file_digest(path) == digest:
        return True
    git_digest = hashlib.new("sha1" if len(digest) == 40 else "sha256", b"blob %d\0" % path.stat().st_size)
    with path.open("rb") as file:
        return hashlib.file_digest(file, lambda: git_digest).hexdigest() == digest


def _obstacle(error: BaseException) -> str:
    from huggingface_hub import errors

    while not hasattr(error, "response") and error.__cause__:
        error = error.__cause__
    status = getattr(getattr(error, "response", None), "status_code", None)
    if isinstance(error, errors.RepositoryNotFoundError) and not isinstance(error, errors.GatedRepoError):
        # The hub answers a stranger alike for both.
        return "is missing from the hub, or private. Check its name, or log in with `hf auth login`"
    if status in (401, 403):
        return "access to it is forbidden. Accept its terms on the hub, and log in with `hf auth login`"
    if status == 404 or isinstance(error, errors.HFValidationError):
        return "it, that revision or one of its files is missing from the hub. Check its name and revision"
    if isinstance(error, OSError) and error.errno in (EACCES, EDQUOT, EFBIG, ENOSPC, EROFS):
        return f"can't be saved in the hub's cache ({error.strerror}). Make room, or set HF_HOME to another folder"
    return (
        f"the hub is unreachable ({status or type(error).__name__}). Check the connection and HF_HUB_OFFLINE"
    )
