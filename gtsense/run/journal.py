"""Output that appears whole or not at all, and that a later attempt can go on with.

A hidden folder beside OUT holds the output and the files that go beside it, and a journal: one line that says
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

import msgspec
from filelock import FileLock, Timeout

from gtsense.core.errors import GtsenseError, doing
from gtsense.core.outputs import BESIDE, RELATIONS, check_replaceable, record_output
from gtsense.io.writing import DoesNotFit, Writer
from gtsense.model.model import Model
from gtsense.run.chunks import ChunkOutput
from gtsense.run.job import Job, Plan
from gtsense.run.outcome import NOTHING, BadInput, Tally
from gtsense.run.places import probabilities_file, rejects_file, write_all

log = logging.getLogger(__name__)

JOURNAL_FORMAT = 1
# In the order of writing.
PARTS = "output", "rejects", "probabilities", "notes", "journal"
OUTPUT, REJECTS, PROBABILITIES, NOTES, _ = PARTS
ASSEMBLED = "assembled"  # made from the output at the end, in a format that can't be appended to


class _Heading(msgspec.Struct):
    format: int
    job: msgspec.Raw = msgspec.Raw(b"{}")


class _ChunkEntry(msgspec.Struct, omit_defaults=True):
    output: int  # bytes
    rejects: int
    checksum: int
    tally: Tally
    probabilities: int = 0
    notes: int = 0


class PartialOutput:
    def __init__(self, job: Job, folder: Path, stack: ExitStack) -> None:
        self.tally, self.rejects = NOTHING, str(rejects_file(job.output))
        self._job, self._folder = job, folder
        self._files = [stack.enter_context((folder / part).open("a+b", buffering=0)) for part in PARTS]

    def begin(self, fingerprint: dict[str, str]) -> None:
        """Keep the chunks that the same job finished earlier, up to the first that isn't all there."""
        ends = [0] * len(PARTS)
        with ExitStack() as stack, suppress(msgspec.MsgspecError):
            *files, journal = (stack.enter_context((self._folder / it).open("rb")) for it in PARTS)
            for line in journal if self._same_job(journal.readline(), fingerprint) else ():
                entry = msgspec.json.decode(line, type=_ChunkEntry)
                sizes = entry.output, entry.rejects, entry.probabilities, entry.notes
                checksum = zlib.crc32(
                    b"".join(file.read(size) for file, size in zip(files, sizes, strict=True))
                )
                if checksum != entry.checksum or not line.endswith(b"\n") or not entry.tally.records:
                    break
                self.tally += entry.tally
                ends = [file.tell() for file in (*files, journal)]
        for file, end in zip(self._files, ends, strict=True):
            file.truncate(end)
        if self.tally.read:
            log.info("Resuming after %s that an earlier attempt finished.", self.amount())
        else:
            self._append([b""] * (len(PARTS) - 1), {"format": JOURNAL_FORMAT, "job": fingerprint})

    def _same_job(self, line: bytes, fingerprint: dict[str, str]) -> bool:
        if not line:
            return False
        try:
            heading = msgspec.json.decode(line, type=_Heading)
            if heading.format > JOURNAL_FORMAT:
                raise GtsenseError(
                    f"{self._folder} holds unfinished work in format {heading.format}, which is newer than "
                    f"{JOURNAL_FORMAT}. Upgrade gtsense, or delete that folder."
                )
            earlier = msgspec.json.decode(heading.job, type=dict[str, str])
        except msgspec.MsgspecError:
            log.info("Starting over: the record of an earlier attempt is damaged.")
            return False
        if not (fingerprint and earlier):
            log.info("Starting over: input from a pipe can't be compared with an earlier attempt's.")
            return False
        if changed := [name for name in fingerprint | earlier if earlier.get(name) != fingerprint.get(name)]:
            log.info("Starting over: %s changed since the earlier attempt.", " and ".join(changed))
        return not changed

    def amount(self) -> str:
        return "{:,} {}".format(*self.tally.progress(self._job.task.terms))

    def notes(self) -> Iterator[bytes]:
        with (self._folder / NOTES).open("rb") as file:
            yield from file

    def write(self, result: ChunkOutput) -> None:
        output, rejects, probabilities, tally, notes = result
        if self._job.output.lower().endswith(".gz"):
            output = gzip.compress(output, compresslevel=1, mtime=0)  # members may follow one another
        contents = [output, rejects, probabilities, notes]
        checksum = zlib.crc32(b"".join(contents))
        self._append(
            contents, _ChunkEntry(len(output), len(rejects), checksum, tally, len(probabilities), len(notes))
        )
        self.tally += tally

    def _append(self, contents: list[bytes], line: object) -> None:
        contents = [*contents, msgspec.json.encode(line) + b"\n"]
        for file, content in zip(self._files, contents, strict=True):
            write_all(file, content, self._job.output)

    def finish(self, target: Path, plan: Plan) -> None:
        with doing(f"write {self._job.output}"):
            for file in self._files:
                os.fsync(file.fileno())
                file.close()
            check_replaceable(target, RELATIONS, self._job.force)  # it may have been edited meanwhile
            if self.tally.rejected:
                record_output(Path(shutil.move(self._folder / REJECTS, self.rejects)), BESIDE)
            self.tally.check(self._job.task.terms, self.rejects)
            whole = self._whole(plan.writer)
            if target.exists():
                shutil.copymode(target, whole)
            beside = probabilities_file(self._job.output)
            beside.unlink(missing_ok=True)  # first, so that it never stands beside another job's labels
            os.replace(whole, target)
            record_output(target, RELATIONS)
            if plan.beside:
                record_output(Path(shutil.move(self._folder / PROBABILITIES, beside)), BESIDE)
            if not self.tally.rejected:
                Path(self.rejects).unlink(missing_ok=True)  # it spoke of the output just replaced

    def discard(self) -> None:
        for file in self._files:
            file.close()  # Windows deletes no open file
        for part in (*PARTS, ASSEMBLED):
            with suppress(OSError):
                (self._folder / part).unlink()

    def _whole(self, writer: Writer) -> Path:
        if writer.is_appendable:
            return self._folder / OUTPUT
        with (self._folder / ASSEMBLED).open("wb") as file:
            writer.assemble(self._folder / OUTPUT, file)
            file.flush()
            os.fsync(file.fileno())
        return self._folder / ASSEMBLED


