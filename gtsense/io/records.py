"""What every format asks of a record: the limits, decodable text, and faults that name their place."""

from dataclasses import dataclass
from typing import ClassVar

from gtsense.core.errors import GtsenseError
from gtsense.core.relation import Relation
from gtsense.io.protocol import Oversized, Record

MAX_BYTES = 10 * 2**20
MAX_WORDS = 10_000
NOT_JSON = "not a whole JSON object ({}). The line may be cut short: mend or remove it."
TOO_DEEP = "the JSON is nested too deeply. Remove the deeply nested value."
MASKED = "the text is masked with underscores, as DISRPT ships licensed corpora"
UNMASK = "Restore it with DISRPT's process_underscore_2025.py."


class Fault(Exception):
    """What is wrong with a record and how to mend it. The codec adds the place."""


class Masked(GtsenseError):
    """A sound record whose text is withheld. It spoils no other, but no model may read it."""


def undecodable(encoding: str, what: str = "the text") -> str:
    return (
        f"{what} is not valid {encoding}. Name the file's encoding with --encoding "
        "(such as cp1252 or utf-16), or save it as UTF-8."
    )


def check_words(field: str, text: str) -> None:
    # No shorter text can hold that many words, so ordinary arguments are never split.
    if len(text) > 2 * MAX_WORDS and len(text.split(maxsplit=MAX_WORDS)) > MAX_WORDS:
        raise Fault(f"{field} is over the limit of {MAX_WORDS:,} words. Shorten it.")


@dataclass(frozen=True)
class Origin:
    """The file that records come from: the base of every codec, which adds `relation` and `encode`."""

    name: str
    encoding: str

    noun: ClassVar[str] = "relation"  # what a record is
    unit: ClassVar[str] = "line"  # what its number counts
    limit: ClassVar[int] = MAX_BYTES

    def relation(self, text: str, predicted: bool) -> Relation:
        """A record's relation, with its gold senses or its predicted one. Raises Fault."""
        raise NotImplementedError

    def decode(self, record: Record, predicted: bool = False) -> Relation:
        try:
            return self.relation(self.text(record), predicted)
        except (Fault, RecursionError) as fault:
            raise self.error(record[0], fault if isinstance(fault, Fault) else TOO_DEEP) from None
        except Masked:
            raise Masked(f"{self.name}, line {record[0]}: {MASKED}. {UNMASK}") from None

    def decode_prediction(self, record: Record) -> Relation:
        return self.decode(record, predicted=True)

    def header(self, probabilities: bool) -> bytes:
        return b""

    def error(self, line: int, reason: object) -> GtsenseError:
        return GtsenseError(f"{self.name}, {self.unit} {line}: {reason}")

    def text(self, record: Record) -> str:
        """The record's text, if it is within the limit and all its bytes decoded."""
        text = record[1]
        if isinstance(text, Oversized):
            raise Fault(
                text.reason or f"{self.too_large()}. Shorten it, or put each {self.noun} on its own line."
            )
        if text.isascii():
            return text
        try:
            size = len(text.encode())
        except UnicodeEncodeError as error:  # the reader kept each bad byte as a surrogate
            byte = f"byte 0x{ord(text[error.start]) & 0xFF:02X} at character {error.start + 1}"
            raise Fault(undecodable(self.encoding, byte)) from None
        if size > self.limit:
            raise Fault(f"{self.too_large()}. Shorten it.")
        return text

    def too_large(self) -> str:
        return f"the {self.noun} is over the limit of {self.limit >> 20} MB"

    def quote(self, record: Record) -> str:
        text = record[1].start + "..." if isinstance(record[1], Oversized) else record[1].rstrip("\r\n")
        return text.encode(errors="surrogateescape").decode(errors="backslashreplace")
