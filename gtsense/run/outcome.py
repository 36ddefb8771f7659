"""What a job did."""

import hashlib
import logging
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

import msgspec

from gtsense.core.errors import GtsenseError
from gtsense.io.records import MASKED, UNMASK
from gtsense.run.job import Wording

log = logging.getLogger(__name__)


class BadInput(GtsenseError):
    """A fault in the input, which running the same command again would meet again."""


class Tally(msgspec.Struct, frozen=True, omit_defaults=True, rename={"counts": "senses"}):
    """Counts that add up over chunks. Its JSON is part of the journal's format."""

    counts: dict[str, int]
    rejected: int
    surplus: int = 0  # by which the counts exceed the records done, as a record may give any number of rows
    masked: int = 0
    outside: int = 0
    parts: int = 0
    amounts: dict[str, int] = {}
    suspect: str = ""

    @property
    def done(self) -> int:
        return sum(self.counts.values()) - self.surplus - self.parts

    @property
    def read(self) -> int:
        return self.done + self.rejected + self.masked

    @property
    def records(self) -> int:
        return self.read + self.parts

    def progress(self, wording: Wording) -> tuple[int, str]:
        """How far the job has come, and in what unit."""
        if wording.measure:
            return self.amounts.get(wording.measure, 0), wording.measure
        return self.read, f"{wording.noun}s"

    def __add__(self, other: "Tally") -> "Tally":
        counts = Counter(self.counts) + Counter(other.counts)
        return Tally(
            counts,
            self.rejected + other.rejected,
            self.surplus + other.surplus,
            self.masked + other.masked,
            self.outside + other.outside,
            self.parts + other.parts,
            Counter(self.amounts) + Counter(other.amounts),
            self.suspect or other.suspect,
        )

    def check(self, wording: Wording, rejects: str) -> None:
        """Skipping is no success if it skips everything."""
        if self.masked and not self.done:
            raise BadInput(f"{wording.verb.capitalize()} nothing: {MASKED}. {UNMASK}")
        if self.rejected and not self.done:
            everything = f"all {self.read:,} {wording.noun}s"
            raise BadInput(f"{wording.verb.capitalize()} nothing: {everything} were rejected. See {rejects}.")


NOTHING = Tally({}, 0)


def joint_digest(digests: list[str]) -> str:
    return digests[0] if len(digests) == 1 else hashlib.sha256("".join(digests).encode()).hexdigest()


@dataclass(frozen=True)
class Outcome:
    wording: Wording
    tally: Tally
    seconds: float
    input_digest: str
    rejects: str  # where they went
    earlier: Tally = NOTHING  # what an earlier attempt had done
    probabilities: str = ""  # where they went, if not into the output

    @property
    def resumed(self) -> int:
        return self.earlier.read

    @property
    def rate(self) -> float:
        return (self.tally.progress(self.wording)[0] - self.earlier.progress(self.wording)[0]) / self.seconds

    def __str__(self) -> str:
        notices = [self._counts()]
        if self.tally.masked:
            amount = f"{self.tally.masked:,} of {self.tally.read:,} rows"
            notices.append(f"{amount} stay in the output without a label: {MASKED}. {UNMASK}")
        if self.probabilities:
            notices.append(f"The probabilities went to {self.probabilities}.")
        return "\n".join(notices)

    def _counts(self) -> str:
        tally, noun, verb = self.tally, self.wording.noun, self.wording.verb
        speed = f"in {self.seconds:,.1f} s ({self.rate:,.0f} a second)"
        if self.wording.measure:
            amount, unit = tally.progress(self.wording)
            speed = f"of {amount:,} {unit} in {self.seconds:,.1f} s ({self.rate:,.0f} {unit} a second)"
        if not tally.read:
            return f"The input holds no {noun}s, and so neither does the output."
        if not tally.rejected:
            return f"{verb.capitalize()} {tally.done:,} {noun}{'s' * (tally.done != 1)} {speed}."
        return (
            f"Read {tally.read:,} {noun}s {speed}: {verb} {tally.done:,}, "
            f"rejected {tally.rejected:,}. The rejects went to {self.rejects}."
        )

    def log_run(self, params: Mapping[str, object]) -> None:
        """Log a job whose output is already in place, so that no failure here can cost it."""
        metrics = {
            "read": self.tally.read,
            self.wording.verb: self.tally.done,
            "rejected": self.tally.rejected,
            **({"masked": self.tally.masked} if self.tally.masked else {}),
            **({"outside_view": self.tally.outside} if self.tally.outside else {}),
            "resumed": self.resumed,
            "seconds": self.seconds,
            f"{self.tally.progress(self.wording)[1]}_per_second": self.rate,
            **self.tally.amounts,
        } | {f"{self.wording.counted}/{name}": count for name, count in self.tally.counts.items()}
        try:
            from gtsense.tracking.predictions import log_prediction

            params = {**params, "input_digest": self.input_digest}
            log.info("Logged run %s.", log_prediction(self.wording.command, params, metrics))
        except Exception as error:
            log.warning("Warning: the output is whole, but no run was logged. %s", error)
