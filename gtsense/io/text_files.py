"""The folder that `parse --texts` writes: a file for each document, with the text that its spans count in."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from unicodedata import normalize

import msgspec

from gtsense.core.errors import UsageError, doing
from gtsense.core.storage import digest_of, file_digest, scratch_folder, whole_file
from gtsense.io.files import BOM

RECORD = ".gtsense-texts.json"  # in the folder, so that it still knows its own files once it is moved
RECORD_FORMAT = 1
MARKDOWN = ".md"  # such a text keeps its suffix, so that its markup is still known for that
LONGEST_NAME = 200  # bytes

# What some system forbids in a file's name, what hides a file, and what another document's file may be called.
_UNFIT = re.compile(
    r'[\0-\x1f<>:"\\|?*]|(?:^|/)(?:[./]|$|(?:con|prn|aux|nul|com\d|lpt\d)(?:[./]|$))'
    r"|(?:[. ]|\.txt|\.md)/|~[0-9a-f]{16}$",
    re.IGNORECASE,
)


class _Record(msgspec.Struct):
    format: int
    files: frozenset[str] = frozenset()  # a digest of each one's name and content


def substitute_name(doc: str) -> str:
    """For the file of a document whose own name can't be a file's, or differs from another's only in case."""
    return re.sub(r"\W+", "_", normalize("NFC", doc))[:40] + f"~{digest_of(doc)[:16]}"


def _files(folder: Path) -> dict[str, Path]:
    """By the digests of their names and contents. Hidden files, such as a file manager's, don't count."""
    found = {it.relative_to(folder).as_posix(): it for it in sorted(folder.rglob("*")) if it.is_file()}
    return {
        digest_of(os.fsencode(name), file_digest(path) if name.endswith((".txt", MARKDOWN)) else ""): path
        for name, path in found.items()
        if "/." not in f"/{name}"
    }


def _written(folder: Path) -> frozenset[str]:
    with suppress(OSError, msgspec.MsgspecError):
        record = msgspec.json.decode((folder / RECORD).read_bytes(), type=_Record)
        if record.format > RECORD_FORMAT:
            raise UsageError(f"--texts: a newer gtsense wrote {folder}. Upgrade, or name another folder.")
        return record.files
    return frozenset()


def _record(folder: Path, files: Iterable[str]) -> None:
    with whole_file(folder / RECORD) as draft:
        draft.write_bytes(msgspec.json.encode(_Record(RECORD_FORMAT, frozenset(files)), order="sorted"))


def check_texts_folder(folder: Path, force: bool) -> None:
    """Raise unless the folder is absent, or holds only unedited texts of an earlier job."""
    if folder.exists() and not folder.is_dir():
        raise UsageError(f"--texts: {folder} is a file. Name a folder.")
    written = _written(folder)
    if not force and (other := next((it for key, it in _files(folder).items() if key not in written), None)):
        raise UsageError(
            f"--texts: {other} is no text that gtsense wrote, or has changed since, so {folder} is not replaced. "
            "Name another, or give --force."
        )


def write_texts(
    folder: Path, documents: Iterable[tuple[str, str, bool]], force: bool, needed_by: Path | None
) -> None:
    """Write each document, which is a name, a text and whether that is Markdown, and remove an earlier job's.

    Even `force` removes no other file that isn't in the way. Without it, no text changes that is `needed_by` a table.
    """
    with doing(f"write {folder}"):
        folder.mkdir(parents=True, exist_ok=True)
        with scratch_folder(folder) as drafts:
            taken = set[str]()
            for doc, text, markdown in documents:
                key = normalize("NFC", doc).casefold()
                is_fit = key not in taken and not _UNFIT.search(doc) and len(doc.encode()) <= LONGEST_NAME
                taken.add(key)
                draft = drafts / (
                    (doc if is_fit else substitute_name(doc)) + (MARKDOWN if markdown else ".txt")
                )
                draft.parent.mkdir(parents=True, exist_ok=True)
                draft.write_bytes((BOM * text.startswith(BOM) + text).encode())  # a reader drops one
            check_texts_folder(folder, force)
            old, new, written = _files(folder), _files(drafts), _written(folder)
            if needed_by and not force and old.keys() - new.keys():
                raise UsageError(
                    f"--texts: {needed_by} belongs to the texts in {folder}, and this job's are other ones. "
                    "Name another folder, or give --force."
                )
            _record(folder, written | set(new))  # so that a kill from here on leaves only known files
            for key, path in old.items():
                if key in written:
                    path.unlink()
            for draft in new.values():
                target = folder / draft.relative_to(drafts)
                if not target.parent.resolve().is_relative_to(folder.resolve()):
                    raise UsageError(f"--texts: a link leads {target} out of {folder}. Name another folder.")
                target.parent.mkdir(parents=True, exist_ok=True)
                draft.replace(target)
            _record(folder, new)
