"""A model's probabilities, added up to another scheme or a coarser level."""

import numpy as np

from gtsense.core.errors import UsageError
from gtsense.core.senses.scheme import SCHEMES, Scheme, at_level, check_level, depth

_FLOOR = 1e-30  # a model may be so sure of a sense outside the view that all the others round to zero


class View:
    """The senses of the scheme named `senses`, cut to `level`, for a model that learnt the scheme `learnt`."""

    def __init__(self, learnt: Scheme, senses: str | None = None, level: int | None = None) -> None:
        check_level(level)
        offered = {learnt.name: learnt} | {name: it for name, it in SCHEMES.items() if learnt.maps_to(it)}
        scheme = offered.get(senses or learnt.name)
        if scheme is None or (level or 1) > depth(scheme.senses):
            asked = f"the senses {senses or learnt.name}" + (f" at level {level}" if level else "")
            choices = (f"--senses {name} (up to --level {depth(it.senses)})" for name, it in offered.items())
            raise UsageError(f"This model can't give {asked}. It gives {' or '.join(choices)}.")
        self.scheme, self.level = scheme, level
        self.senses = tuple(dict.fromkeys(at_level(sense, level) for sense in scheme.senses))
        self._whole = self.senses == learnt.senses
        names = [at_level(learnt.counterpart(sense, scheme) or "", level) for sense in learnt.senses]
        self._outside = np.array([not name for name in names])
        self._sources = [(self.senses.index(name), source) for source, name in enumerate(names) if name]

    def add_up(self, probabilities: np.ndarray) -> np.ndarray:
        """A column for each of `senses`, from one for each learnt sense. Every row sums to 1."""
        if self._whole:
            return probabilities
        sums = np.full((len(self.senses), len(probabilities)), _FLOOR, np.float32)
        for target, source in self._sources:
            sums[target] += probabilities[:, source]
        return (sums / sums.sum(axis=0)).T

    def outside(self, probabilities: np.ndarray) -> np.ndarray:
        """For each row, whether the view lacks the best of the learnt senses."""
        return self._outside[probabilities.argmax(axis=1)]

    def share(self, probabilities: np.ndarray) -> np.ndarray:
        """For each row, the probability of the senses that the view has."""
        return probabilities[:, ~self._outside].sum(axis=1)
