"""Sense schemes, and the table of them. Each is read from the data file of its name."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from itertools import takewhile
from pathlib import Path

import msgspec

from gtsense.core.errors import UsageError

OWN = "own"
LEVELS = (1, 2, 3)
NO_ROLES = ("", "")


class Sense(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    name: str  # in plain words: what Arg2 is to Arg1
    example: tuple[str, str, str]  # Arg1, connective, Arg2
    roles: tuple[str, str] = NO_ROLES  # of Arg1 and Arg2, if the sense has a direction
    opposite: str = ""
    counterparts: dict[str, str] = {}  # by scheme


class Definition(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A scheme's data file."""

    about: str
    senses: dict[str, Sense]
    classes: dict[str, str] = {}  # the plain name of each partial sense


@cache
def _definition(name: str) -> Definition:
    if name == OWN:
        return Definition("A corpus's own labels.", {})
    return msgspec.toml.decode(Path(__file__).with_name(f"{name}.toml").read_bytes(), type=Definition)


def at_level(sense: str, level: int | None) -> str:
    """A sense's levels are the parts of its name. One with fewer than `level` stays as it is."""
    return ".".join(sense.split(".")[:level])


def depth(senses: Iterable[str]) -> int:
    """The level of the finest of these."""
    return max((sense.count(".") + 1 for sense in senses), default=1)


def check_level(level: int | None) -> None:
    if level is not None and (level not in LEVELS or isinstance(level, float)):
        raise UsageError(f"--level {level!r}: choose from {', '.join(map(str, LEVELS))}.")


@dataclass(frozen=True)
class Scheme:
    """The senses that a model may predict. A bundle stores these two fields, and the name gives the rest."""

    name: str
    senses: tuple[str, ...]

    @property
    def definition(self) -> Definition:
        return _definition(self.name)

    @property
    def conll(self) -> bool:
        """Whether the shared task's rules score it."""
        return self.name.startswith("conll-")

    def expand(self, sense: str) -> tuple[str, ...]:
        """The senses that a gold label allows: itself, all below a partial one, or none if unknown."""
        if sense in self.senses:
            return (sense,)
        return tuple(full for full in self.senses if self.name != OWN and full.startswith(sense + "."))

    def opposite(self, sense: str) -> str:
        """The sense when the arguments change places. One without a direction stays as it is."""
        known = self.definition.senses.get(sense)
        return known.opposite if known and known.opposite else sense

    def maps_to(self, other: "Scheme") -> bool:
        """Whether the other is a coarser scheme that these senses add up to."""
        return any(other.name in sense.counterparts for sense in self.definition.senses.values())

    def counterpart(self, sense: str, other: "Scheme") -> str | None:
        """A sense's name in another scheme, or None if it has none there. A partial one may stay partial."""
        if other.name == self.name:
            return sense
        known = self.definition.senses
        names = [known[full].counterparts.get(other.name) for full in self.expand(sense) if full in known]
        levels = zip(*(name.split(".") for name in names if name), strict=False)
        return ".".join(level[0] for level in takewhile(lambda it: len(set(it)) == 1, levels)) or None


def roles_of(sense: str, scheme: Scheme) -> tuple[str, str]:
    """What Arg1 and Arg2 are, such as `effect` and `cause`. Both are empty for a sense without a direction."""
    known = scheme.definition.senses.get(sense)
    return known.roles if known else NO_ROLES


def _scheme(name: str) -> Scheme:
    return Scheme(name, tuple(_definition(name).senses))


SCHEMES = {name: _scheme(name) for name in ("conll-en", "conll-zh", "pdtb3")}
ENGLISH, CHINESE, PDTB3 = SCHEMES["conll-en"], SCHEMES["conll-zh"], SCHEMES["pdtb3"]
SCHEME_NAMES = (*SCHEMES, OWN)
CONLL_SCHEMES = {name: scheme for name, scheme in SCHEMES.items() if scheme.conll}