@contextmanager
def open_partial(job: Job, model: Model, plan: Plan, fingerprint: dict[str, str]) -> Iterator[PartialOutput]:
    """The work outlives a failure only if the same command could get further, which takes a fingerprint."""
    target = Path(os.path.realpath(job.output))
    folder = target.with_name(f".{target.name}.partial")
    with ExitStack() as stack:
        stack.enter_context(_locked(folder, job.output))
        partial = PartialOutput(job, folder, stack)
        partial.begin(fingerprint)
        failure = ""
        try:
            yield partial
            partial.finish(target, plan)
        except DoesNotFit as excess:
            failure = excess.keep(job.output)
        except BaseException as error:
            if fingerprint and partial.tally.read and not isinstance(error, BadInput):
                log.info("%s are safe in %s. The same command goes on from there.", partial.amount(), folder)
            else:
                partial.discard()
            raise
        try:
            if job.conclude:
                job.conclude(model, partial.notes)
        finally:
            partial.discard()
        if failure:
            raise GtsenseError(failure)


@contextmanager
def _locked(folder: Path, name: str) -> Iterator[None]:
    """The system drops the lock when its process dies, so none is ever stale."""
    lock = FileLock(folder / "lock", blocking=False)
    with doing(f"write {name}"):
        try:
            lock.acquire()
        except Timeout:
            raise GtsenseError(f"Another job is writing {name}. Wait for it, or name another OUT.") from None
    try:
        yield
    finally:
        with suppress(OSError):
            (folder / "lock").unlink()  # on Windows, releasing it does that
        lock.release()
        with suppress(OSError):
            folder.rmdir()
