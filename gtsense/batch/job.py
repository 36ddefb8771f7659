"""What a prediction job is asked to do, and what it did."""

import logging
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from gtsense.errors import GtsenseError

log = logging.getLogger(__name__)

PIPE = "-"


class BadInput(GtsenseError):
    """A fault in the input, which running the same command again would meet again."""


@dataclass(frozen=True)
class Job:
    input: str
    output: str
    parses: Path | None = None
    encoding: str = "utf-8"
    format: str | None = None
    probabilities: bool = False
    skip: bool = False


@dataclass
class Tally:
    """Counts that add up over chunks."""

    senses: dict[str, int] = field(default_factory=dict)
    rejected: int = 0

    @property
    def labelled(self) -> int:
        return sum(self.senses.values())

    @property
    def read(self) -> int:
        return self.labelled + self.rejected

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(Counter(self.senses) + Counter(other.senses), self.rejected + other.rejected)

    def check(self, rejects: str) -> None:
        """Skipping is no success if it skips everything."""
        if self.rejected and not self.labelled:
            raise BadInput(f"Labelled nothing: all {self.read:,} relations were rejected. See {rejects}.")


@dataclass(frozen=True)
class Outcome:
    tally: Tally
    seconds: float
    input_digest: str
    rejects: str  # where they went
    resumed: int = 0  # relations that an earlier attempt had read

    @property
    def rate(self) -> float:
        return (self.tally.read - self.resumed) / self.seconds

    def __str__(self) -> str:
        tally, speed = self.tally, f"in {self.seconds:,.1f} s ({self.rate:,.0f} a second)"
        if not tally.read:
            return "The input holds no relations, and so neither does the output."
        if not tally.rejected:
            return f"Labelled {tally.labelled:,} relation{'s' * (tally.labelled != 1)} {speed}."
        return (
            f"Read {tally.read:,} relations {speed}: labelled {tally.labelled:,}, "
            f"rejected {tally.rejected:,}. The rejects went to {self.rejects}."
        )

    def metrics(self) -> dict[str, float]:
        tally = self.tally
        return {
            "read": tally.read,
            "labelled": tally.labelled,
            "rejected": tally.rejected,
            "resumed": self.resumed,
            "seconds": self.seconds,
            "relations_per_second": self.rate,
        } | {f"senses/{sense}": count for sense, count in tally.senses.items()}


def log_run(outcome: Outcome, params: Mapping[str, object]) -> None:
    """Log a job whose output is already in place, so that no failure here can cost it."""
    try:
        from gtsense.tracking.predictions import log_prediction

        run_id = log_prediction({**params, "input_digest": outcome.input_digest}, outcome.metrics())
    except Exception as error:
        log.warning("Warning: the output is whole, but no run was logged. %s", error)
    else:
        log.info("Logged run %s.", run_id)
