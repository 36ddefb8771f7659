"""What the formats that are no plain text share: their bytes, and a limit on what those unpack to."""

import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from io import BytesIO
from typing import Any

from gtsense.core.libraries import naming_missing_libraries
from gtsense.io.columns import Fault
from gtsense.io.files import InputFile

MAX_FILE_BYTES = 256 * 2**20  # with its pictures
MAX_XML_BYTES = 64 * 2**20
MAX_DEPTH = 1000  # of XML
DAMAGED = "the file is damaged, or is no {} ({}). Open it in the program that made it, and save it again."
ENCRYPTED = "the file is encrypted. Save a copy without a password."

Event = tuple[str, str, Any]

_OFFICE_CONTAINER = b"\xd0\xcf\x11\xe0"  # of Office 97's files, and of later ones that have a password


def too_much(limit: int) -> Fault:
    return Fault(f"the file unpacks to over the limit of {limit >> 20} MB. Split it into several files.")


@contextmanager
def open_archive(content: bytes, kind: str) -> Iterator[zipfile.ZipFile]:
    """An office program's file, which is a ZIP archive. Damage that shows within the block is a Fault too."""
    if content.startswith(_OFFICE_CONTAINER):
        if "EncryptedPackage".encode("utf-16-le") in content:
            raise Fault(ENCRYPTED)
        raise Fault(f"the file has Office 97's format, whatever its name. Save it as a {kind}.")
    try:
        with zipfile.ZipFile(BytesIO(content)) as archive:
            manifest = "META-INF/manifest.xml"
            if manifest in archive.namelist() and b"encryption-data" in unpack(archive, manifest):
                raise Fault(ENCRYPTED)
            yield archive
    except (
        zipfile.BadZipFile,
        zlib.error,
        EOFError,
        KeyError,
        ValueError,
        RuntimeError,
        SyntaxError,
    ) as error:
        raise Fault(DAMAGED.format(kind, str(error).strip('"'))) from None


def unpack(archive: zipfile.ZipFile, name: str) -> bytes:
    member = archive.getinfo(name)
    if member.flag_bits & 1:
        raise Fault(ENCRYPTED)
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):  # zipfile unpacks others whole
        raise zipfile.BadZipFile("unknown compression")
    if member.file_size > MAX_XML_BYTES:
        raise too_much(MAX_XML_BYTES)
    with archive.open(member) as file:
        return file.read(member.file_size + 1)


def xml_events(archive: zipfile.ZipFile, name: str, left_out: Iterable[str]) -> Iterator[Event]:
    """Each `start` and `end` of an element with its local name and attributes, and each `text` with its element's.

    Elements that are `left_out` give nothing, nor does what they hold. No tree is built, so memory stays small.
    """
    with naming_missing_libraries():
        from defusedxml.ElementTree import XMLParser

    events = _Events(frozenset(left_out))
    parser, content = XMLParser(target=events), unpack(archive, name)
    for at in range(0, len(content), 2**16):
        parser.feed(content[at : at + 2**16])
        yield from events.found
        events.found.clear()
    parser.close()
    yield from events.found


class _Events:
    """The target of an XML parser."""

    def __init__(self, left_out: frozenset[str]) -> None:
        self.found: list[Event] = []
        self._left_out, self._open, self._skipped = left_out, [""], 0

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        name = tag.rpartition("}")[2]
        if len(self._open) + self._skipped > MAX_DEPTH:
            raise ValueError("its XML is nested too deeply")
        if self._skipped or name in self._left_out:
            self._skipped += 1
        else:
            self._open.append(name)
            self.found.append(("start", name, {key.rpartition("}")[2]: it for key, it in attributes.items()}))

    def end(self, tag: str) -> None:
        if self._skipped:
            self._skipped -= 1
        else:
            self.found.append(("end", self._open.pop(), None))

    def data(self, text: str) -> None:
        if not self._skipped:
            self.found.append(("text", self._open[-1], text))

    def close(self) -> None:
        pass


def bytes_of(file: InputFile) -> bytes:
    if len(content := file.whole_bytes(MAX_FILE_BYTES)) > MAX_FILE_BYTES:
        raise too_much(MAX_FILE_BYTES)
    return content
