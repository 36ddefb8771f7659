"""Output that appears whole or not at all, and that a later attempt can go on with.

A hidden folder beside OUT holds the output and the rejects so far, and a journal: one line that says
which job this is, then one for each finished chunk. Nothing is synced until the end. Instead the journal
has each chunk's checksum, so that after a power cut an attempt keeps just what reached the disk.
"""

import gzip
import logging
import os
import shutil
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO

import msgspec
from filelock import FileLock, Timeout

from gtsense.batch.chunks import Labelled
from gtsense.batch.job import BadInput, Tally
from gtsense.batch.places import rejects_file
from gtsense.errors import GtsenseError

log = logging.getLogger(__name__)

JOURNAL_FORMAT = 1
JOURNAL, OUTPUT, REJECTS, LOCK = "journal", "output", "rejects", "lock"

Fingerprint = dict[str, str]
"""All that decides the output's bytes, under the names by which a change is reported."""


class _Heading(msgspec.Struct):
    format: int
    job: msgspec.Raw = msgspec.Raw(b"{}")


class _Entry(msgspec.Struct):
    output: int  # bytes
    rejects: int
    checksum: int
    tally: Tally


class Draft:
    def __init__(self, name: str, folder: Path, files: dict[str, IO[bytes]]) -> None:
        self.name, self.rejects = name, str(rejects_file(name))
        self.chunks, self.tally = 0, Tally()
        self._folder, self._files = folder, files

    def begin(self, fingerprint: Fingerprint | None, header: bytes) -> None:
        """Keep the chunks that the same job finished earlier. Input that has no fingerprint starts over."""
        self._header = header
        ends = dict.fromkeys(self._files, 0)
        if self._same_job(fingerprint):
            for _ in self._replay():
                ends = {name: file.tell() for name, file in self._files.items()}
        for name, file in self._files.items():
            file.seek(ends[name])
            file.truncate()
        if self.chunks:
            log.info("Resuming after %s relations that an earlier attempt finished.", f"{self.tally.read:,}")
        else:
            heading = {"format": JOURNAL_FORMAT, "job": fingerprint or {}}
            self._append(JOURNAL, msgspec.json.encode(heading) + b"\n")

    def _same_job(self, fingerprint: Fingerprint | None) -> bool:
        if not (line := self._files[JOURNAL].readline()):
            return False
        try:
            heading = msgspec.json.decode(line, type=_Heading)
            if heading.format > JOURNAL_FORMAT:
                raise GtsenseError(
                    f"{self._folder} holds unfinished work in format {heading.format}, which is newer than "
                    f"{JOURNAL_FORMAT}. Upgrade gtsense, or delete that folder."
                )
            earlier = msgspec.json.decode(heading.job, type=Fingerprint)
        except msgspec.MsgspecError:
            log.info("Starting over: the record of an earlier attempt is damaged.")
            return False
        if not (fingerprint and earlier):
            log.info("Starting over: input from a pipe can't be compared with an earlier attempt's.")
            return False
        if changed := [name for name, value in fingerprint.items() if earlier.get(name) != value]:
            log.info("Starting over: %s changed since the earlier attempt.", " and ".join(changed))
        return not changed

    def _replay(self) -> Iterator[None]:
        """Count the journal's chunks, pausing after each, up to the first that isn't all there."""
        for line in self._files[JOURNAL]:
            try:
                entry = msgspec.json.decode(line, type=_Entry)
            except msgspec.MsgspecError:
                return
            written = self._files[OUTPUT].read(entry.output) + self._files[REJECTS].read(entry.rejects)
            if zlib.crc32(written) != entry.checksum or not line.endswith(b"\n"):
                return
            self.chunks += 1
            self.tally += entry.tally
            yield

    def write(self, labelled: Labelled) -> None:
        output, rejects, tally = labelled
        if not self.chunks:
            output = self._header + output
        if self.name.lower().endswith(".gz"):
            output = gzip.compress(output, compresslevel=1, mtime=0)  # members may follow one another
        entry = _Entry(len(output), len(rejects), zlib.crc32(output + rejects), tally)
        self._append(OUTPUT, output)
        self._append(REJECTS, rejects)
        self._append(JOURNAL, msgspec.json.encode(entry) + b"\n")
        self.chunks += 1
        self.tally += tally

    def _append(self, name: str, content: bytes) -> None:
        with writing(self.name):
            self._files[name].write(content)
            self._files[name].flush()

    def finish(self) -> None:
        if not self.chunks:
            self.write(Labelled(b"", b"", Tally()))
        target = Path(os.path.realpath(self.name))
        with writing(self.name):
            for file in self._files.values():
                os.fsync(file.fileno())
                file.close()
            if self.tally.rejected:
                shutil.move(self._folder / REJECTS, self.rejects)
            self.tally.check(self.rejects)
            if target.exists():
                shutil.copymode(target, self._folder / OUTPUT)
            os.replace(self._folder / OUTPUT, target)
            if not self.tally.rejected:
                Path(self.rejects).unlink(missing_ok=True)  # it spoke of the output just replaced


@contextmanager
def writing(name: str) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise GtsenseError(
            f"Can't write {name}: {error.strerror}. Make room or mend that, then run again."
        ) from error


@contextmanager
def open_draft(name: str, fingerprint: Fingerprint | None, header: bytes) -> Iterator[Draft]:
    """The draft outlives a failure only if the same command could then get further."""
    target = Path(os.path.realpath(name))
    folder = target.with_name(f".{target.name}.partial")
    with _locked(folder, name), ExitStack() as stack:
        files = {part: stack.enter_context(_open(folder / part)) for part in (JOURNAL, OUTPUT, REJECTS)}
        draft = Draft(name, folder, files)
        draft.begin(fingerprint, header)
        try:
            yield draft
        except BaseException as error:
            if fingerprint and draft.chunks and not isinstance(error, BadInput):
                log.info(
                    "%s relations are safe in %s. The same command goes on from there.",
                    f"{draft.tally.read:,}",
                    folder,
                )
            else:
                _discard(folder)
            raise
        _discard(folder)


@contextmanager
def _open(path: Path) -> Iterator[IO[bytes]]:
    path.touch()
    file = path.open("r+b")
    try:
        yield file
    finally:
        with suppress(OSError):  # on a full disk, closing repeats the failure that was just reported
            file.close()


def _discard(folder: Path) -> None:
    for part in (JOURNAL, OUTPUT, REJECTS):
        with suppress(OSError):
            (folder / part).unlink()


@contextmanager
def _locked(folder: Path, name: str) -> Iterator[None]:
    """The system drops the lock when its process dies, so none is ever stale."""
    lock = FileLock(folder / LOCK, blocking=False)
    with writing(name):
        try:
            lock.acquire()
        except Timeout:
            raise GtsenseError(f"Another job is writing {name}. Wait for it, or name another OUT.") from None
    try:
        yield
    finally:
        with suppress(OSError):
            (folder / LOCK).unlink()
        lock.release()
        with suppress(OSError):
            folder.rmdir()
