"""What a job did."""

import hashlib
from collections import Counter
from dataclasses import dataclass

import msgspec

from gtsense.core.errors import GtsenseError, counted
from gtsense.io.records import MASKED, UNMASK
from gtsense.model.model import Model
from gtsense.run.job import Terms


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
    unlabelled: int = 0

    @property
    def done(self) -> int:
        return sum(self.counts.values()) - self.surplus - self.parts

    @property
    def read(self) -> int:
        return self.done + self.rejected + self.masked + self.unlabelled

    @property
    def records(self) -> int:
        return self.read + self.parts

    def progress(self, terms: Terms) -> tuple[int, str]:
        """How far the job has come, and in what unit."""
        if terms.measure:
            return self.amounts.get(terms.measure, 0), terms.measure
        return self.read, f"{terms.noun}s"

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
            self.unlabelled + other.unlabelled,
        )

    @property
    def has_failed(self) -> bool:
        """Skipping is no success if it skips everything."""
        return bool(self.masked or self.rejected) and not (self.done or self.unlabelled)

    def check(self, terms: Terms, rejects: str) -> None:
        if self.has_failed:
            rejected = f"all {self.read:,} {terms.noun}s were rejected. See {rejects}."
            raise BadInput(
                f"{terms.verb.capitalize()} nothing: {f'{MASKED}. {UNMASK}' if self.masked else rejected}"
            )


NOTHING = Tally({}, 0)


def joint_digest(digests: list[str]) -> str:
    return digests[0] if len(digests) == 1 else hashlib.sha256("".join(digests).encode()).hexdigest()


@dataclass(frozen=True)
class Outcome:
    terms: Terms
    model: Model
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
        return (self.tally.progress(self.terms)[0] - self.earlier.progress(self.terms)[0]) / self.seconds

    def __str__(self) -> str:
        notices = [self._counts()]
        if self.tally.masked:
            amount = f"{self.tally.masked:,} of {self.tally.read:,} rows"
            notices.append(f"{amount} stay in the output without a label: {MASKED}. {UNMASK}")
        if self.probabilities:
            notices.append(f"The probabilities went to {self.probabilities}.")
        return "\n".join(notices)

    def _counts(self) -> str:
        tally, noun, verb = self.tally, self.terms.noun, self.terms.verb
        speed = f"in {self.seconds:,.1f} s ({self.rate:,.0f} a second)"
        if self.terms.measure:
            amount, unit = tally.progress(self.terms)
            size = counted(amount, unit.removesuffix("s"))
            speed = f"of {size} in {self.seconds:,.1f} s ({self.rate:,.0f} {unit} a second)"
        if not tally.read:
            return f"The input holds no {noun}s, and so neither does the output."
        if not tally.rejected:
            return f"{verb.capitalize()} {counted(tally.done, noun)} {speed}."
        return (
            f"Read {tally.read:,} {noun}s {speed}: {verb} {tally.done:,}, "
            f"rejected {tally.rejected:,}. The rejects went to {self.rejects}."
        )

    def metrics(self) -> dict[str, float]:
        tally = self.tally
        if_any = {"masked": tally.masked, "unlabelled": tally.unlabelled, "outside_view": tally.outside}
        return {
            "read": tally.read,
            self.terms.verb: tally.done,
            "rejected": tally.rejected,
            **{name: count for name, count in (if_any | tally.amounts).items() if count},
            "resumed": self.resumed,
            "seconds": self.seconds,
            f"{tally.progress(self.terms)[1]}_per_second": self.rate,
            **{f"senses/{name}": count for name, count in tally.counts.items()},
        }
